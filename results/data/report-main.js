fill(document.body, {}, [
  html("header", {}, html("h1", {}, "evcheck report"),
    quiet(`made by evcheck ${data.version} from ${counted(data.files, "file")}`),
    data.damaged.length > 0 && badge("error", `: ${counted(data.damaged.length, "unreadable file")}`)),
  data.matrix.rows.length > 0 && matrixSection(data.matrix),
  data.damaged.length > 0 && html("section", {}, html("h2", {}, "Files that could not be read"),
    html("ul", {id: "damaged"}, data.damaged.map(message => html("li", {}, message)))),
  data.results.length > 0 && runsSection(data.results, data.resultCount),
  data.linted && findingsSection(data.findings),
]);
