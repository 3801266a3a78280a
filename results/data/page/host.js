// The panel below the matrix: one experiment on one host.

const hardwareKeys = ["model", "experiment", "outcome", "host", "check"];

const experimentWords = {
  "offcore-uncore": "Do the cores' offcore events count the same DRAM reads as the memory controllers?",
  "bit-sweep": "Which offcore bits respond to local and to remote DRAM, and are they the bits that the tables name?",
  "core-events": "Does each core event count what a workload is known to cause?",
  "event-response": "What do the events given with --event count under workloads of known cost?",
  "expected-traffic": "Do the recorded counts match the traffic given with --expect-reads?",
  "disputed": "The tables encode these events differently. What does each encoding count?",
  "page-faults": "Does Linux count one page fault for each page that is touched?",
  "breakpoint": "Does a hardware breakpoint count each store?",
  "placement": "Did the workload run on the planned socket, with its memory on the planned node?",
  "socket-counting": "Does a count per socket see the work on the socket where it ran?",
};

// Gives each host a key for the address and its items, and each finding its measurements.
function connectHosts() {
  for (const finding of data.findings) finding.measurements = [];
  for (const [name, namesakes] of groupedBy(data.hosts, host => host.name)) {
    namesakes.forEach((host, index) => { host.key = index === 0 ? name : `${name} (${index + 1})`; });
  }
  for (const host of data.hosts) {
    host.items = host.results.flatMap(result => result.checks.map(place => ({check: data.checks[place], place, host, result})));
    for (const item of host.items) {
      for (const place of item.check.findings ?? []) data.findings[place].measurements.push(item);
    }
  }
}

// The CPU's id where the model has one: "GenuineIntel-6-2F" for "westmere-ex (GenuineIntel-6-2F)".
function modelKey(model) {
  return /\((.+)\)$/.exec(model)?.[1] ?? model;
}

function isModelCalled(model, name) {
  return modelKey(model) === name || modelsCalled(name).includes(model.split(" ")[0]);
}

function hostLink(host, experiment, attributes = {}, content = host.key) {
  return link({...without(hardwareKeys), host: host.key, experiment}, attributes, content);
}

// The worst outcome that the address allows, as {host, experiment, outcome}; undefined if none.
function chooseOutcome(hosts, experiment, outcome) {
  const experiments = data.matrix.experiments.filter(each => !experiment || each.name === experiment);
  let best;
  for (const host of hosts) {
    for (const {name, hardware} of experiments) {
      const own = host.outcomes[name];
      if (!own || (outcome && own !== outcome)) continue;
      // A skipped experiment has less to show than one that passed.
      const rank = 4 * ["fail", "inconclusive", "partial", "pass", "skipped"].indexOf(own) +
        (hardware || own === "fail" ? 0 : 20) + (host.results.some(result => result.leftOut) ? 1 : 0);
      if (!best || rank < best.rank) best = {host, experiment: name, outcome: own, rank};
    }
  }
  return best;
}

function resultFacts(result) {
  return joined([result.time?.replace("T", " ").replace("Z", " UTC"), result.kernel && `Linux ${result.kernel}`,
    result.microcode && `microcode ${result.microcode}`, result.tables && `tables: ${result.tables}`]);
}

// Which checks fail on which of the cell's hosts.
function failuresAcross(peers, experiment) {
  const failures = peers.flatMap(host => host.items)
    .filter(({check}) => check.experiment === experiment && check.verdict === "fail");
  const kinds = [...groupedBy(failures, ({check}) => [check.quantity, check.pmu, check.config ?? check.event, check.config1].join()).values()]
    .map(items => [...groupedBy(items, item => item.host).values()].map(own => own[0]));
  const isCut = peers.some(host => host.results.some(result => result.failuresLeftOut));
  return folded(`These hosts fail ${kinds.length === 1 ? "on the same event" : `on ${kinds.length} different events`}`, () => [
    pagedTable(["Event", "Fails on", "Hosts"], sortedBy(kinds, items => items.length), items => [
      [items[0].check.quantity, " ", code(items[0].check.event)],
      (isCut ? "at least " : "") + counted(items.length, "host"),
      nameList(items, item => link(checkChanges(item), {}, item.host.key))], {id: "across"})]);
}

