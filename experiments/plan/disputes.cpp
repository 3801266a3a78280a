#include "experiments/plan/disputes.hpp"

#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/x86/offcore.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/plan/core_events.hpp"
#include "experiments/plan/workloads.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace evcheck {
namespace {

/// No verdict rests on the counts, so they need no confidence interval.
constexpr unsigned showing_repeats = 1;
constexpr unsigned deciding_repeats = 3;

/// One event of one kind of PMU.
struct Dispute {
    std::string name;
    std::string_view key;
    std::vector<Candidate> encodings;
};

std::vector<Dispute> disputes_among(const Planner& planner,
                                    const std::set<std::string_view>& names) {
    std::map<std::pair<std::string_view, std::string_view>, Dispute> by_pmu_and_key;
    for (const Table* table : planner.database.tables_for(planner.machine.cpu)) {
        for (const Event& entry : table->events) {
            if (entry.encodable) {
                Dispute& dispute = by_pmu_and_key[{entry.pmu, entry.key}];
                dispute.key = entry.key;
                dispute.name = names.contains(entry.name) ? entry.name : dispute.name;
                const RawConfig raw = comparable(entry.raw, planner.machine.cpu, entry.pmu);
                add_candidate(dispute.encodings,
                              {{entry.pmu, std::nullopt, raw}, {claim_of(entry)}});
            }
        }
    }
    std::vector<Dispute> disputes;
    for (auto& [key, dispute] : by_pmu_and_key) {
        if (!dispute.name.empty() && dispute.encodings.size() > 1) {
            disputes.push_back(std::move(dispute));
        }
    }
    return disputes;
}

bool has_claim_of(const Dispute& dispute, const std::vector<NamedEncoding>& named) {
    return std::ranges::any_of(named, [&](const NamedEncoding& encoding) {
        return std::ranges::any_of(dispute.encodings, [&](const Candidate& own) {
            return std::ranges::find_first_of(own.claims, encoding.candidate.claims) !=
                   own.claims.end();
        });
    });
}

/// Plans each known count that decides a dispute, and takes those disputes off the list.
void plan_decidable(Planner& planner, std::vector<Dispute>& disputes) {
    for (const Pmu& pmu : planner.machine.pmus) {
        const std::optional<JobSetup> place = place_for(planner, pmu);
        for (const KnownCount& known : place ? known_counts() : std::span<const KnownCount>()) {
            const std::vector<NamedEncoding> named = encodings_named_for(planner, known, pmu);
            if (std::erase_if(disputes, [&](const Dispute& dispute) {
                    return has_claim_of(dispute, named);
                }) == 0) {
                continue;
            }
            for (const NamedEncoding& encoding : named) {
                plan_known_count(planner, known, encoding, *place, pmu);
            }
        }
    }
}

/// An uncore box sees only what leaves the core.
std::vector<KnownCount> workloads_for(bool is_core) {
    std::vector<KnownCount> workloads;
    for (const KnownCount& known : distinct_workloads()) {
        if (info_of(known.kernel).family == KernelFamily::stream || is_core) {
            workloads.push_back(known);
        }
    }
    return workloads;
}

bool counts_all_dram_reads(const Dispute& dispute) {
    return std::ranges::any_of(hardware::all_facts("traffic_events.txt"), [&](const DataRow& row) {
        return name_key(row.text("name")) == dispute.key && row.text("direction") == "read" &&
               row.number("parts") == 1;
    });
}

void plan_side_by_side(Planner& planner, const Dispute& dispute) {
    const std::string& kind = dispute.encodings.front().selection.pmu;
    const std::vector<const Pmu*> boxes = planner.boxes(kind);
    const bool is_core = is_core_pmu(kind);
    const std::optional<JobSetup> place =
        is_core && !boxes.empty() ? place_for(planner, *boxes.front()) : planner.default_place();
    if (boxes.empty() || !place) {
        planner.skip(Experiment::disputed,
                     boxes.empty() ? planner.lacks(kind) : std::string(no_place_to_run), {}, {},
                     dispute.name);
        return;
    }
    for (const Candidate& encoding : dispute.encodings) {
        for (const KnownCount& workload : workloads_for(is_core)) {
            PlannedTrial& planned =
                add_known_count(planner, Experiment::disputed, workload, *place);
            if (planned.repeats == 0) {
                continue;
            }
            const bool decides = workload.kernel == Kernel::load && counts_all_dram_reads(dispute);
            planned.repeats =
                planner.options.repeats.value_or(decides ? deciding_repeats : showing_repeats);
            planned.trial.likely =
                decides ? std::optional(planned.trial.expected->high) : std::nullopt;
            planned.trial.disputed_entry = dispute.name;
            count_anywhere(planner, planned, encoding, *boxes.front());
            // Only the socket of the work is shown.
            std::erase_if(planned.counters,
                          [](const PlannedCounter& counter) { return counter.is_dispensable; });
        }
    }
}

} // namespace

std::vector<Experiment> plan_disputes(Planner& planner, const std::vector<std::string>& names) {
    std::vector<Dispute> disputes = disputes_among(planner, {names.begin(), names.end()});
    const bool concerns_dram = std::ranges::any_of(names, [](const std::string& name) {
        return hardware::dram_in_name(name_key(name)) != DramRole::none;
    });
    planner.plan.notes.push_back(
        disputes.empty() && !concerns_dram
            ? "There is nothing to measure: lint finds no event that the loaded tables encode "
              "differently."
            : fmt::format("The tables disagree on the encoding of {}{}.",
                          counted(disputes.size(), "event"),
                          concerns_dram ? ", and on the offcore bits of DRAM" : ""));
    if (std::ranges::count(planner.options.experiments, Experiment::core_events) == 0) {
        plan_decidable(planner, disputes);
    }
    const auto first = std::ssize(planner.plan.trials);
    for (const Dispute& dispute : disputes) {
        plan_side_by_side(planner, dispute);
    }
    // Trials of one job share its arrays.
    std::ranges::stable_sort(planner.plan.trials.begin() + first, planner.plan.trials.end(), {},
                             [](const PlannedTrial& planned) {
                                 const JobSetup& job = planned.job;
                                 return std::tuple(job.cpu, job.bytes, job.kernel);
                             });
    return concerns_dram ? std::vector{Experiment::offcore_uncore, Experiment::bit_sweep}
                         : std::vector<Experiment>();
}

} // namespace evcheck
