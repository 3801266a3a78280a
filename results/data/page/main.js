function hardwareHeadline() {
  const areRecordings = data.hosts.length > 0 && data.hosts.every(host => host.recording);
  const all = counted(data.matrix.rows.reduce((sum, row) => sum + row.hosts, 0), areRecordings ? "recording" : "host");
  const failed = data.hosts.filter(host => Object.values(host.outcomes).includes("fail")).length;
  const undecided = data.matrix.undecided.reduce((sum, item) => sum + item.hosts.length, 0);
  if (failed > 0) return badge("fail", `: ${number(failed)} of ${all}`);
  return undecided > 0 ? html("span", {class: "badge warning"}, `${number(undecided)} of ${all} undecided`)
    : quiet(`${all}, no failure`);
}

function findingsHeadline() {
  const errors = data.findings.filter(finding => finding.severity === "error").length;
  return errors > 0 ? html("span", {class: "badge error"}, counted(errors, "error"))
    : quiet(`${number(data.findings.length)}, no error`);
}

function damagedSection() {
  const list = html("ul", {id: "damaged"});
  return html("section", {id: "damaged-section"}, html("h2", {}, "Files that could not be read"),
    html("p", {}, "This report leaves out whatever they hold."),
    list, pager(list, data.damaged, message => html("li", {}, message), 10).button);
}

function main() {
  connectHosts();
  const hardware = data.matrix.rows.length > 0 && new HardwareSection();
  const findings = data.linted && new FindingList();
  const sections = new Map([
    hardware && ["hardware", {node: hardware.node, title: ["Hardware ", hardwareHeadline()]}],
    data.damaged.length > 0 && ["damaged", {node: damagedSection(),
      title: html("span", {class: "badge error"}, counted(data.damaged.length, "unreadable file"))}],
    findings && ["findings", {node: findings.node, title: ["Findings ", findingsHeadline()]}],
  ].filter(Boolean));
  views.push(...[hardware, findings].filter(Boolean),
    {keys: ["section"], show: () => [], target: (_, name) => sections.get(name)?.node});
  const header = html("header", {},
    html("h1", {}, "evcheck report"),
    html("nav", {"aria-label": "Sections"}, [...sections].map(([section, {title}]) => link({section}, {}, title))),
    html("div", {id: "notices", role: "alert"}));
  fill(document.body, {}, [header,
    html("main", {}, [...sections.values()].map(section => section.node)),
    html("footer", {class: "quiet"}, `Made by evcheck ${data.version} from ${counted(data.files, "file")}. ` +
      "The address holds what you see, so you can pass it on with this file.")]);

  // The header stays on the screen, and must not cover what is scrolled to.
  const makeRoom = () => { document.documentElement.style.scrollPaddingTop = `${header.offsetHeight + 8}px`; };
  const follow = () => {
    showAddress();
    makeRoom();
    revealAddress();
  };
  new ResizeObserver(makeRoom).observe(header);
  history.scrollRestoration = "manual";
  window.addEventListener("hashchange", follow);
  document.addEventListener("keydown", event => {
    if (event.key === "/" && data.findings.length > 0 && !event.target.matches("input, select")) {
      event.preventDefault();
      document.getElementById("q").focus();
    }
  });
  follow();
}
