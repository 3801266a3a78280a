// A check as the page shows it. An item is {check, place, host}, where `place` is in data.checks.

const referenceWords = {
  controllers: "the memory controllers' count", "home-agents": "the home agents' count",
  workload: "what the workload must cause", core: "the count of the bits that respond",
};

function worstFirst(items) {
  return sortedBy(items, item => outcomeOrder.indexOf(item.check.verdict));
}

function ratioText(ratio) {
  return ratio === 0 ? "0" : Math.abs(ratio) < 0.001 ? ratio.toPrecision(2) : ratio.toFixed(3);
}

function percent(share) {
  return `${+(100 * share).toFixed(2)}%`;
}

function checkPlace(check) {
  return joined([check.socket !== undefined && `socket ${check.socket}`,
    check.node !== undefined && `node ${check.node}`], ", ").join("");
}

function checkSources(check) {
  return distinct((check.claims ?? []).map(claim => sourceName(claim.source))).join(", ");
}

function checkTitle(check) {
  return joined([check.quantity ?? check.experiment, checkPlace(check)], ", ").join("");
}

function checkChanges({check, place, host}) {
  return {...without(hardwareKeys), host: host.key, experiment: check.experiment, check: place};
}

function ratioSentence(check) {
  if (check.ratio === undefined || !check.against) return null;
  const spread = check.uncertainty >= 0.0005 ? ` ± ${check.uncertainty.toFixed(3)}` : "";
  return `The count is ${ratioText(check.ratio)}${spread} times ${referenceWords[check.against]}` +
    (check.tolerance ? `; the tolerance is ${percent(check.tolerance)}.` : ".");
}

// The tables whose entries were tested, and under which names.
function claimsSentence(check) {
  const bySource = groupedBy(check.claims ?? [], claim => claim.source);
  return bySource.size > 0 && [", as in ", joined([...bySource].map(([source, claims]) => {
    const names = source === "evcheck" ? [] : distinct(claims.map(claim => claim.event).filter(Boolean));
    return [sourceName(source), names.length > 0 && [" (", code(firstFew(names, 2)), ")"]];
  }), ", ")];
}

function checkItem(item, {isInFinding = false, isChosen = false, namesHost = isInFinding} = {}) {
  const {check, host} = item;
  const findings = isInFinding ? [] : (check.findings ?? []).map(place => data.findings[place]);
  return html("li", {class: `check ${check.verdict}`, "aria-current": isChosen && "true"},
    html("div", {}, badge(check.verdict), " ", html("b", {}, checkTitle(check)),
      namesHost && quiet(" · ", host.name), isInFinding && quiet(" · ", check.experiment)),
    html("p", {class: "reason"}, check.reason),
    html("p", {class: "quiet"}, ratioSentence(check), " ",
      check.event && ["Event: ", code(check.event), claimsSentence(check), "."]),
    isInFinding && link(checkChanges(item), {class: "to-plot"},
      check.ratio === undefined ? "Show this check on its host" : "Show this check in its plot"),
    findings.map(finding => html("p", {}, badge(finding.severity), " ", findingLink(finding, finding.message))));
}

// For `run --disputed`: what each table's encoding of one event counted, side by side.
function responseTables(items) {
  const disputes = groupedBy(items.map(item => item.check).filter(check => check.responses),
    check => `${check.quantity} ${check.pmu}`);
  const list = html("div");
  const isSilent = checks => checks.every(check => check.responses.every(row => row.counted === 0));
  const telling = sortedBy([...disputes.values()], checks => Number(isSilent(checks)));
  return disputes.size > 0 && [list, pager(list, telling, responseTable, 3).button];
}

function responseTable(checks) {
  const workloads = [...new Map(checks.flatMap(check => check.responses).map(row => [row.workload, row])).values()];
  const countsOf = row => checks.map(check => check.responses.find(own => own.workload === row.workload)?.counted);
  const rows = workloads.filter(row => countsOf(row).some(count => count !== 0));
  const cell = (count, largest) => html("td", {class: "figure"}, count === undefined ? quiet("not counted")
    : [number(count), html("span", {class: "bar", style: `width: ${100 * Math.max(count, 0) / (largest || 1)}%`})]);
  const head = check => html("th", {scope: "col", class: "figure"},
    checkSources(check),
    html("small", {}, check.config, check.config1 && check.config1 !== "0x0" && `, ${check.config1}`));
  return html("figure", {class: "responses"},
    html("figcaption", {}, code(checks[0].quantity), " in each table's encoding"),
    rows.length > 0 && html("div", {class: "scroll", tabindex: 0}, html("table", {},
      html("thead", {}, html("tr", {}, html("th", {scope: "col"}, "The workload causes"), checks.map(head))),
      html("tbody", {}, rows.map(row => html("tr", {},
        html("th", {scope: "row"}, `${shortCount(row.caused)} ${row.workload}`),
        countsOf(row).map((count, _, all) => cell(count, Math.max(...all.filter(Boolean))))))))),
    rows.length < workloads.length && html("p", {class: "quiet"},
      `All counted 0 under ${counted(workloads.length - rows.length, rows.length > 0 ? "other workload" : "workload")}.`));
}
