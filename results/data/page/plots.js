// The plots of one experiment on one host. Each mark leads to its check.

const mostRatioRows = 16;

function shortCount(value) {
  return value.toLocaleString("en", {notation: "compact", maximumSignificantDigits: 3});
}

function plotLabel(attributes, text) {
  return svg("text", {"text-anchor": "middle", ...attributes}, text);
}

// The list of checks has the same links, so the keyboard need not stop here.
function plotMark(item, cx, cy, isChosen) {
  const {check} = item;
  const attributes = {class: `point ${check.verdict}`};
  return svg("a", {...linkAttributes(checkChanges(item)), tabindex: -1},
    svg("title", {}, `${checkTitle(check)}: ${check.reason}`),
    svg("circle", {class: isChosen ? "halo chosen" : "halo", cx, cy, r: 10}),
    check.verdict === "fail" ? svg("path", {...attributes, d: `M${cx - 5},${cy - 5}l10,10m0,-10l-10,10`})
      : svg("circle", {...attributes, cx, cy, r: 3.5}));
}

function plotFigure(title, height, items, shapes, note) {
  const tolerances = distinct(items.map(item => item.check.tolerance).filter(Boolean));
  return html("figure", {}, html("figcaption", {}, title),
    svg("svg", {id: "plot", viewBox: `0 0 410 ${height}`, role: "img", "aria-label": `Plot: ${title}`}, shapes),
    html("p", {class: "quiet"}, "● pass, ✕ fail, ○ inconclusive. ",
      tolerances.length > 0 && `Shaded: the ${tolerances.length === 1 ? percent(tolerances[0]) : ""} tolerance. `, note));
}

// Linear from zero, so that an event which counts nothing lies on the axis.
function trafficPlot(items, chosen) {
  const points = items.filter(({check}) => check.against !== "workload" && check.measured !== undefined && check.reference > 0);
  if (points.length === 0) return null;
  const largest = 1.12 * points.reduce((most, {check}) => Math.max(most, check.measured, check.reference), 0);
  const power = 10 ** Math.floor(Math.log10(largest / 5));
  const step = power * [1, 2, 2.5, 5, 10].find(factor => 5 * factor * power >= largest);
  const ticks = [0, 1, 2, 3, 4, 5].map(i => i * step).filter(tick => tick < largest + step);
  const top = ticks.at(-1);
  const x = value => 62 + 330 * value / top;
  const y = value => 220 - 210 * Math.max(value, 0) / top;
  const band = tolerance => svg("polygon", {class: "band", points: [
    [0, 0], [top / (1 + tolerance), top], [top, top], [top, top * (1 - tolerance)],
  ].map(([across, up]) => `${x(across)},${y(up)}`).join(" ")});
  return plotFigure("DRAM reads: the cores' count against the uncore's", 262, points, [
    ticks.map(tick => [
      svg("line", {class: "grid", x1: x(0), x2: x(top), y1: y(tick), y2: y(tick)}),
      svg("line", {class: "grid", x1: x(tick), x2: x(tick), y1: y(0), y2: y(top)}),
      plotLabel({x: x(tick), y: 241}, shortCount(tick)),
      plotLabel({x: 56, y: y(tick) + 4, "text-anchor": "end"}, shortCount(tick))]),
    distinct(points.map(item => item.check.tolerance).filter(Boolean)).map(band),
    svg("line", {class: "diagonal", x1: x(0), y1: y(0), x2: x(top), y2: y(top)}),
    // The worst are drawn last, and so lie on top.
    points.toReversed().map(item => plotMark(item, x(item.check.reference), y(item.check.measured), item === chosen)),
    plotLabel({x: x(top / 2), y: 258}, "cache lines, counted by the uncore"),
    plotLabel({transform: `translate(12,${y(top / 2)}) rotate(-90)`}, "cache lines, counted by the cores")]);
}

