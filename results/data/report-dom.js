// Building blocks. Strings only ever become text nodes.
const data = JSON.parse(document.getElementById("data").textContent);

const outcomeWords = {
  pass: "✓ pass", fail: "✗ FAIL", inconclusive: "? inconclusive", skipped: "skipped",
  partial: "partly skipped", absent: "not run",
};

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) node.append(child);
  }
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function quiet(text) {
  return html("span", {class: "quiet"}, text);
}

function badge(outcome, note = "", title = "") {
  return html("span", {class: `badge ${outcome}`, title}, (outcomeWords[outcome] ?? outcome) + note);
}

function table(heads, rows, attributes = {}) {
  return html("div", {class: "scroll"}, html("table", attributes,
    html("thead", {}, html("tr", {}, heads.map(head => html("th", {}, head)))),
    html("tbody", {}, rows.map(row => html("tr", {}, row.map(cell => html("td", {}, cell)))))));
}

function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

function firstFew(names, most) {
  const more = names.length > most ? ` and ${names.length - most} more` : "";
  return names.slice(0, most).join(", ") + more;
}

// A long list is folded, and opens to all of it.
function nameList(names, most = 6) {
  if (names.length <= most) return names.join(", ");
  return html("details", {}, html("summary", {}, firstFew(names, most)), names.slice(most).join(", "));
}