function peerChoice(peers, {host, experiment, outcome}) {
  const choose = event => {
    changeAddress({...without(hardwareKeys), host: event.target.value, experiment});
    document.getElementById("peer").focus();
  };
  return html("label", {class: "inline"},
    `${number(peers.length)} hosts of this model have `, badge(outcome), " here:",
    html("select", {id: "peer", onchange: choose},
      peers.map(peer => html("option", {value: peer.key, selected: peer === host}, peer.key))));
}

// On a narrow screen the first check stands above the plots, and the others below them.
function checksAndPlots(items, chosen, hosts) {
  const plots = [responseTables(items), plotsOf(items, chosen)].flat().filter(Boolean);
  const listOf = some => {
    const list = html("ul", {class: "checks"});
    const build = item => checkItem(item, {isChosen: item === chosen, namesHost: hosts.length > 1});
    return [list, pager(list, some, build, 6).button];
  };
  const [first, rest] = [items.slice(0, 1), items.slice(1)];
  const passed = rest.filter(item => item.check.verdict === "pass");
  const others = rest.filter(item => item.check.verdict !== "pass");
  return html("div", {class: plots.length > 0 && "beside"},
    html("div", {}, listOf(first)),
    plots.length > 0 && html("div", {class: "plots"}, plots),
    html("div", {}, others.length > 0 && listOf(others),
      passed.length > 0 && folded(`${counted(passed.length, "other check")} passed`, () => listOf(passed),
        {open: others.length === 0 && passed.length <= 3}),
      leftOutNote(hosts)));
}

function outcomeSign(outcome) {
  const sign = {fail: "✗", inconclusive: "?", skipped: "–", partial: "½", pass: "✓"}[outcome];
  return html("span", {class: `badge ${outcome}`, role: "img", title: outcomeWords[outcome]}, sign);
}

function leftOutNote(hosts) {
  const total = key => hosts.flatMap(host => host.results).reduce((sum, result) => sum + (result[key] ?? 0), 0);
  return total("leftOut") > 0 && html("p", {class: "quiet", id: "left-out"},
    `To stay small, this page leaves out ${counted(total("leftOut"), "check")} of `,
    hosts.length > 1 ? "these recordings" : "this host",
    total("failuresLeftOut") > 0 ? `, of which ${number(total("failuresLeftOut"))} failed` : "; none of them failed",
    ". To see them, run ", code("evcheck report"), " on fewer results.");
}

function hostPanel(choice, place) {
  const {host, experiment, outcome} = choice;
  const ofModel = data.hosts.filter(other => other.model === host.model);
  const peers = ofModel.filter(other => other.outcomes[experiment] === outcome);
  // A recording holds one placement, so those of one model are shown together.
  const shown = host.recording ? ofModel.filter(other => other.recording) : [host];
  const all = shown.flatMap(each => each.items).filter(item => item.check.experiment === experiment);
  const chosen = all.find(item => item.host === host && String(item.place) === place);
  const items = sortedBy(worstFirst(all), item => item === chosen ? 0 : item.host === host ? 1 : 2);
  const tabs = data.matrix.experiments.map(({name}) => chooseOutcome(shown, name)).filter(Boolean);
  return [
    html("h3", {id: "host-title"}, shown.length > 1 ? counted(shown.length, "recording") : host.name, " ",
      quiet("on ", host.model)),
    peers.some(peer => peer !== host && !(peer.recording && host.recording)) &&
      [peerChoice(peers, choice), outcome === "fail" && failuresAcross(peers, experiment)],
    html("nav", {class: "tabs", "aria-label": "Experiments of this host"}, tabs.map(tab =>
      hostLink(tab.host, tab.experiment, {"aria-current": tab.experiment === experiment && "true"},
        [outcomeSign(tab.outcome), " ", tab.experiment]))),
    html("div", {id: "experiment"}, html("p", {}, experimentWords[experiment]), checksAndPlots(items, chosen, shown)),
    shown.length === 1 && distinct(items.map(item => item.result)).map(result => html("p", {class: "quiet"}, resultFacts(result)))];
}