// One row for each check: its count as a multiple of the reference.
function ratioPlot(items, chosen) {
  const isUnexpected = ({check}) => check.reference === 0 && check.measured > 0 && check.verdict !== "pass";
  const all = items.filter(item => item.check.ratio !== undefined || isUnexpected(item));
  const rows = all.slice(0, mostRatioRows);
  if (rows.length === 0) return null;
  const x = ratio => 190 + 80 * Math.min(Math.max(ratio, 0), 2.1);
  const y = row => 14 + 28 * row;
  const bottom = y(rows.length) - 13;
  const shortened = (text, most) => text.length > most ? `${text.slice(0, most - 1)}…` : text;
  const draw = (item, row) => {
    const {ratio = Infinity, tolerance = 0, uncertainty = 0} = item.check;
    const detail = joined([checkPlace(item.check), checkSources(item.check)], "; ").join("");
    return [
      plotLabel({x: 178, y: y(row) + (detail ? -1 : 4), "text-anchor": "end", class: "name"}, shortened(item.check.quantity ?? "", 25)),
      plotLabel({x: 178, y: y(row) + 10, "text-anchor": "end", class: "detail"}, shortened(detail, 32)),
      svg("rect", {class: "band", x: x(1 - tolerance), width: x(1 + tolerance) - x(1 - tolerance), y: y(row) - 10, height: 20}),
      svg("line", {class: "spread", x1: x(ratio - uncertainty), x2: x(ratio + uncertainty), y1: y(row), y2: y(row)}),
      plotMark(item, x(ratio), y(row), item === chosen),
      plotLabel({x: 408, y: y(row) + 4, "text-anchor": "end"}, ratio >= 100 ? shortCount(ratio) : ratio.toFixed(2))];
  };
  return plotFigure("Counted, divided by expected", bottom + 20, rows, [
    [0, 0.5, 1, 1.5, 2].map(tick => [
      svg("line", {class: tick === 1 ? "diagonal" : "grid", x1: x(tick), x2: x(tick), y1: 0, y2: bottom}),
      plotLabel({x: x(tick), y: bottom + 15}, tick)]),
    rows.map(draw)],
  [rows.some(isUnexpected) && "∞: the event counted where the workload causes none. ",
    all.length > rows.length && `These are the worst ${rows.length} of ${all.length} checks.`]);
}

// The socket that ran the workload, by the node that held its memory.
function placeGrid(items) {
  const placed = items.filter(({check}) => check.socket !== undefined && check.node !== undefined);
  const cells = groupedBy(placed, ({check}) => `${check.socket} ${check.node}`);
  if (cells.size < 2) return null;
  const numbers = key => distinct(placed.map(item => item.check[key])).sort((a, b) => a - b);
  const isWhole = placed.every(item => !item.result.leftOut);
  const cell = here => here === undefined ? (isWhole ? badge("absent") : quiet("not shown"))
    : [...groupedBy(worstFirst(here), item => item.check.verdict)].map(([verdict, alike]) =>
      link(checkChanges(alike[0]), {class: "cell", title: alike[0].check.reason},
        badge(verdict, alike.length > 1 ? `: ${alike.length}` : "")));
  return html("figure", {}, html("figcaption", {}, "Where the workload ran, and where its memory was"),
    html("div", {class: "scroll"}, html("table", {id: "grid"},
      html("thead", {}, html("tr", {}, html("td"), numbers("node").map(node => html("th", {scope: "col"}, `node ${node}`)))),
      html("tbody", {}, numbers("socket").map(socket => html("tr", {}, html("th", {scope: "row"}, `socket ${socket}`),
        numbers("node").map(node => html("td", {}, cell(cells.get(`${socket} ${node}`))))))))));
}

// `items` are of one experiment, with the chosen one and the worst first.
function plotsOf(items, chosen) {
  const isTraffic = items[0]?.check.experiment === "offcore-uncore";
  return [(isTraffic && trafficPlot(items, chosen)) || ratioPlot(items, chosen), placeGrid(items)];
}
