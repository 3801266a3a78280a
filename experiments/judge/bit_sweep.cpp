#include "experiments/judge/bit_sweep.hpp"

#include "eventdb/support/text.hpp"
#include "experiments/judge/comparison.hpp"
#include "experiments/offcore_caveats.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace evcheck {
namespace {

/// A bit that counts this share of the kernel's reads responds to them. In the Westmere-EX
/// recordings, the bits that do not stay near 0.1%.
constexpr double responding_share = 0.25;

/// Every bit's count under one placement.
struct Placement {
    std::string_view name;
    std::vector<const TrialCounts*> trials;
    std::map<std::uint64_t, double> counts; // by the bit's mask
    std::uint64_t unmeasured = 0;
    std::string obstacle; // for the first unmeasured bit
    Range expected;
    std::uint64_t responding = 0;
    std::uint64_t prefetched = 0; // bits of L3 hits that responded, and are not among the above

    /// Bits may overlap in what they count, so the sum is capped.
    double count_of(std::uint64_t bits) const {
        double sum = 0;
        for (const auto& [bit, count] : counts) {
            sum += (bit & bits) != 0 ? count : 0;
        }
        return std::min(sum, expected.high);
    }
};

void tally(Placement& placement, std::uint64_t l3_hits) {
    for (const TrialCounts* counts : placement.trials) {
        const Trial& trial = counts->trial();
        placement.expected = trial.expected.value_or(Range{});
        for (const Subject& subject : trial.subjects) {
            const std::uint64_t bit = subject.raw.config1 & trial.swept_bits;
            const Series series = counts->series(subject);
            const std::string obstacle =
                first_of({counts->obstacle(subject), counts->doubt(), series.doubt});
            if (!obstacle.empty()) {
                placement.obstacle = placement.unmeasured == 0 ? obstacle : placement.obstacle;
                placement.unmeasured |= bit;
                continue;
            }
            placement.counts[bit] = series.mean();
            if (std::ranges::min(series.values) > responding_share * placement.expected.low) {
                ((bit & l3_hits) != 0 ? placement.prefetched : placement.responding) |= bit;
            }
        }
    }
}

bool ran(const Placement& placement) {
    return std::ranges::any_of(placement.trials,
                               [](const TrialCounts* counts) { return !counts->runs().empty(); });
}

Check judge_claim(const Subject& subject, const Placement& own, const Placement& opposite) {
    const TrialCounts& first = *own.trials.front();
    const std::uint64_t bits = subject.raw.config1 & first.trial().swept_bits;
    Check check = first.new_check(subject);
    const auto conclude = [&](Verdict verdict, const std::string& why) {
        check.verdict = verdict;
        check.reason = why;
        if (verdict == Verdict::fail) {
            check.verdict = check.experimental ? Verdict::inconclusive : verdict;
            check.reason += check.experimental
                                ? "; this is no failure, because the check is experimental"
                                : "; this refutes " + describe(check.claims);
        }
        return check;
    };
    if (own.counts.empty() || (bits & own.unmeasured) != 0) {
        return conclude(ran(own) ? Verdict::inconclusive : Verdict::skipped, own.obstacle);
    }
    if (own.responding == 0) {
        return conclude(Verdict::inconclusive,
                        own.prefetched == 0
                            ? fmt::format("no bit responded to reads of {} memory", own.name)
                            : fmt::format("most reads of {} memory hit the L3 ({}), into which "
                                          "their lines were prefetched; turn the L3 prefetcher off",
                                          own.name, bit_list(own.prefetched)));
    }

    check.against = Party::core;
    check.expected = own.expected;
    check.reference = own.count_of(own.responding);
    check.measured = std::min(own.count_of(bits), *check.reference);
    check.ratio = *check.measured / *check.reference;
    const std::string found =
        fmt::format("the entry puts {} DRAM on {}, and that memory responds on {}", own.name,
                    bit_list(bits), bit_list(own.responding));
    if ((bits & own.responding) == 0) {
        return conclude(Verdict::fail, found);
    }
    if (const std::uint64_t wrong = bits & opposite.responding; wrong != 0) {
        // A bit that responds to both says more about the placement than about the table.
        return conclude(
            (wrong & ~own.responding) != 0 ? Verdict::fail : Verdict::inconclusive,
            fmt::format("{}; but {} DRAM responds on {}", found, opposite.name, bit_list(wrong)));
    }
    if (*check.ratio < 1 - first.trial().tolerance) {
        return conclude(Verdict::inconclusive,
                        found + "; the entry covers only a part, unless the bits overlap");
    }
    return conclude(Verdict::pass, found);
}

} // namespace

void judge_bit_sweep(const std::vector<const TrialCounts*>& trials, Result& result) {
    Placement local{"local"};
    Placement remote{"remote"};
    for (const TrialCounts* counts : trials) {
        const Trial& trial = counts->trial();
        (trial.socket == trial.home_socket ? local : remote).trials.push_back(counts);
    }
    const std::uint64_t l3_hits = l3_hit_bits(result.identity.cpu.value_or(CpuId{}));
    tally(local, l3_hits);
    tally(remote, l3_hits);

    std::vector<std::string> findings;
    for (const auto& [own, opposite] : {std::pair{&local, &remote}, std::pair{&remote, &local}}) {
        for (const TrialCounts* counts : own->trials) {
            for (const Subject& claim : counts->trial().bit_claims) {
                result.checks.push_back(judge_claim(claim, *own, *opposite));
            }
        }
        if (!own->counts.empty() && (own->responding != 0 || own->prefetched == 0)) {
            findings.push_back(
                fmt::format("{} DRAM on {}{}", own->name, bit_list(own->responding),
                            own->unmeasured == 0
                                ? ""
                                : fmt::format(" (not measured: {})", bit_list(own->unmeasured))));
        }
    }
    if (!findings.empty()) {
        result.notes.push_back(fmt::format("The bit sweep found {}.", join(findings, " and ")));
    }
}

} // namespace evcheck
