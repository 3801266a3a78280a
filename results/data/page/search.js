// Finds findings by anything that the command line takes for an event, a code or a CPU.
//
// A query becomes terms. Each gives a finding a rank, or `noMatch`; a finding must match them all.

const matchRank = {title: 0, affected: 1, code: 2, cited: 3, text: 4};
const noMatch = Infinity;

// As name_key() in eventdb/event.cpp, but for a text that may hold many names.
function nameKey(text) {
  return text.toUpperCase().replace(/[.:-]/g, "_").replace(/_(REQUEST|RESPONSE)=/g, "_")
    .replace(/\b(OCR|OFFCORE_RESPONSE_0)(?![A-Z\d])/g, "OFFCORE_RESPONSE");
}

function searchIndex(finding) {
  return finding.index ??= {
    title: nameKey(finding.events[0] ?? ""),
    affected: new Set([finding.id, ...finding.events, ...finding.otherNames].map(nameKey)),
    cited: new Set([...finding.evidence.map(entry => entry.event ?? ""),
      ...finding.reaches.map(reached => reached.name)].map(nameKey)),
    text: nameKey([
      finding.id, finding.severity, finding.source, finding.message, finding.found, finding.expected,
      finding.fix, finding.place, finding.events, finding.otherNames, finding.cpus, finding.models,
      finding.evidence.map(entry => [entry.text, entry.place]), finding.reaches.map(reached => reached.name),
    ].flat(2).join(" ")),
  };
}

function nameRank(finding, key) {
  const index = searchIndex(finding);
  if (index.title === key) return matchRank.title;
  if (index.affected.has(key)) return matchRank.affected;
  return index.cited.has(key) ? matchRank.cited : noMatch;
}

function textRank(finding, key) {
  return searchIndex(finding).text.includes(key) ? matchRank.text : noMatch;
}

// Only their case tells perf's letters from a umask such as HIT.
const perfLetters = /^[ukhIGHpPSDWebitc]{1,8}$/;
// Intel's "c1", LIKWID's counters and anything with a value.
const wordModifier = /^([ceiu]\d+|sup|user|percore|(?!re(quest|sponse)=)\w+=.*|(PMC|FIXC|UPMC|[A-Z]*BOX\d*(C|FIX))\d*|EDGEDETECT|INVERT|ANYTHREAD|KERNEL)$/i;
const genericNames = new Map([["CYCLES", "CPU_CYCLES"], ["BRANCHES", "BRANCH_INSTRUCTIONS"]]);

function nameTerm(name) {
  const parts = name.split(":").filter(Boolean);
  const isKnown = () => data.findings.some(finding => nameRank(finding, nameKey(parts.join(":"))) < noMatch);
  // A word that could be a umask or a modifier is the umask.
  const isModifier = part => perfLetters.test(part) || wordModifier.test(part);
  while (parts.length > 1 && isModifier(parts.at(-1)) && !isKnown()) parts.pop();
  const key = nameKey(parts.join(":")).replace(/^PERF_COUNT_HW_/, "");
  // libpfm4 combines umasks, and a finding names the one that is wrong.
  const [family, ...umasks] = parts.flatMap(part => part.split("."));
  const umaskKeys = umasks.length > 1 ? umasks.map(umask => nameKey(`${family}:${umask}`)) : [];
  const keys = [key, genericNames.get(key) ?? []].flat();
  return finding => Math.min(textRank(finding, key), ...keys.map(each => nameRank(finding, each)),
    ...umaskKeys.map(each => Math.max(nameRank(finding, each), matchRank.code)));
}

function codeRank(finding, matches) {
  const entries = finding.evidence.filter(entry => entry.raw && matches(entry.raw.map(BigInt), entry));
  if (entries.length === 0) return noMatch;
  return entries.some(entry => entry.faulty) ? matchRank.code : matchRank.cited;
}

// check_events prints a code with the bits that choose privilege levels and start the counter.
function selects(typed, config, finding) {
  return config === typed || config === (typed & ~BigInt(finding.controlBits ?? 0));
}

function numberTerm(digits) {
  const value = BigInt(`0x${digits}`);
  return finding => codeRank(finding, ([config, config1]) =>
    selects(value, config, finding) || (value !== 0n && config1 === value));
}

// A value's bits fill the mask from its lowest bit up.
function spreadOver(mask, value) {
  return bitsOf(mask).reduce((word, bit, index) => word | (value >> BigInt(index) & 1n) << BigInt(bit), 0n);
}

function fieldsTerm(pmu, terms) {
  const packed = new Map();
  const pack = layout => {
    const words = [0n, 0n, 0n];
    for (const [name, text = "1"] of terms) {
      if (!/^(0x[\da-f]+|\d+)$/i.test(text)) continue;
      const field = layout.find(each => each.name === name);
      const whole = ["config", "config1", "config2"].indexOf(name);
      if (field) words[field.word] |= spreadOver(BigInt(field.mask), BigInt(text));
      else if (whole >= 0) words[whole] |= BigInt(text);
    }
    return words;
  };
  const isOfPmu = entry => entry.pmu?.startsWith(pmu) || pmu.replace(/_\d+$/, "") === entry.pmu ||
    [pmu, entry.pmu].every(name => /^armv\d/.test(name));
  return finding => {
    if (finding.layout === undefined) return noMatch;
    if (!packed.has(finding.layout)) packed.set(finding.layout, pack(data.layouts[finding.layout]));
    const [config, config1] = packed.get(finding.layout);
    return codeRank(finding, (raw, entry) => isOfPmu(entry) && (config1 === 0n || raw[1] === config1) &&
      selects(config, raw[0], finding));
  };
}

