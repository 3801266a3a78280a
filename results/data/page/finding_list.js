// The list of findings, with its search and filters.

const findingsAtFirst = 50;
const severities = ["error", "warning", "note"];

// `read` gives the values that a word in the address stands for.
const facets = {
  cpu: {label: "CPU", values: finding => finding.models, read: word => modelsCalled(word)},
  source: {
    label: "At fault", values: finding => [finding.source ?? "undecided"], title: value => sourceName(value),
    read: word => Object.keys(data.sources).filter(source => sourceName(source).toLowerCase() === word.toLowerCase()),
  },
  severity: {label: "Severity", values: finding => [finding.severity], order: severities},
  rule: {label: "Rule", values: finding => [finding.rule]},
  has: {
    label: "Comes with",
    values: finding => [finding.patch && "patch", finding.measurements.length > 0 && "measurement",
      finding.reaches.length > 0 && "affected metrics"].filter(Boolean),
  },
};
const filterKeys = ["q", ...Object.keys(facets)];

class FindingList {
  keys = [...filterKeys, "finding"];
  #controls = {};
  #choices = {};
  #status = html("p", {id: "status", role: "status"});
  #results = html("div");
  #items = new Map();
  #matches = [];
  #pages;
  #filtersShown;
  #isTyping = false;
  // Within a severity, those with a failed check come first.
  #ordered = sortedBy(data.findings, finding => 2 * severities.indexOf(finding.severity) +
    (finding.measurements.some(item => item.check.verdict === "fail") ? 0 : 1));
  #byId = new Map(data.findings.map(finding => [finding.id, finding]));

  constructor() {
    this.#controls.q = html("input", {
      id: "q", type: "search", autocomplete: "off", spellcheck: "false",
      placeholder: "l2_rqsts.miss, r3f24, Xeon Gold 6148, any words",
      // All that is typed in one go is one step for Back.
      oninput: event => {
        changeAddress({finding: null, q: event.target.value}, {amends: this.#isTyping});
        this.#isTyping = true;
      },
      onchange: () => { this.#isTyping = false; },
      onfocus: () => setTimeout(() => data.findings.forEach(searchIndex)),
    });
    window.addEventListener("hashchange", () => { this.#isTyping = false; });
    for (const [key, facet] of Object.entries(facets)) {
      const values = distinct(data.findings.flatMap(facet.values)).sort();
      this.#choices[key] = facet.order?.filter(value => values.includes(value)) ?? values;
      this.#controls[key] = html("select",
        {id: key, onchange: event => changeAddress({finding: null, [key]: event.target.value})});
    }
    this.filters = html("div", {class: "controls", role: "search"}, Object.entries(this.#controls).map(
      ([key, control]) => html("label", {class: key === "q" && "wide"}, facets[key]?.label ?? "Search", control)));
    this.node = html("section", {id: "findings-section", "aria-labelledby": "findings-title"},
      html("h2", {id: "findings-title"}, "Findings"),
      data.findings.length === 0 ? html("p", {}, "The tables were checked, and nothing was found.")
        : [this.filters, this.#status, this.#results]);
  }

  show(address) {
    const problems = [];
    const wanted = Object.keys(facets).filter(key => address.get(key)).map(key => {
      // As on the command line, a comma separates several values.
      const words = address.getAll(key).flatMap(text => this.#valuesMeant(key, text).length > 0 ? text : text.split(","));
      for (const word of words.filter(each => this.#valuesMeant(key, each).length === 0)) {
        problems.push(key === "cpu" ? `“${word}” names no CPU that evcheck knows.`
          : `No finding in this report has “${key}=${word}”.`);
      }
      return [key, distinct(words.flatMap(word => this.#valuesMeant(key, word)))];
    });
    const filters = JSON.stringify(filterKeys.map(key => address.getAll(key)));
    if (filters !== this.#filtersShown) {
      this.#filtersShown = filters;
      this.#showControls(address, Object.fromEntries(wanted));
      this.#showMatches(address.get("q") ?? "", wanted);
    }
    return [...problems, ...this.#showOpen(address.getAll("finding"))];
  }

  target(key, id) {
    return (key === "finding" && this.#items.get(id)?.firstChild) || this.node;
  }

  #valuesMeant(key, word) {
    const listed = this.#choices[key].filter(value => value.toLowerCase() === word.trim().toLowerCase());
    if (listed.length > 0) return listed;
    // A report need not have every severity.
    return facets[key].read?.(word) ?? facets[key].order?.filter(value => value === word.toLowerCase()) ?? [];
  }

  #showControls(address, wanted) {
    const query = address.get("q") ?? "";
    if (this.#controls.q.value !== query) this.#controls.q.value = query;
    for (const [key, facet] of Object.entries(facets)) {
      const values = wanted[key] ?? [];
      const isListed = values.length === 1 && this.#choices[key].includes(values[0]);
      const chosen = isListed ? values[0] : address.get(key) ?? "";
      refill(this.#controls[key], html("option", {value: ""}, "any"),
        chosen && !isListed && html("option", {value: chosen}, values.join(", ") || chosen),
        this.#choices[key].map(value => html("option", {value}, facet.title?.(value) ?? value))).value = chosen;
    }
  }

  #showMatches(query, wanted) {
    const rank = rankerFor(query);
    const found = searchFindings(this.#ordered, rank);
    const failures = query.trim() ? failedChecksOf(rank) : [];
    this.#matches = found.filter(finding =>
      wanted.every(([key, values]) => facets[key].values(finding).some(value => values.includes(value))));
    const tally = severities.map(severity =>
      counted(this.#matches.filter(finding => finding.severity === severity).length, severity));
    const isFiltered = query || wanted.length > 0;
    refill(this.#status, this.#matches.length > 0
      ? `${number(this.#matches.length)} of ${counted(data.findings.length, "finding")}: ${tally.join(", ")}.`
      : this.#noMatchWords(query, found.length, Object.fromEntries(wanted).cpu ?? []),
    failures.length > 0 && [" ", link(checkChanges(failures[0]), {id: "failed-checks"},
      `See ${counted(failures.length, "failed check")} for this search`), "."],
    isFiltered && [" ", link({...without(this.keys), section: "findings"}, {}, "Show all")]);
    this.#items.clear();
    const list = html("div", {id: "findings"});
    this.#pages = pager(list, this.#matches, finding => this.#item(finding, entryMatcher(finding, rank)), findingsAtFirst);
    this.#pages.button.id = "more";
    refill(this.#results, list, this.#pages.button);
  }

  #noMatchWords(query, withoutFilters, models) {
    if (models.length > 0 && !models.some(model => this.#choices.cpu.includes(model))) {
      return `No finding matches ${firstFew(models, 3)}. This report lists faults, so it cannot tell whether that CPU's tables were checked.`;
    }
    if (!query) return "No finding matches these filters.";
    if (withoutFilters > 0) {
      return [`No finding matches “${query}” with these filters. `,
        link({...without(this.keys), q: query}, {}, `${counted(withoutFilters, "finding")} without them`), "."];
    }
    return `No finding matches “${query}”. This report lists faults, not all events, so it cannot tell whether that event exists.`;
  }

  #item(finding, isSought) {
    const item = html("details", {class: "finding"}, findingSummary(finding, isSought));
    item.build = () => item.open && item.children.length === 1 && item.append(findingDetails(finding, isSought));
    item.ontoggle = () => {
      item.build();
      const open = currentAddress().getAll("finding");
      if (item.isConnected && item.open !== open.includes(finding.id)) {
        changeAddress({finding: item.open ? [...open, finding.id] : open.filter(id => id !== finding.id)}, {amends: true});
      }
    };
    // The toggle event comes late, and the reader may copy the address or go on at once.
    item.firstChild.onclick = event => {
      event.preventDefault();
      item.open = !item.open;
      item.ontoggle();
    };
    this.#items.set(finding.id, item);
    return item;
  }

  #showOpen(ids) {
    const places = ids.map(id => this.#matches.indexOf(this.#byId.get(id)));
    const last = Math.max(-1, ...places);
    if (last >= 0) this.#pages.showUpTo(last + 1 + (last < findingsAtFirst ? 0 : 10));
    for (const [id, item] of this.#items) {
      if (item.open !== ids.includes(id)) item.open = !item.open;
      item.build();
    }
    return ids.filter((_, index) => places[index] < 0).map(id => this.#byId.has(id)
      ? ["The filters hide the finding ", findingLink(this.#byId.get(id), id), "."]
      : `This report has no finding “${id}”.`);
  }
}
