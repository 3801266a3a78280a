// The whole view is kept in the address's fragment. The key that changed last stands last, and says
// which part of the page the address is about.

// Each has `keys`, `show(address)`, which returns what it could not use, and `target(key, value)`.
const views = [];

function currentAddress() {
  return new URLSearchParams(location.hash.slice(1));
}

// A value may be a list. An empty one removes the key.
function withChanges(address, changes) {
  for (const [key, values] of Object.entries(changes)) {
    address.delete(key);
    for (const value of [values ?? []].flat()) {
      if (value !== "") address.append(key, value);
    }
  }
  return address;
}

function without(keys) {
  return Object.fromEntries(keys.map(key => [key, null]));
}

// Back undoes a change, unless it only amends the last one.
function changeAddress(changes, {amends = false} = {}) {
  const fragment = `#${withChanges(currentAddress(), {section: null, ...changes})}`;
  if (fragment !== (location.hash || "#")) {
    if (!amends) history.replaceState({scrollY}, "");
    history[amends ? "replaceState" : "pushState"](null, "", fragment);
  }
  showAddress();
}

function showAddress() {
  const address = currentAddress();
  const known = views.flatMap(view => view.keys);
  const problems = [
    ...views.flatMap(view => view.show(address)),
    ...distinct(address.keys()).filter(key => !known.includes(key))
      .map(key => `This page has no use for “${key}” in its address.`)];
  refill(document.getElementById("notices"), problems.map(problem => html("p", {}, problem)));
}

function revealAddress() {
  const [key, value] = [...currentAddress()].at(-1) ?? [];
  const target = views.find(view => view.keys.includes(key))?.target(key, value);
  if (!target) return scrollTo(0, history.state?.scrollY ?? scrollY);
  if (!target.contains(document.activeElement)) focusOn(target, {preventScroll: true});
  target.scrollIntoView();
}

// Followed here, it keeps the rest of the view. In another tab it shows its own part alone.
function link(changes, attributes, ...content) {
  return fill(html("a"), {...linkAttributes(changes), ...attributes}, content);
}

function linkAttributes(changes) {
  return {
    href: `#${withChanges(new URLSearchParams(), changes)}`,
    onclick: event => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      changeAddress(changes);
      revealAddress();
    },
  };
}
