// Two values of a register, bit by bit. Only the bits in which they differ are marked.

const widestPiece = 8;

function bitsOf(mask) {
  return [...mask.toString(2)].reverse().flatMap((digit, bit) => digit === "1" ? [bit] : []);
}

function hasBit(value, bit) {
  return (value >> BigInt(bit) & 1n) === 1n;
}

// Runs of neighbouring bits of one field, highest first, and short enough for a narrow screen.
// Those that are zero in both values are left out, but for the lowest, which show the place.
function registerPieces(layout, used) {
  const fields = sortedBy(layout.map(field => ({name: field.name, bits: bitsOf(BigInt(field.mask))})),
    field => field.bits.length);
  const pieces = [];
  for (let bit = 0; bit < 64; ++bit) {
    const name = fields.find(field => field.bits.includes(bit))?.name ?? "";
    if (pieces[0]?.name !== name || pieces[0].bits.length === widestPiece) pieces.unshift({name, bits: []});
    pieces[0].bits.unshift(bit);
  }
  const highest = bitsOf(used).at(-1) ?? 0;
  return pieces.filter(({bits}) => bits.some(bit => hasBit(used, bit)) || bits[0] < Math.min(highest, 16));
}

// `names` are those of the upper and the lower value.
function registerDiagram(diagram, names, isSettled) {
  const values = [BigInt(diagram.found), BigInt(diagram.expected)];
  const disputed = values[0] ^ values[1];
  const mark = bit => hasBit(disputed, bit) && "disputed";
  const sides = isSettled ? ["wrong", "right"] : ["one", "other"];
  const piece = ({name, bits}) => html("div", {class: "piece"},
    html("div", {class: "field"}, name || "\u00a0"),
    html("div", {class: "bits numbers"}, bits.map(bit => html("span", {class: mark(bit)}, bit))),
    values.map((value, row) => html("div", {class: `bits ${sides[row]}`},
      bits.map(bit => html("span", {class: mark(bit)}, hasBit(value, bit) ? 1 : 0)))));
  const noun = diagram.name === "counters" ? "counter" : "bit";
  const marked = bitsOf(disputed);
  const difference = `They differ in ${noun}${marked.length > 1 ? "s" : ""} ${marked.join(", ")}.`;
  return html("figure", {class: "register", "data-word": diagram.name},
    html("figcaption", {}, html("b", {}, diagram.name === "counters" ? "Counters allowed" : diagram.name),
      values.map((value, row) => html("span", {class: `key ${sides[row]}`},
        `${["upper", "lower"][row]} row: ${names[row]} `, noun === "bit" && code(`0x${value.toString(16)}`)))),
    html("div", {class: "pieces", role: "img", "aria-label": difference},
      registerPieces(data.layouts[diagram.layout], values[0] | values[1]).map(piece)),
    diagram.meanings && html("p", {class: "quiet"}, "On this CPU, ",
      Object.entries(diagram.meanings).map(([bit, meaning]) => `bit ${bit} is “${meaning}”`).join(", "), "."));
}

// What each source calls some bits.
function meaningTable(picture) {
  const rows = picture.rows.filter(row => row.labels.some(Boolean));
  if (rows.length === 0) return null;
  return [
    html("h4", {}, `What each source calls these bits of the ${picture.register}`),
    pagedTable(["Bit", ...rows.map(row => sourceName(row.source))], [...picture.bits.entries()],
      ([column, bit]) => [
        picture.disputed.includes(bit) ? html("span", {class: "badge warning"}, `${bit}: disputed`) : bit,
        ...rows.map(row => row.labels[column] || quiet("no name"))],
      {class: "stack meanings"}, 64)];
}
