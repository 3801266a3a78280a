#include "results/baseline_file.hpp"

#include "eventdb/support/atomic_file.hpp"
#include "results/finding_json.hpp"
#include "validator/baseline.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

namespace evcheck {

void write_baseline(const std::string& path, const std::vector<Finding>& findings) {
    std::vector<Finding> stripped;
    stripped.reserve(findings.size());
    for (const Finding& finding : findings) {
        stripped.push_back(stripped_for_baseline(finding));
    }
    // In an order that does not follow the tables' lines, so that the file changes little.
    std::ranges::sort(stripped, {}, &Finding::id);
    Json document = new_document("baseline");
    document["findings"] = findings_to_json(stripped);
    write_file_atomically(path, dump_json(document));
}

std::vector<Finding> read_baseline(const std::string& path) {
    const TextFile file = read_text_file(path);
    const Json document = parse_document(file);
    if (!document.contains("findings")) {
        throw FileError({file.name}, "not a baseline: it has no \"findings\"; write one with "
                                     "'evcheck lint --write-baseline FILE'");
    }
    return findings_from_document(document, file.name);
}

} // namespace evcheck
