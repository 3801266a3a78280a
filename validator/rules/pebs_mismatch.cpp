// Tables for one CPU differ on whether an event can be sampled precisely.
#include "validator/rule.hpp"

namespace evcheck {
namespace {

bool is_precise(const Entry* entry) {
    return entry->event->pebs >= Pebs::yes;
}

} // namespace

void check_pebs_mismatch(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        if (!is_core_pmu(platform.pmu) || platform.cpu().vendor != Vendor::intel) {
            continue;
        }
        // Linux, arch/x86/events/intel/ds.c: these cores take a PEBS record for any event.
        const bool all_can_be_sampled =
            applies_to("icelake.. goldmontplus..", platform.cpu(), platform.pmu);
        for (const auto& [reference, copy] : platform.pairs) {
            if (reference->event->pebs == Pebs::unknown || copy->event->pebs == Pebs::unknown ||
                reference->code != copy->code || is_precise(reference) == is_precise(copy) ||
                copy->is_inherited) {
                continue;
            }
            // Intel lists the precise form of some events under a second name.
            if (is_precise(copy) &&
                (all_can_be_sampled ||
                 std::ranges::any_of(reference->book->with_code(reference->code), is_precise))) {
                continue;
            }
            const auto word = [](const Entry* entry) {
                return is_precise(entry) ? "precise" : "not precise";
            };
            Observation& observation =
                out.add(*copy, Severity::warning,
                        fmt::format("{} is {} in {}, but {} in {}.", copy->event->name, word(copy),
                                    title_of(copy->book->source), word(reference),
                                    title_of(reference->book->source)),
                        Aspect::precision);
            observation.cpus = platform.cpus;
            observation.cause = observation.found = word(copy);
            observation.expected = word(reference);
            observation.fix = fmt::format("Mark {} as {}.", copy->event->name, word(reference));
            observation.witnesses.push_back(evidence_from(
                *reference->event, fmt::format("{} in {} is {}.", reference->event->name,
                                               reference->event->table->name, word(reference))));
        }
    }
}

} // namespace evcheck
