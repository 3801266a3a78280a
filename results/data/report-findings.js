const findingsPerPage = 50;

function registerTable(caption, headRows, rows) {
  return html("div", {class: "scroll"}, html("table", {class: "register"},
    html("caption", {}, caption),
    html("thead", {}, headRows.map(cells => html("tr", {}, html("th"), cells))),
    html("tbody", {}, rows.map(([source, cells]) => html("tr", {}, html("th", {}, source), cells)))));
}

// What each source calls the bits, highest first.
function meaningDiagram(picture) {
  const order = picture.bits.map((bit, index) => ({bit, index})).sort((a, b) => b.bit - a.bit);
  const mark = bit => ({class: picture.disputed.includes(bit) ? "disputed" : ""});
  return registerTable(`${picture.register}; * disputed`,
    [order.map(({bit}) => html("th", mark(bit), `bit ${bit}`, mark(bit).class && "*"))],
    picture.rows.map(row => [row.source, order.map(({bit, index}) => html("td", mark(bit), row.labels[index] || "–"))]));
}

// The bits of one word in each entry, with those that differ marked.
function valueDiagram(word, entries, fields) {
  const values = entries.map(entry => BigInt(entry[word]));
  const differing = values.reduce((mask, value) => mask | (value ^ values[0]), 0n);
  if (differing === 0n) return null;
  const width = Math.max(16, 8 * Math.ceil(Math.max(...values.map(value => value.toString(2).length)) / 8));
  const bits = Array.from({length: width}, (_, index) => width - 1 - index);
  const has = (value, bit) => (value >> BigInt(bit) & 1n) === 1n;
  const mark = bit => ({class: has(differing, bit) ? "disputed" : ""});
  const spans = [];
  for (const bit of bits) {
    const name = fields.find(field => has(BigInt(field.mask), bit))?.name ?? "";
    if (spans.at(-1)?.name === name) spans.at(-1).width++;
    else spans.push({name, width: 1});
  }
  const heads = [bits.map(bit => html("th", mark(bit), bit))];
  if (fields.length > 0) heads.unshift(spans.map(span => html("th", {colspan: span.width}, span.name)));
  return registerTable(`${word}; the marked bits differ`, heads, entries.map((entry, index) => [
    `${entry.source} ${entry[word]}`, bits.map(bit => html("td", mark(bit), has(values[index], bit) ? "1" : "0"))]));
}

function diagrams(finding) {
  if (finding.picture) return meaningDiagram(finding.picture);
  const [first] = finding.evidence;
  if (!first?.config) return null;
  const key = entry => (entry.event ?? "").toUpperCase().replace(/[^A-Z0-9]/g, "");
  // The same event elsewhere; failing that, where the finding is about one entry, its witnesses.
  const encoded = finding.evidence.filter(entry => entry.config && entry.pmu === first.pmu);
  const namesakes = encoded.filter(entry => key(entry) === key(first));
  const rivals = namesakes.length > 1 || finding.events.length > 1 ? namesakes : encoded;
  const distinct = [...new Map(rivals.map(entry => [entry.source + entry.config + entry.config1, entry])).values()];
  const entries = distinct.slice(0, 6);
  return [valueDiagram("config", entries, data.layouts[finding.layout] ?? []), valueDiagram("config1", entries, [])];
}

function findingDetails(finding) {
  const row = (label, value) => value && [html("dt", {}, label), html("dd", {}, value)];
  const witness = entry => row(entry.source,
    [entry.text, " ", quiet([entry.source !== "libpfm" && entry.location, entry.version && `version ${entry.version}`]
      .filter(Boolean).join(", "))]);
  const shown = 8;
  const rest = finding.evidence.slice(shown);
  return html("div", {}, diagrams(finding),
    html("dl", {},
      row("CPUs", finding.cpus.map(cpu => `${data.cpuNames[cpu]} (${cpu})`).join(", ")),
      row("events", nameList(finding.events)), row("place", finding.location),
      row("found", finding.found), row("expected", finding.expected), row("fix", finding.fix),
      row("id", html("code", {}, finding.id)), finding.evidence.slice(0, shown).map(witness)),
    rest.length > 0 && html("details", {}, html("summary", {}, `${rest.length} more entries`),
      html("dl", {}, rest.map(witness))));
}

