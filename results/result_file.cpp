#include "results/result_file.hpp"

#include "eventdb/support/atomic_file.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/import/perf_stat.hpp"
#include "results/result_json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace evcheck {
namespace {

/// Without its own name, which a copy would outlive.
std::string saved_text(Result result) {
    result.file.clear();
    return results_json_text({std::move(result)}, "run");
}

} // namespace

void save_new_result(Result& result, const std::string& folder) {
    std::string host = result.identity.host;
    std::ranges::replace_if(host, [](char c) { return !is_alnum(c) && c != '.'; }, '-');
    std::string time = result.identity.time;
    std::erase_if(time, [](char c) { return !is_alnum(c); });
    result.file =
        write_new_file(fmt::format("{}{}evcheck-{}-{}.json", folder,
                                   folder.empty() || folder.ends_with('/') ? "" : "/", host, time),
                       saved_text(result));
}

void save_result(const Result& result) {
    write_file_atomically(result.file, saved_text(result));
}

std::vector<Result> read_results(const TextFile& file) {
    const bool has_checks = contains(file.text, "\"checks\"");
    if (contains(file.text, "\"counter-value\"") ||
        find_json_start(file.text) == std::string_view::npos ||
        !(has_checks || contains(file.text, "\"format\""))) {
        return import_perf_stat(file);
    }
    // A workload may print JSON of its own beside perf's output, as `evcheck bench --json` does.
    if (!has_checks) {
        try {
            return import_perf_stat(file);
        } catch (const NoPerfCounts&) {
            return results_from_json(parse_document(file), file.name);
        }
    }
    std::vector<Result> results = results_from_json(parse_document(file), file.name);
    if (results.size() == 1) {
        results.front().file = file.name;
    }
    return results;
}

std::string results_json_text(const std::vector<Result>& results, std::string_view command) {
    return dump_json(results_to_json(results, command));
}

} // namespace evcheck
