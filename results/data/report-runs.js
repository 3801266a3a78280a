function ratioText(check) {
  if (check.ratio === undefined) return "";
  return check.ratio !== 0 && Math.abs(check.ratio) < 0.001 ? check.ratio.toExponential(1) : check.ratio.toFixed(4);
}

// Checks of memory traffic if there are any, else those of placement.
function placeGrid(checks) {
  const placed = checks.filter(check => check.socket !== undefined && check.node !== undefined);
  const experiment = ["offcore-uncore", "placement"].find(
    name => placed.some(check => check.experiment === name));
  if (!experiment) return null;
  const shown = placed.filter(check => check.experiment === experiment);
  const distinct = key => [...new Set(shown.map(check => check[key]))].sort((a, b) => a - b);
  const nodes = distinct("node");
  const cell = (socket, node) => {
    const here = shown.filter(check => check.socket === socket && check.node === node);
    return here.length === 0 ? badge("absent") : here.map(check => html("div", {title: check.reason},
      badge(check.verdict), ratioText(check), " ",
      quiet([check.config1, check.sources.join(", "), check.against === "home-agents" && "against home agents"]
        .filter(Boolean).join(" · "))));
  };
  return html("div", {},
    html("h3", {}, `Running socket by memory node: ${experiment}`),
    table(["", ...nodes.map(node => `node ${node}`)],
      distinct("socket").map(socket => [`socket ${socket}`, ...nodes.map(node => cell(socket, node))]),
      {id: "grid"}));
}

function shortCount(value) {
  return value.toLocaleString("en", {notation: "compact", maximumSignificantDigits: 3});
}

// Linear from zero, so that an event which counts nothing lies on the axis.
function offcorePlot(checks) {
  const points = checks.filter(check => check.experiment === "offcore-uncore" &&
    check.against !== "workload" && check.measured !== undefined && check.reference > 0);
  if (points.length === 0) return null;
  const largest = 1.12 * Math.max(...points.map(check => Math.max(check.measured, check.reference)));
  const power = 10 ** Math.floor(Math.log10(largest / 5));
  const step = power * [1, 2, 2.5, 5, 10].find(factor => 5 * factor * power >= largest);
  const ticks = [0, 1, 2, 3, 4, 5].map(i => i * step).filter(tick => tick < largest + step);
  const top = ticks.at(-1);
  const x = value => 62 + 330 * value / top;
  const y = value => 220 - 210 * Math.max(value, 0) / top;
  const tolerances = [...new Set(points.map(check => check.tolerance).filter(Boolean))];
  const band = tolerance => svg("polygon", {class: "band", points: [
    [0, 0], [top / (1 + tolerance), top], [top, top], [top, top * (1 - tolerance)],
  ].map(([across, up]) => `${x(across)},${y(up)}`).join(" ")});
  const mark = check => {
    const attributes = {class: `point ${check.verdict}`};
    const title = svg("title", {}, `${check.verdict}: ${check.reason}`);
    const [cx, cy] = [x(check.reference), y(check.measured)];
    return check.verdict === "fail"
      ? svg("path", {...attributes, d: `M${cx - 5},${cy - 5}l10,10m0,-10l-10,10`}, title)
      : svg("circle", {...attributes, cx, cy, r: 3.5}, title);
  };
  const label = (attributes, text) => svg("text", {"text-anchor": "middle", ...attributes}, text);
  return html("div", {},
    html("h3", {}, "Offcore against uncore"),
    svg("svg", {id: "plot", width: 410, height: 256, viewBox: "0 0 410 256", role: "img",
      "aria-label": "Core counts against memory-controller counts"},
      ticks.map(tick => [
        svg("line", {class: "grid", x1: x(0), x2: x(top), y1: y(tick), y2: y(tick)}),
        svg("line", {class: "grid", x1: x(tick), x2: x(tick), y1: y(0), y2: y(top)}),
        label({x: x(tick), y: 235}, shortCount(tick)),
        label({x: 56, y: y(tick) + 4, "text-anchor": "end"}, shortCount(tick))]),
      tolerances.map(band),
      svg("line", {class: "diagonal", x1: x(0), y1: y(0), x2: x(top), y2: y(top)}),
      points.map(mark),
      label({x: x(top / 2), y: 252}, "lines read, by the uncore"),
      label({transform: `translate(12,${y(top / 2)}) rotate(-90)`}, "lines read, by the cores")),
    html("p", {class: "quiet"}, "● pass  ✕ fail  ○ inconclusive",
      tolerances.length > 0 && `; the band is ±${tolerances.map(t => +(100 * t).toFixed(2)).join(", ±")}%`));
}

function runView(results) {
  const checks = results.flatMap(result => result.checks.map(check => ({...check, label: result.label})));
  const [first] = results;
  const facts = results.length > 1 ? [] : [
    first.time, first.kernel && `kernel ${first.kernel}`,
    first.microcode && `microcode ${first.microcode}`, first.tables];
  const place = check => [
    results.length > 1 && check.label, check.socket !== undefined && `socket ${check.socket}`,
    check.node !== undefined && `node ${check.node}`].filter(Boolean).join(", ");
  return [
    html("p", {class: "quiet"}, facts.filter(Boolean).join(" · ")),
    html("div", {class: "side-by-side"}, placeGrid(checks), offcorePlot(checks)),
    html("details", {}, html("summary", {}, counted(checks.length, "check")),
      table(["Verdict", "Experiment", "Event", "Place", "Ratio", "Reason"], checks.map(check => [
        badge(check.verdict), check.experiment, [check.quantity, " ", html("code", {}, check.event)],
        place(check), ratioText(check), check.reason]), {id: "checks"})),
  ];
}

function runsSection(results, total) {
  // A recording holds one placement, so those of one model are shown together.
  const groups = new Map();
  results.forEach((result, index) => {
    const key = result.recording ? result.model : index;
    groups.set(key, [...groups.get(key) ?? [], result]);
  });
  const views = [...groups.values()];
  const view = html("div");
  const choice = html("select", {id: "run", "aria-label": "Run"}, views.map(group => html("option", {},
    group.some(result => result.checks.some(check => check.verdict === "fail")) && "✗ ",
    `${firstFew(group.map(result => result.label), 3)}: ${group[0].model}`)));
  choice.onchange = () => view.replaceChildren(...runView(views[choice.selectedIndex]));
  choice.onchange();
  return html("section", {}, html("h2", {}, "Runs"), choice,
    total > results.length && html("p", {class: "quiet"},
      `${results.length} of ${counted(total, "result")} are shown here, failures first. ` +
      "The matrix has them all."),
    view);
}