function findingItem(finding, open) {
  const models = [...new Set(finding.cpus.map(cpu => data.cpuNames[cpu]))];
  const item = html("details", {class: "finding"}, html("summary", {},
    badge(finding.severity), finding.message, " ",
    quiet([finding.source, firstFew(models, 3), finding.rule].filter(Boolean).join(" · "))));
  item.ontoggle = () => {
    if (item.open && item.children.length === 1) item.append(findingDetails(finding));
  };
  item.open = open;
  item.ontoggle();
  return item;
}

const facets = {
  cpu: {title: "All CPUs", values: finding => finding.cpus.map(cpu => data.cpuNames[cpu])},
  source: {title: "All sources", values: finding => [finding.source ?? "undecided"]},
  rule: {title: "All rules", values: finding => [finding.rule]},
  severity: {title: "All severities", values: finding => [finding.severity]},
};

// Names match in any tool's spelling.
function searchKey(text) {
  return text.toLowerCase().replace(/[.:]/g, "_");
}

function searchText(finding) {
  finding.searchText ??= searchKey([
    finding.id, finding.source, finding.message, finding.found, finding.expected, finding.fix,
    finding.location, finding.events.join(" "), finding.cpus.join(" "), facets.cpu.values(finding).join(" "),
    finding.evidence.map(entry => entry.text).join(" ")].join(" "));
  return finding.searchText;
}

// The filters live in the address's fragment, so that a view can be linked to.
function findingsSection(findings) {
  const controls = {q: html("input", {id: "q", type: "search", placeholder: "Search names, values and messages", "aria-label": "Search"})};
  for (const [name, facet] of Object.entries(facets)) {
    const values = [...new Set(findings.flatMap(facet.values))].sort();
    controls[name] = html("select", {id: name, "aria-label": name},
      html("option", {value: ""}, facet.title), values.map(value => html("option", {value}, value)));
  }
  const status = html("p", {id: "status", class: "quiet", role: "status"});
  const list = html("div", {id: "findings"});
  const more = html("button", {id: "more"}, "Show more");
  let matches = [];

  more.onclick = () => {
    const shown = list.children.length;
    const next = matches.slice(shown, Math.max(findingsPerPage, 2 * shown));
    list.append(...next.map(finding => findingItem(finding, finding === matches[0])));
    more.hidden = list.children.length === matches.length;
  };
  const refresh = () => {
    const words = searchKey(controls.q.value).split(/\s+/).filter(Boolean);
    const chosen = Object.entries(facets).filter(([name]) => controls[name].value);
    matches = findings.filter(finding =>
      chosen.every(([name, facet]) => facet.values(finding).includes(controls[name].value)) &&
      words.every(word => searchText(finding).includes(word)));
    const tally = ["error", "warning", "note"].map(
      severity => counted(matches.filter(finding => finding.severity === severity).length, severity));
    status.textContent = `${matches.length.toLocaleString("en")} of ${counted(findings.length, "finding")}: ${tally.join(", ")}`;
    list.replaceChildren();
    more.onclick();
  };
  window.onhashchange = () => {
    const wanted = new URLSearchParams(location.hash.slice(1));
    for (const [name, control] of Object.entries(controls)) control.value = wanted.get(name) ?? "";
    refresh();
  };
  for (const control of Object.values(controls)) {
    control.oninput = control.onchange = event => {
      if (event.type === "change" && control === controls.q) return;
      refresh();
      const used = Object.entries(controls).map(([name, {value}]) => [name, value]).filter(([, value]) => value);
      history.replaceState(null, "", `#${new URLSearchParams(used)}`);
    };
  }
  window.onhashchange();
  return html("section", {}, html("h2", {}, "Findings"),
    html("div", {class: "controls"}, Object.values(controls)), status, list, more);
}
