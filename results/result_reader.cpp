#include "results/json_mapping.hpp"
#include "results/result_json.hpp"

namespace evcheck {
namespace {

void check_consistency(const Result& result, const std::string& file) {
    const auto require = [&file](bool holds, std::string_view list, std::size_t index,
                                 std::string_view fault) {
        if (!holds) {
            throw FileError({file}, fmt::format("{}[{}] {}", list, index, fault));
        }
    };
    for (std::size_t index = 0; index < result.runs.size(); ++index) {
        require(result.runs[index].trial < result.trials.size(), "runs", index,
                "names a trial that the file lacks");
    }
    for (std::size_t index = 0; index < result.counts.size(); ++index) {
        const std::optional<std::size_t>& run = result.counts[index].run;
        require(!run || *run < result.runs.size(), "counts", index,
                "names a run that the file lacks");
    }
    for (std::size_t index = 0; index < result.trials.size(); ++index) {
        const Trial& trial = result.trials[index];
        require(trial.controllers || !trial.home_agents, "trials", index,
                "has home agents and no controllers");
    }
}

Result result_from(const Json& document, const std::string& file) {
    Result result;
    result_fields::Reader(document, file).read(result);
    check_consistency(result, file);
    if (result.file.empty()) {
        result.file = file;
    }
    return result;
}

} // namespace

bool holds_results(const Json& document) {
    return document.is_object() && document.contains("checks") && document.contains("counts");
}

std::vector<Result> results_from_json(const Json& document, const std::string& file) {
    if (!holds_results(document)) {
        throw FileError({file}, "not a result of 'evcheck run' or 'evcheck judge': it has no "
                                "\"checks\" and \"counts\"");
    }
    const auto parts = document.find("results");
    if (parts == document.end() || !parts->is_array()) {
        return {result_from(document, file)};
    }
    std::vector<Result> results;
    results.reserve(parts->size());
    for (const Json& part : *parts) {
        results.push_back(result_from(part, file));
    }
    return results;
}

} // namespace evcheck
