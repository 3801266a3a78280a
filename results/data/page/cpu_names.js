// Reads a CPU's name as --cpu does (eventdb/hardware/cpu_names.cpp). A test holds the two together.

// Words of a product's name that say nothing about the model.
const cpuOrnaments = /^(intel|amd|xeon|epyc|core|march|mtune|sp|ap|x|d|hbm|ibrs|arm|mcpu)$/;

function nameLetters(name) {
  return name.toLowerCase().replace(/[-_ ]/g, "");
}

function globPattern(glob) {
  return glob.replace(/[.+^$(){}|\\]/g, "\\$&").replaceAll("*", ".*").replaceAll("?", ".");
}

function modelsNamed(name) {
  return data.cpus.models.filter(model =>
    [model.code, ...model.names, ...model.ids].some(own => nameLetters(own) === nameLetters(name)))
    .map(model => model.names[0]);
}

// A range is "FAMILY-MODEL[-STEPPING]", and each part may be "FIRST..LAST".
function isInRange(range, numbers) {
  return range.split("-").every((span, part) => {
    const [first, last = first] = span.split("..").map(digits => parseInt(digits, part === 0 ? 10 : 16));
    return numbers[part] === undefined || (numbers[part] >= first && numbers[part] <= last);
  });
}

function modelsNumbered(vendor, numbers) {
  return data.cpus.models.filter(model => model.ids[0].toLowerCase().includes(vendor) && model.ids[0].includes("-") &&
    [...model.ids.map(id => id.slice(id.indexOf("-") + 1)), ...model.ranges].some(range => isInRange(range, numbers)))
    .map(model => model.names[0]);
}

function modelsOfId(name) {
  const hex = digits => digits === undefined ? undefined : parseInt(digits, 16);
  const byFamily = numbers => modelsNumbered(numbers[0] === 6 ? "intel" : "", numbers);
  let parts = /^(\w+)-(\d+)-([\da-f]+)(?:-([\da-f]))?$/.exec(name);
  if (parts && /^\D/.test(name)) return modelsNumbered(parts[1], [Number(parts[2]), hex(parts[3]), hex(parts[4])]);
  parts = /^([\da-f]{1,2})[-_]([\da-f]{1,2})(?:[-_]([\da-f]{1,2}))?h?$/.exec(name);
  if (parts && !/^[1-9]\d*-\d+/.test(name)) return byFamily(parts.slice(1).map(hex));
  parts = /family\W+(\w+)\W+model\W+(\w+)(?:\W+stepping\W+(\w+))?/.exec(name);
  if (parts) return byFamily(parts.slice(1).map(word => word && (word.endsWith("h") ? hex(word) : Number(word))));
  const signature = /^(0x)?[\da-f]{5,8}$/.test(name) ? hex(name) : 0;
  if (signature <= 0xffff || (signature & ~0x0fff0fff) !== 0) return [];
  return byFamily([(signature >> 8 & 0xf) + (signature >> 20),
    signature >> 4 & 0xf | signature >> 12 & 0xf0, signature & 0xf]);
}

// Arm's MIDR and POWER's PVR also hold a revision, which a model's id lacks.
function modelsOfRegister(name) {
  const digits = /^(?:0x)?0*([\da-f]{6,8})$/.exec(name)?.[1] ?? "";
  if (digits.length === 8) return digits[3] === "f" ? modelsNamed(`0x${digits.slice(0, 2)}${digits.slice(4, 7)}`) : [];
  return digits.length === 6 && digits[3] !== "f" ? modelsNamed(`0x00${digits.slice(0, 2)}`) : [];
}

function modelsOfLibpfmTable(name) {
  return distinct(Object.entries(data.cpus.tables)
    .filter(([table]) => new RegExp(`^${globPattern(table)}$`, "i").test(name)).flatMap(([, models]) => models));
}

function modelsOfProduct(name) {
  const runs = name.split("@")[0].replace(/\((r|tm)\)/g, " ").match(/[a-z]+|\d+/g)
    ?.filter(run => !/^(cpu|processor|pro|scalable|embedded)$/.test(run)) ?? [];
  const product = data.cpus.products.find(row => {
    row.regex ??= new RegExp(`-(${row.patterns.map(globPattern).join("|").replaceAll("#", "\\d")})-`);
    return row.regex.test(`-${runs.join("-")}-`);
  });
  if (product) return modelsCalled(product.cpu);
  const rest = runs.filter(run => !cpuOrnaments.test(run)).join("");
  return ["", "neoverse", "cortex"].flatMap(line => modelsNamed(line + rest));
}

// The short names of the models that are meant; none if the name is unknown.
function modelsCalled(typed) {
  const name = typed.trim().toLowerCase().slice(0, 200);
  for (const read of name ? [modelsNamed, modelsOfLibpfmTable, modelsOfRegister, modelsOfId, modelsOfProduct] : []) {
    const models = read(name);
    if (models.length > 0) return models;
  }
  return [];
}
