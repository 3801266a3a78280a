// The aliases under each PMU's events/ folder.
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/loaders/formats.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/terms.hpp"

#include <fmt/core.h>

#include <utility>

namespace evcheck::loaders {
namespace {

void add_alias(TableBuilder& builder, const Pmu& pmu, const PmuAlias& alias) {
    if (contains(alias.terms, "?")) {
        builder.report(ProblemKind::unsupported, 0, alias.name, "it needs a value from the user");
        return;
    }
    try {
        Event event{.name = alias.name,
                    .pmu = std::string(hardware::table_pmu(builder.cpu(), pmu.name)),
                    .description = "The kernel's name for " + alias.terms,
                    .raw = config_of_terms(alias.terms, pmu)};
        if (!alias.unit.empty()) {
            event.description += fmt::format("; times {} gives {}", alias.scale, alias.unit);
        }
        event.encoding = unpack(event.raw, pmu);
        builder.add(std::move(event));
    } catch (const UsageError& error) {
        builder.report(ProblemKind::malformed, 0, alias.name, error.what());
    }
}

} // namespace

Tables load_sysfs_aliases(const LoadContext& context) {
    const LoadRequest& request = context.request;
    Tables tables;
    if (!request.sysfs || request.cpus.empty() || !request.wants(Source::sysfs)) {
        return tables;
    }
    std::string_view previous_kind;
    for (const Pmu& pmu : context.database.machine_pmus(request.cpus.front())) {
        const bool is_core = is_core_pmu(pmu.name);
        const bool counts_events =
            is_core || pmu.name.starts_with("uncore") || pmu.name.starts_with("amd_");
        if (std::exchange(previous_kind, pmu.kind()) == pmu.kind() || !counts_events ||
            pmu.aliases.empty()) {
            continue;
        }
        TableBuilder builder(context, {.source = Source::sysfs,
                                       .name = std::string(pmu.kind()),
                                       .path = fmt::format("{}/bus/event_source/devices/{}/events",
                                                           *request.sysfs, pmu.name),
                                       .cpus = request.cpus,
                                       .core_pmu = is_core ? pmu.name : "cpu"});
        for (const PmuAlias& alias : pmu.aliases) {
            add_alias(builder, pmu, alias);
        }
        tables.push_back(builder.finish());
    }
    return tables;
}

} // namespace evcheck::loaders