function cpuTerm(models) {
  return finding => finding.models.some(model => models.includes(model)) ? 0 : noMatch;
}

function anyTerm(terms) {
  return finding => Math.min(...terms.map(term => term(finding)));
}

// The PMU and the [name, value] pairs of perf's "cpu/event=1/", or of LIKWID's "GENERIC_EVENT:PMC0:CONFIG=1".
function termsOf(spec) {
  const pairs = (text, separator) => text?.split(separator).map(term => term.split("=")) ?? [];
  const generic = /^generic_event:pmc\d+:(.+)$/.exec(spec)?.[1];
  if (generic) return ["cpu", pairs(generic.replace("config=", "event=").replace("threshold=", "cmask="), ":")];
  const [, pmu, inner] = /^(\w+)\/([^/]+)\/\w*$/.exec(spec) ?? [];
  return [pmu, pairs(inner, ",")];
}

function eventTerm(spec) {
  const [, table, prefixed] = /^(?:\w+:::)?(\w+)::(?!:)(.+)$/.exec(spec) ?? [];
  if (table) {
    const models = modelsOfLibpfmTable(table);
    const [onCpu, named] = [models.length > 0 ? cpuTerm(models) : () => 0, nameTerm(prefixed)];
    return finding => onCpu(finding) + named(finding);
  }
  const [pmu, terms] = termsOf(spec.toLowerCase());
  const digits = /^(?:r|r?0x|(?=\d\w\w))([\da-f]+)(?::\w+)?$/i.exec(terms[0]?.[0] ?? spec)?.[1];
  return anyTerm([
    nameTerm(spec.replace(/^\w+:::/, "")),
    digits && numberTerm(digits),
    terms[0]?.length === 1 && nameTerm(terms[0][0]),
    terms.some(([name]) => name === "event" || name === "config") && terms[0].length > 1 && fieldsTerm(pmu, terms),
  ].filter(Boolean));
}

// One word may be a list or a group of events, of which any will do.
function wordTerm(typed) {
  const word = /^\w+=[^/]+$/.test(typed) ? `cpu/${typed}/` : typed;
  const specs = word.replace(/^['"]|['"]$|[{]|[}](:\w+)?/g, "").match(/(?:[^,/]|\/[^/]*\/|\/)+/g) ?? [word];
  const models = modelsCalled(word);
  // A product's pattern may also match a piece of an event's name.
  return anyTerm([...specs.map(eventTerm), cpuTerm(/[.:/]|_.*_.*_/.test(word) ? [] : models)]);
}

// Takes a CPU's name of several words, such as "Xeon Gold 6148", out of the words.
function takeCpuName(words) {
  const modelsOf = (from, to) => modelsCalled(words.slice(from, to).join(" ")).join(" ");
  const isPlain = word => !/[_./]|:./.test(word);
  let from = words.findIndex(isPlain);
  let to = from;
  while (to >= 0 && to < words.length && isPlain(words[to])) ++to;
  const models = to - from > 1 && modelsOf(from, to);
  if (!models) return null;
  const isOther = word => !cpuOrnaments.test(word.toLowerCase().replace(/\(.*/, "")) && !/^(cpu|processor)$/i.test(word);
  while (isOther(words[from]) && modelsOf(from + 1, to) === models) ++from;
  while (isOther(words[to - 1]) && modelsOf(from, to - 1) === models) --to;
  if (to - from < 2) return null;
  words.splice(from, to - from);
  return models.split(" ");
}

// The function that ranks a finding for this query.
function rankerFor(query) {
  const words = query.replace(/@\s*[\d.]+\s*GHz/i, "").replace(/(=\w+,)\s+/g, "$1").split(/\s+/).filter(Boolean);
  const models = takeCpuName(words);
  const terms = [...words.map(wordTerm), ...models ? [cpuTerm(models)] : []];
  return finding => terms.reduce((sum, term) => sum + term(finding), 0);
}

// The findings that match, best first. Equally good ones stay in their order.
function searchFindings(findings, rank) {
  const ranks = new Map(findings.map(finding => [finding, rank(finding)]));
  return sortedBy(findings.filter(finding => ranks.get(finding) < noMatch), finding => ranks.get(finding));
}

// Whether one entry of the finding matches by itself, as a function of its name and its models.
function entryMatcher(finding, rank) {
  const byName = groupedBy(finding.evidence, entry => entry.event);
  return (name, models = finding.models) => rank({
    id: "", events: [name], otherNames: [], reaches: [], models, evidence: byName.get(name) ?? [],
    layout: finding.layout, controlBits: finding.controlBits,
  }) < noMatch;
}

// A check can refute an entry about which no finding speaks.
function failedChecksOf(rank) {
  const isMeant = new Map();
  const names = ({check, host}) => (check.claims ?? []).some(({event}) => {
    const key = `${host.model} ${event}`;
    if (event && !isMeant.has(key)) {
      isMeant.set(key, entryMatcher({evidence: []}, rank)(event, [host.model.split(" ")[0]]));
    }
    return isMeant.get(key);
  });
  return data.hosts.flatMap(host => host.items).filter(item => item.check.verdict === "fail" && names(item));
}
