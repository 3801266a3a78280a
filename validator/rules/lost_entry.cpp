// An entry is written, but the table's own tool does not have it.
#include "eventdb/loaders/as_built.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

std::string state_of(const BuildDifference& difference, std::string_view tool) {
    switch (difference.effect) {
    case BuildEffect::lost:
        return fmt::format("does not exist in {}", tool);
    case BuildEffect::unusable:
        return fmt::format("cannot be measured {}with {}",
                           difference.counter.empty() ? "" : "on " + difference.counter + ' ',
                           tool);
    case BuildEffect::unintended:
        return fmt::format("exists in {} by accident", tool);
    default:
        return "is defined twice";
    }
}

void report_lost(const Table& table, const BuildDifference& difference, std::string_view pmu,
                 Observations& out) {
    const Severity severity = difference.effect == BuildEffect::shadowed   ? Severity::error
                              : difference.effect == BuildEffect::repeated ? Severity::note
                                                                           : Severity::warning;
    const std::string headline =
        fmt::format("{} {}", difference.entry, state_of(difference, title_of(table.source)));
    Observation& observation = out.add(table, difference.line, difference.entry, severity,
                                       fmt::format("{}: {}.", headline, difference.cause));
    observation.aspect = Aspect::syntax;
    observation.headline = headline;
    observation.fix = difference.fix;
    observation.identity = difference.kind;
    observation.cause =
        fmt::format("{} {} {}", difference.kind, pmu, table.path.substr(table.path.rfind('/') + 1));
}

} // namespace

void check_lost_entry(const Catalog& catalog, Observations& out) {
    for (const auto& table : catalog.database().tables()) {
        std::map<unsigned, std::string_view> pmus; // by line
        for (const Event& event :
             differences_of(*table).empty() ? std::span<const Event>() : table->events) {
            pmus[event.line] = event.pmu;
        }
        for (const BuildDifference& difference : differences_of(*table)) {
            if (difference.effect != BuildEffect::altered &&
                difference.effect != BuildEffect::unprogrammed) {
                report_lost(*table, difference, pmus[difference.line], out);
            }
        }
    }
}

} // namespace evcheck
