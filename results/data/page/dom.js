// Building blocks. Strings only ever become text nodes.
//
// The scripts of this folder are joined in the order of their names, so none uses another until
// main() runs.

// Worst first.
const outcomeWords = {
  fail: "✗ FAIL", inconclusive: "? inconclusive", skipped: "skipped", partial: "partly skipped",
  pass: "✓ pass", absent: "not run",
};
const outcomeOrder = Object.keys(outcomeWords);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node[name] = value;
    else if (value !== undefined && value !== false) node.setAttribute(name, value);
  }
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

function refill(node, ...children) {
  node.replaceChildren();
  return fill(node, {}, children);
}

function quiet(...content) {
  return html("span", {class: "quiet"}, content);
}

function code(text) {
  return text && html("code", {}, text);
}

function badge(outcome, note = "") {
  return html("span", {class: `badge ${outcome}`}, (outcomeWords[outcome] ?? outcome) + note);
}

// The parts that are there, with a separator between them.
function joined(parts, separator = " · ") {
  return parts.filter(Boolean).flatMap((part, index) => index > 0 ? [separator, part] : [part]);
}

// On a narrow screen each row becomes a block, in which a cell shows its column's name.
function tableRow(heads, cells) {
  return html("tr", {}, cells.map((cell, column) =>
    html("td", {"data-column": heads[column]}, html("div", {}, cell))));
}

function pagedTable(heads, items, cellsOf, attributes = {}, first = 10) {
  const body = html("tbody");
  const pages = pager(body, items, item => tableRow(heads, cellsOf(item)), first);
  return [
    html("table", {class: "stack", ...attributes},
      html("thead", {}, html("tr", {}, heads.map(head => html("th", {scope: "col"}, head)))), body),
    pages.button];
}

// Builds only the first items. Its button adds more, and hands the keyboard to the first of those.
function pager(container, items, build, first) {
  const button = html("button", {class: "more", type: "button"});
  const showUpTo = count => {
    for (const item of items.slice(container.children.length, count)) container.append(build(item));
    const left = items.length - container.children.length;
    button.textContent = `Show more (${number(left)} left)`;
    button.hidden = left === 0;
  };
  button.onclick = () => {
    const shown = container.children.length;
    showUpTo(shown + Math.max(shown, 50));
    const next = container.children[shown];
    focusOn(next.querySelector(":scope > summary") ?? next);
  };
  showUpTo(first);
  return {button, showUpTo};
}

function focusOn(node, options) {
  if (node.tabIndex < 0) node.tabIndex = -1;
  node.focus(options);
}

// The content is built when it is first opened.
function folded(title, build, attributes = {}) {
  const node = html("details", attributes, html("summary", {}, title));
  node.ontoggle = () => {
    if (node.open && node.childNodes.length === 1) node.append(html("div", {}, build()));
  };
  node.ontoggle();
  return node;
}

function number(value) {
  return Math.round(value).toLocaleString("en");
}

function counted(count, noun, plural = `${noun}s`) {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

function firstFew(names, most) {
  const more = names.length > most ? ` and ${number(names.length - most)} more` : "";
  return names.slice(0, most).join(", ") + more;
}

// A long list ends in a fold that opens to the rest.
function nameList(names, show = name => name, most = 6) {
  const shown = some => joined(some.map(show), ", ");
  if (names.length <= most + 1) return shown(names);
  return [shown(names.slice(0, most)),
    folded(`${number(names.length - most)} more`, () => shown(names.slice(most)))];
}

function groupedBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function sortedBy(items, rankOf) {
  return items.map(item => [rankOf(item), item]).sort((a, b) => a[0] - b[0]).map(([, item]) => item);
}

function distinct(items) {
  return [...new Set(items)];
}

function sourceName(source) {
  return Object.hasOwn(data.sources, source) ? data.sources[source] : source;
}
