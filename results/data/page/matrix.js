// The hardware section: CPU model by experiment, the chosen host, and what stands out in the fleet.

const arrowSteps = {ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0]};

class HardwareSection {
  keys = hardwareKeys;
  #panel = html("section", {id: "host", "aria-labelledby": "host-title"});
  #peek = html("div", {id: "peek", "aria-hidden": "true"});
  #cells = [];
  #shown;
  #byModel = groupedBy(data.hosts, host => host.model);
  #byName = groupedBy(data.hosts, host => host.name);

  constructor() {
    // With no findings to filter, "cpu" chooses the model.
    if (!data.linted) this.keys = [...hardwareKeys, "cpu"];
    this.node = html("section", {id: "hardware-section", "aria-labelledby": "hardware-title"},
      html("h2", {id: "hardware-title"}, "Hardware checks"),
      this.#matrix(), this.#peek,
      html("div", {class: "below-matrix"},
        html("p", {class: "quiet"}, "Choose a verdict to see its checks. Each host or recording counts once, " +
          "with its newest verdicts. A dashed border marks what is not verified."),
        data.hosts.length > 1 && this.#hostFinder()),
      data.hosts.length > 0 && this.#panel, this.#fleetTables());
  }

  show(address) {
    const [model, experiment, outcome, host, check, cpu] = this.keys.map(key => address.get(key));
    const name = model ?? cpu;
    const models = [...this.#byModel.keys()];
    const exact = models.filter(each => modelKey(each) === name);
    const meant = exact.length > 0 ? exact : models.filter(each => !name || isModelCalled(each, name));
    const hosts = meant.flatMap(each => this.#byModel.get(each)).filter(each => !host || each.key === host);
    const wanted = chooseOutcome(hosts, experiment, outcome?.toLowerCase());
    const choice = wanted ?? chooseOutcome(hosts) ?? chooseOutcome(data.hosts);
    const shown = choice && JSON.stringify([choice.host.key, choice.experiment, check]);
    if (shown !== this.#shown) {
      this.#shown = shown;
      refill(this.#panel, hostPanel(choice, check));
      for (const {node, model: own, experiment: column, outcome: side} of this.#cells) {
        const isShown = own === choice.host.model && column === choice.experiment && side === choice.outcome;
        node.ariaCurrent = isShown ? "true" : null;
      }
    }
    const asked = this.keys.filter(key => address.has(key)).map(key => `${key}=${address.get(key)}`);
    const hasCheck = check === null || wanted?.host.items.some(item => String(item.place) === check);
    return (wanted && hasCheck) || asked.length === 0 ? [] : [`No result in this report has “${asked.join(", ")}”.`];
  }

  target(key) {
    return (key === "check" && document.getElementById("experiment")) || (this.#panel.isConnected ? this.#panel : this.node);
  }

  #matrix() {
    const {experiments, rows} = data.matrix;
    const fails = row => this.#byModel.get(row.model)?.some(host => Object.values(host.outcomes).includes("fail"));
    const modelName = model => modelKey(model) === model ? model : [model.split(" (")[0], html("small", {}, modelKey(model))];
    return html("div", {class: "scroll"}, html("table", {id: "matrix", class: "stack", onkeydown: event => this.#move(event)},
      html("thead", {}, html("tr", {}, html("th", {scope: "col"}, "CPU model"), html("th", {scope: "col"}, "Hosts"),
        experiments.map(({name, hardware}) => html("th", {scope: "col", title: experimentWords[name]},
          name, !hardware && html("small", {}, "tests the setup"))))),
      html("tbody", {}, sortedBy(rows, row => fails(row) ? 0 : 1).map(row => html("tr", {},
        html("th", {scope: "row"}, modelName(row.model)), html("td", {"data-column": "Hosts"}, number(row.hosts)),
        experiments.map(({name}) => html("td", {"data-column": name}, html("div", {}, this.#cell(row, name)))))))));
  }

  #cell({model, hosts}, experiment) {
    const sides = groupedBy(this.#byModel.get(model) ?? [], host => host.outcomes[experiment] ?? "absent");
    const unreached = hosts - (this.#byModel.get(model)?.length ?? 0);
    return outcomeOrder.map(outcome => {
      const count = (sides.get(outcome)?.length ?? 0) + (outcome === "absent" ? unreached : 0);
      const mark = count > 0 && badge(outcome, count === hosts ? "" : `: ${number(count)}`);
      if (!mark || outcome === "absent") return mark;
      const changes = {...without(this.keys), model: modelKey(model), experiment, outcome};
      const node = link(changes, {
        class: "cell", title: firstFew(sides.get(outcome).map(host => host.name), 10),
        "aria-label": `${mark.textContent}, ${experiment} on ${model}`,
        onfocus: () => node.matches(":focus-visible") && this.#preview(changes, node),
        onblur: () => this.#peek.replaceChildren(),
      }, mark);
      this.#cells.push({node, model, experiment, outcome});
      return node;
    });
  }

  // The keyboard's cell is shown at once. If its checks lie below the screen, the first is repeated.
  #preview(changes, cell) {
    changeAddress(changes, {amends: hardwareKeys.some(key => currentAddress().has(key))});
    const first = this.#panel.querySelector(".check");
    if (first?.querySelector(".reason").getBoundingClientRect().bottom > innerHeight) {
      refill(this.#peek, [...first.children].slice(0, 2).map(line => line.cloneNode(true)),
        quiet("Enter shows all checks and the plot."));
      cell.style.scrollMarginBottom = `${this.#peek.offsetHeight + 8}px`;
      cell.scrollIntoView({block: "nearest"});
    }
  }

  #move(event) {
    const step = arrowSteps[event.key];
    const cell = event.target.closest("td");
    if (!step || !cell || event.altKey) return;
    event.preventDefault();
    const [down, right] = step;
    const rows = [...cell.closest("tbody").rows];
    const links = right === 0 ? rows.map(row => row.cells[cell.cellIndex] === cell ? event.target
      : row.cells[cell.cellIndex].querySelector("a")).filter(Boolean) : [...cell.parentNode.querySelectorAll("a")];
    links[links.indexOf(event.target) + down + right]?.focus();
  }

  #hostFinder() {
    const names = html("datalist", {id: "host-names"});
    const suggest = event => refill(names, data.hosts.filter(host => host.key.includes(event.target.value))
      .slice(0, 50).map(host => html("option", {value: host.key})));
    const choose = event => {
      if (!event.target.value.trim()) return;
      changeAddress({...without(this.keys), host: event.target.value.trim()});
      revealAddress();
    };
    return html("label", {class: "inline"}, "Go to host",
      html("input", {id: "find-host", list: names.id, autocomplete: "off", onfocus: suggest, oninput: suggest, onchange: choose}), names);
  }

  #fleetTables() {
    const {disagreements, changes, undecided} = data.matrix;
    const table = (id, title, heads, rows, cellsOf) =>
      rows.length > 0 && [html("h3", {}, title), pagedTable(heads, rows, cellsOf, {id})];
    const hosts = ({model, subject}, names) => nameList(names, name => {
      const host = this.#byName.get(name)?.find(each => each.model === model);
      return host ? hostLink(host, subject?.split(":")[0], {}, name) : name;
    });
    return [
      table("disagreements", "Hosts of one model that disagree", ["CPU model", "Check", "Hosts", "What else differs"],
        disagreements, item => [item.model, item.subject,
          item.sides.map(side => html("div", {}, badge(side.outcome), " ", hosts(item, side.hosts))),
          item.difference || quiet("nothing that results record")]),
      table("changes", "Verdicts that changed", ["CPU model", "Check", "Verdict", "What else changed", "Hosts"],
        changes, item => [item.model, item.subject, [badge(item.before), " to ", badge(item.after)],
          item.cause || quiet("nothing that results record"), hosts(item, item.hosts)]),
      table("undecided", "Hosts where no hardware event passed or failed", ["Hosts", "CPU model", "State", "Why"],
        undecided, item => [hosts(item, item.hosts), item.model, item.state, item.reason])];
  }
}
