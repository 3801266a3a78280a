// One finding, opened.

function part(title, ...content) {
  return content.flat(Infinity).some(Boolean) && [html("h4", {}, title), content];
}

function entryOrigin(entry) {
  return joined([entry.place ?? entry.table, entry.version && `version ${entry.version}`], ", ");
}

// Where no right value is known, the diagram compares two tables' entries.
function rivalDiagrams(finding, change) {
  const names = [change.entry, change.rival].map(place => finding.evidence[place])
    .map(entry => `${entry.event} in ${entry.table ?? sourceName(entry.source)}`);
  return part("The two encodings", change.diagrams.map(diagram => registerDiagram(diagram, names, false)));
}

function correctionsPart(finding, isSought) {
  const changes = sortedBy(finding.changes, change => Number(!isSought(change.event, change.models)));
  const [first] = changes;
  if (!first) return null;
  if (first.rival !== undefined) return rivalDiagrams(finding, first);
  const isSettled = finding.severity === "error";
  const expected = isSettled ? "Expected" : "Suggested";
  const drawable = changes.filter(change => change.diagrams.length > 0);
  const figure = html("div", {class: "diagrams"});
  const draw = change => refill(figure,
    drawable.length > 1 && html("p", {}, code(change.event), " ", quiet("on ", firstFew(change.models, 3))),
    change.diagrams.map(diagram => registerDiagram(diagram, ["found", expected.toLowerCase()], isSettled)));
  if (drawable.length > 0) draw(drawable[0]);
  const entry = change => drawable.length < 2 || change.diagrams.length === 0 ? code(change.event)
    : html("button", {class: "plain", type: "button", title: "Show this entry in the diagram", onclick: () => {
      draw(change);
      figure.scrollIntoView({block: "nearest"});
    }}, code(change.event));
  return part(`Found and ${expected.toLowerCase()}`,
    !isSettled && html("p", {class: "quiet"}, "The evidence suggests these values, but does not prove them."),
    figure,
    pagedTable(["Entry", "Found", expected, "CPUs", "Where"], changes, change => [
      entry(change), change.found.join(", "), html("b", {}, change.expected.join(", ")),
      firstFew(change.models, 3), quiet(change.place ?? change.table)], {class: "stack corrections"}, 5));
}

function editsPart(finding) {
  return finding.edits.length > 0 && part("Lines to change",
    pagedTable(["Where", "Found", "Expected"], finding.edits,
      edit => [[edit.name, " ", quiet(edit.place)], code(edit.old), code(edit.new)], {class: "stack edits"}));
}

function reachPart(finding) {
  return finding.reaches.length > 0 && part("Groups, presets and metrics that use a faulty entry",
    pagedTable(["Name", "Defined by", "CPUs"], finding.reaches,
      reached => [code(reached.name), sourceName(reached.source), firstFew(reached.models, 6)],
      {class: "stack reaches"}));
}

function measurementsPart(finding) {
  if (finding.measurements.length === 0) return null;
  // Repeats on other sockets and hosts come after one check of each kind.
  const seen = new Set();
  const isRepeat = ({check}) => seen.size === seen.add([check.experiment, check.verdict, check.event].join()).size;
  const items = sortedBy(worstFirst(finding.measurements), item => Number(isRepeat(item)));
  const list = html("ul", {class: "checks measurements"});
  const pages = pager(list, items, item => checkItem(item, {isInFinding: true}), 4);
  return part("Measurements", list, pages.button,
    responseTables(items.filter(item => item.host === items[0].host)));
}

function patchPart(finding) {
  if (!finding.patch) return null;
  const kind = line => /^(--- |\+\+\+ |@@|diff )/.test(line) ? "quiet" : {"-": "wrong", "+": "right"}[line[0]];
  const lines = finding.patch.trimEnd().split("\n");
  const save = event => {
    event.target.href = URL.createObjectURL(new Blob([finding.patch], {type: "text/x-diff"}));
  };
  return part("Patch",
    html("p", {}, html("a", {href: "#", download: `${finding.id.replace(/[^\w-]/g, "_")}.patch`, onclick: save},
      "Save the patch"), quiet(", and run ", code("git apply"), " on it at the root of the table's repository.")),
    folded(counted(lines.length, "line"),
      () => html("pre", {class: "patch", tabindex: 0}, lines.map(line => html("span", {class: kind(line)}, line, "\n"))),
      {open: lines.length <= 30}));
}

function evidencePart(finding) {
  // Many entries may be at fault, and must not push the other sources out of sight.
  const seen = new Map();
  const turn = entry => seen.set(entry.source, (seen.get(entry.source) ?? 0) + 1).get(entry.source);
  const entries = sortedBy(finding.evidence.filter(entry => entry.text), entry => Number(turn(entry) > 2));
  return entries.length > 0 && part("What the sources say",
    pagedTable(["Source", "Says", "Where"], entries,
      entry => [sourceName(entry.source), entry.text, quiet(entryOrigin(entry))], {class: "stack evidence"}, 6));
}

// The entries for which `isSought` holds come first.
function findingDetails(finding, isSought) {
  const row = (label, value) => [value].flat().some(Boolean) && [html("dt", {}, label), html("dd", {}, value)];
  const hasOwnValues = finding.changes[0]?.found;
  return html("div", {class: "opened"},
    html("dl", {},
      row("Fix", finding.fix?.replace("--verbose lists", "the table below lists")),
      !hasOwnValues && [row("Found", finding.found), row("Expected", finding.expected)],
      row("Where", finding.place)),
    correctionsPart(finding, isSought), finding.picture && meaningTable(finding.picture), editsPart(finding),
    measurementsPart(finding), reachPart(finding), patchPart(finding), evidencePart(finding),
    html("dl", {class: "about"},
      row(finding.events.length === 1 ? "Name" : "Names", nameList(finding.events, code)),
      row("CPUs", finding.cpus.length > 0 && [finding.models.join(", "), " ", quiet("(", firstFew(finding.cpus, 8), ")")]),
      row("Rule", [code(finding.rule), " ", quiet(data.rules[finding.rule])]),
      row("Link", findingLink(finding, code(finding.id)))));
}

// The filters might hide the finding, so they go.
function findingLink(finding, ...content) {
  return link({...without(filterKeys), finding: finding.id}, {}, content);
}

function findingSummary(finding, isSought) {
  // The message names only the first entry.
  const sought = finding.events.find(name => isSought(name));
  const verdicts = finding.measurements.map(item => item.check.verdict);
  const tag = text => html("span", {class: "tag"}, text);
  return html("summary", {}, badge(finding.severity), html("span", {class: "message"}, finding.message),
    html("span", {class: "quiet facts"},
      joined([finding.source && sourceName(finding.source), firstFew(finding.models, 3), finding.rule]), " ",
      verdicts.length > 0 && tag(verdicts.every(verdict => verdict === "inconclusive") ? "measured, inconclusive" : "measured"), finding.patch && tag("patch"),
      sought && sought !== finding.events[0] && !finding.message.includes(sought) && [" · includes ", code(sought)]));
}
