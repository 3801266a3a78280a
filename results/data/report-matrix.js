function matrixCell(cell, hosts) {
  const share = count => count === hosts ? "" : `: ${count}`;
  const absent = cell.reduce((left, side) => left - side.hosts.length, hosts);
  return [
    cell.map(side => badge(side.outcome, share(side.hosts.length), firstFew(side.hosts, 20))),
    absent > 0 && badge("absent", share(absent)),
  ];
}

function matrixSection(matrix) {
  const part = (id, title, heads, rows) =>
    rows.length > 0 && [html("h3", {}, title), table(heads, rows, {id})];
  const orNothing = text => text || quiet("nothing recorded");
  return html("section", {},
    html("h2", {}, "Conformance matrix"),
    table(
      ["CPU model", "Hosts", ...matrix.experiments.map(
        ({name, hardware}) => [name, !hardware && html("small", {}, "self-check")])],
      matrix.rows.map(row => [row.model, row.hosts, ...row.cells.map(cell => matrixCell(cell, row.hosts))]),
      {id: "matrix"}),
    html("p", {class: "quiet"}, "Each host counts once, with its newest result; a recording counts " +
      "as a host. A dashed border means not verified."),
    part("disagreements", "Hosts of one model that disagree", ["CPU model", "Check", "Hosts", "They differ in"],
      matrix.disagreements.map(item => [
        item.model, item.subject,
        item.sides.map(side => html("div", {}, badge(side.outcome), nameList(side.hosts))),
        orNothing(item.difference)])),
    part("changes", "Verdicts that changed", ["CPU model", "Check", "Verdict", "Changed with", "Hosts"],
      matrix.changes.map(item => [
        item.model, item.subject, [badge(item.before), "to ", badge(item.after)],
        orNothing(item.cause), nameList(item.hosts)])),
    part("undecided", "Hosts without a hardware verdict", ["Hosts", "CPU model", "State", "Why"],
      matrix.undecided.map(item => [nameList(item.hosts), item.model, item.state, item.reason])));
}
