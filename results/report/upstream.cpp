#include "results/report/upstream.hpp"

#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <span>

namespace evcheck {

const Upstream* find_upstream(Source source) {
    const std::optional<Upstream>& upstream = source_info(source).upstream;
    return upstream ? &*upstream : nullptr;
}

std::string witness_name(std::string_view source) {
    const std::optional<Source> known = parse_source(source);
    const Upstream* upstream = known ? find_upstream(*known) : nullptr;
    if (upstream != nullptr) {
        return std::string(upstream->name);
    }
    return source == "kernel" ? "Linux" : std::string(source);
}

std::string upstream_path(const Evidence& evidence) {
    const std::optional<Source> source = parse_source(evidence.source);
    if (!evidence.location ||
        (source && source_info(*source).is_built_in && evidence.location->line == 0)) {
        return "";
    }
    const std::vector<std::string_view> parts = words(evidence.location->file, "/");
    const auto from_end = [&](std::size_t back) {
        return back < parts.size() ? parts[parts.size() - 1 - back] : "";
    };
    const std::string_view file = from_end(0);
    // A folder is kept only where the project's own layout shows it to be theirs.
    const bool in_model_folder = (from_end(1) == "events" || from_end(1) == "metrics") &&
                                 !from_end(2).empty() && from_end(2) == to_upper(from_end(2));
    if (source == Source::intel && in_model_folder) {
        return fmt::format("{}/{}/{}", from_end(2), from_end(1), file);
    }
    if (source == Source::arm && from_end(1) == "pmu") {
        return fmt::format("pmu/{}", file);
    }
    for (std::size_t back = 1; source == Source::perf && back <= 3; ++back) {
        if (from_end(back) == "arm64" || from_end(back) == "powerpc") {
            const auto own = std::span(parts).last(back + 1);
            return "tools/perf/pmu-events/arch/" + join({own.begin(), own.end()}, "/");
        }
    }
    if (source == Source::perf && contains(evidence.table, "/")) {
        return fmt::format("tools/perf/pmu-events/arch/x86/{}/{}", from_end(1), file);
    }
    if (source == Source::likwid && file.starts_with("perfmon_")) {
        return fmt::format("src/includes/{}", file);
    }
    if (source == Source::libpfm) {
        return fmt::format("lib/events/{}", file);
    }
    if (source == Source::likwid && contains(evidence.table, "/")) {
        return fmt::format("groups/{}", evidence.table);
    }
    return source == Source::papi && file == "papi_events.csv" ? "src/papi_events.csv"
                                                               : std::string(file);
}

} // namespace evcheck
