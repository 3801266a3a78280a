// Tables for one CPU, or for one core design, differ on whether an event can be sampled precisely.
#include "eventdb/hardware/pmu_facts.hpp"
#include "validator/bounded.hpp"
#include "validator/identity.hpp"
#include "validator/relatives.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

bool is_precise(const Entry* entry) {
    return entry->event->pebs >= Pebs::yes;
}

bool differ_in_pebs(const Entry& a, const Entry& b) {
    return a.event->pebs != Pebs::unknown && b.event->pebs != Pebs::unknown &&
           is_precise(&a) != is_precise(&b) && a.code == b.code;
}

Observation& report(const Entry& entry, const Entry& other, Observations& out) {
    const auto word = [](const Entry& each) {
        return describe(Field::precise, is_precise(&each) ? 1 : 0);
    };
    Observation& observation = out.add(
        entry, Severity::warning,
        fmt::format("{} is marked as {} in {}'s {}, but as {} in {}'s {}.", entry.event->name,
                    word(entry), title_of(entry.book->source), entry.event->table->name,
                    word(other), title_of(other.book->source), other.event->table->name),
        Aspect::precision);
    const std::uint64_t flag = is_precise(&entry) ? 1 : 0;
    observation.expect(Field::precise, flag, 1 - flag).identity = observation.cause =
        identity::of_precision(flag != 0);
    observation.witnesses.push_back(
        evidence_from(*other.event, fmt::format("{} in {} is {}.", other.event->name,
                                                other.event->table->name, word(other))));
    return observation;
}

void compare_pebs(const Platform& platform, Observations& out) {
    const bool all_can_be_sampled =
        trait({platform.cpu(), std::string(platform.pmu)}, hardware::Trait::pebs_on_all_events)
            .has_value();
    for (const auto& [reference, copy] : platform.pairs) {
        if (!differ_in_pebs(*reference, *copy) || copy->is_inherited) {
            continue;
        }
        // Intel lists the precise form of some events under a second name.
        if (is_precise(copy) &&
            (all_can_be_sampled ||
             std::ranges::any_of(bounded(reference->book->with_code(reference->code)),
                                 is_precise))) {
            continue;
        }
        Observation& observation = report(*copy, *reference, out);
        observation.cpus = platform.cpus;
        // A copy may mark more than the vendor, as long as Linux samples the event precisely.
        if (is_precise(copy) &&
            hardware::precise_counters({platform.cpu(), std::string(platform.pmu)},
                                       copy->event->raw.config)
                    .value_or(0) != 0) {
            observation.severity = Severity::note;
        }
        observation.fix = fmt::format("Mark {} as {}.", copy->event->name, observation.expected);
    }
}

void check_peers(const Catalog& catalog, const Entry& entry, Observations& out) {
    const Entry* differing = nullptr;
    for (const Entry* other : catalog.namesakes(entry)) {
        if (other->book->design == entry.book->design &&
            other->book->source == entry.book->source && are_related(*entry.book, *other->book)) {
            if (!differ_in_pebs(entry, *other)) {
                return;
            }
            differing = other;
        }
    }
    if (differing != nullptr) {
        report(entry, *differing, out).fix =
            "The two models have the same core design; check which file is right.";
    }
}

} // namespace

void check_pebs_mismatch(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        if (is_core_pmu(platform.pmu) && platform.cpu().vendor == Vendor::intel) {
            compare_pebs(platform, out);
        }
    }
    for (const Book& book : catalog.books()) {
        if (book.is_core && book.info().authority == Authority::vendor) {
            for (const Entry& entry : book.entries) {
                check_peers(catalog, entry, out);
            }
        }
    }
}

} // namespace evcheck
