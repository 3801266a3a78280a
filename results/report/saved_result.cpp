#include "results/report/saved_result.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "results/report/quick_read.hpp"
#include "results/result_json.hpp"

#include <fmt/core.h>

#include <map>
#include <set>

namespace evcheck {
namespace {

std::string table_versions(const Identity& identity) {
    std::map<std::string, std::set<std::string>> versions;
    for (const auto& table : identity.tables) {
        if (!table.version.empty()) {
            versions[table.source].insert(table.version);
        }
    }
    std::vector<std::string> parts;
    parts.reserve(versions.size());
    for (const auto& [source, all] : versions) {
        parts.push_back(fmt::format("{} {}", source, join({all.begin(), all.end()}, "/")));
    }
    return join(parts, ", ");
}

} // namespace

std::string SavedResult::label() const {
    return host.empty() ? file.substr(file.rfind('/') + 1) : host;
}

SavedResult saved_result_of(Result result, const std::string& file) {
    const Identity& identity = result.identity;
    const bool is_recording = identity.host.empty() && !result.file.empty();
    return {.file = is_recording ? result.file : file,
            .host = identity.host,
            .cpu = identity.cpu ? std::optional(canonical(*identity.cpu)) : std::nullopt,
            .time = identity.time,
            .kernel = identity.kernel,
            .microcode = identity.microcode,
            .tables = table_versions(identity),
            .version = identity.version,
            .interrupted = result.interrupted,
            .checks = std::move(result.checks)};
}

std::vector<SavedResult> read_saved_results(const Json& document, const std::string& file) {
    std::vector<SavedResult> results;
    if (holds_results(document)) {
        for (Result& result : results_from_json(document, file)) {
            results.push_back(saved_result_of(std::move(result), file));
        }
    }
    return results;
}

} // namespace evcheck
