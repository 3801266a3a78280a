#include "experiments/judge/comparison.hpp"

#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

namespace evcheck {
namespace {

/// Student's t for a two-sided 95% interval, rounded up between the tabled degrees of freedom.
double t_factor(std::size_t degrees) {
    constexpr std::array table{12.706, 4.303, 3.182, 2.776, 2.571,
                               2.447,  2.365, 2.306, 2.262, 2.228};
    constexpr double from_20 = 2.086;
    return degrees >= 20 ? from_20 : table.at(std::min(degrees, table.size()) - 1);
}

/// How far mean(measured) - slope * mean(reference) may be off.
double scatter(const TrafficComparison& comparison, const Sample& mean, double slope) {
    const std::size_t count = comparison.samples.size();
    if (count < 2) {
        return 0;
    }
    double squares = 0;
    for (const Sample& sample : comparison.samples) {
        squares += std::pow(
            sample.measured - mean.measured - slope * (sample.reference - mean.reference), 2);
    }
    return t_factor(count - 1) * std::sqrt(squares / static_cast<double>(count * (count - 1)));
}

std::string_view name_of(Party party) {
    switch (party) {
    case Party::core:
        return "the core's count";
    case Party::controllers:
        return "the memory controllers";
    case Party::home_agents:
        return "the home agents";
    case Party::workload:
        break;
    }
    return "the workload";
}

std::string figures(const Check& check) {
    const std::string counted =
        fmt::format("counted {} {}", grouped(*check.measured), check.quantity);
    if (check.against == Party::workload) {
        return fmt::format(
            "{}, where the workload causes {}", counted,
            describe(check.expected.value_or(Range{*check.reference, *check.reference})));
    }
    return fmt::format(
        "{}, and {} counted {}{}", counted, name_of(*check.against), grouped(*check.reference),
        check.expected ? "; the workload must read " + describe(*check.expected) : "");
}

bool fits(double value, const Range& range, double tolerance) {
    return value >= range.low * (1 - tolerance) && value <= range.high * (1 + tolerance);
}

struct OddOneOut {
    Party party = Party::core;
    std::string_view third_figure; // which agrees with the other count
};

/// Of a core count and an uncore count that disagree, the one that a third figure contradicts.
std::optional<OddOneOut> odd_one_out(const Check& check, const TrafficComparison& comparison) {
    std::vector<std::pair<Range, std::string_view>> witnesses;
    if (check.expected) {
        witnesses.emplace_back(*check.expected, "the workload's size");
    }
    if (const std::optional<double> second = comparison.second_reference) {
        witnesses.emplace_back(
            Range{*second, *second},
            name_of(check.against == Party::controllers ? Party::home_agents : Party::controllers));
    }
    if (const std::optional<double> likely = comparison.likely) {
        witnesses.emplace_back(Range{*likely, *likely}, "the workload's size");
    }
    for (const auto& [witness, name] : witnesses) {
        const bool core_fits = fits(*check.measured, witness, *check.tolerance);
        if (core_fits != fits(*check.reference, witness, *check.tolerance)) {
            return OddOneOut{core_fits ? *check.against : Party::core, name};
        }
    }
    return std::nullopt;
}

void conclude(Check& check, Verdict verdict, std::string_view why) {
    check.verdict = verdict;
    check.reason = why.empty() ? figures(check) : fmt::format("{}; {}", figures(check), why);
}

void conclude_agreement(Check& check) {
    if (check.against != Party::workload && check.expected &&
        !fits(*check.reference, *check.expected, *check.tolerance) &&
        !fits(*check.measured, *check.expected, *check.tolerance)) {
        check.odd_one_out = Party::workload;
        conclude(check, Verdict::inconclusive,
                 "the counters agree, but the workload cannot have read that much or that little");
        return;
    }
    conclude(check, Verdict::pass, "");
}

void conclude_disagreement(Check& check, const TrafficComparison& comparison) {
    const std::string& excuse =
        *check.measured < *check.reference ? comparison.may_be_low : comparison.may_be_high;
    if (!excuse.empty()) {
        conclude(check, Verdict::inconclusive, excuse);
        return;
    }
    std::vector<std::string> findings;
    if (check.against != Party::workload) {
        if (const std::optional<OddOneOut> odd = odd_one_out(check, comparison)) {
            check.odd_one_out = odd->party;
            findings.push_back(fmt::format("judging by {}, {} {} wrong", odd->third_figure,
                                           name_of(odd->party),
                                           odd->party == Party::core ? "is" : "are"));
        } else if (check.expected) {
            findings.emplace_back("the workload's size does not tell which of the two is wrong");
        }
    }
    // The claims are about the core event. A box that counts too few would make it look too high.
    const bool may_be_uncore =
        check.against != Party::workload && check.expected && *check.measured > *check.reference;
    if (check.odd_one_out ? check.odd_one_out != Party::core : may_be_uncore) {
        check.claims.clear();
    }
    if (check.experimental) {
        findings.emplace_back("this is no failure, because the check is experimental");
    } else if (!check.claims.empty()) {
        findings.push_back("this refutes " + describe(check.claims));
    }
    conclude(check, check.experimental ? Verdict::inconclusive : Verdict::fail,
             join(findings, "; "));
}

} // namespace

Sample TrafficComparison::mean() const {
    Sample sum;
    for (const Sample& sample : samples) {
        sum.measured += sample.measured;
        sum.reference += sample.reference;
    }
    const auto count = static_cast<double>(samples.size());
    return {sum.measured / count, sum.reference / count};
}

void decide(Check& check, const TrafficComparison& comparison) {
    const Sample mean = comparison.mean();
    const double tolerance = *check.tolerance;
    // Subtracting the idle rate can leave less than nothing.
    check.measured = std::max(mean.measured, 0.0);
    check.reference = std::max(mean.reference, 0.0);
    // Near a reference of zero the ratio explodes, while the doubt about the gap does not.
    double slope = 1 + tolerance;
    if (mean.reference > 0) {
        check.ratio = *check.measured / mean.reference;
        slope = std::clamp(*check.ratio, 0.0, slope);
    }
    const double margin = scatter(comparison, mean, slope) + slope * comparison.slack;
    if (mean.reference > 0) {
        check.uncertainty = margin / mean.reference;
    }

    const double gap = std::abs(mean.measured - *check.reference);
    const double allowed = tolerance * *check.reference;
    if (!comparison.doubt.empty()) {
        conclude(check, Verdict::inconclusive, comparison.doubt);
    } else if (mean.measured <= 0 && mean.reference <= 0) {
        conclude(check, Verdict::inconclusive, "two counts of zero show nothing");
    } else if (gap + margin <= allowed) {
        conclude_agreement(check);
    } else if (gap - margin > allowed) {
        conclude_disagreement(check, comparison);
    } else {
        conclude(check, Verdict::inconclusive,
                 "with this much noise the ratio may lie inside the tolerance or outside it; "
                 "repeat on a quiet machine");
    }
}

std::string grouped(double count) {
    std::string digits = fmt::format("{:.0f}", std::max(count, 0.0));
    for (std::size_t end = digits.size(); end > 3; end -= 3) {
        digits.insert(end - 3, ",");
    }
    return digits;
}

std::string describe(const Range& range) {
    return range.low == range.high
               ? grouped(range.low)
               : fmt::format("{} to {}", grouped(range.low), grouped(range.high));
}

std::string first_of(std::initializer_list<std::string> doubts) {
    const auto* found =
        std::ranges::find_if(doubts, [](const auto& text) { return !text.empty(); });
    return found == doubts.end() ? "" : *found;
}

std::string percent(double share) {
    return share < 10 ? fmt::format("{:.4g}%", std::round(share * 1e4) / 100)
                      : fmt::format("{:.0f}%", share * 100);
}

std::string describe(const std::vector<Claim>& claims) {
    std::vector<std::string> parts;
    for (const Claim& claim : claims) {
        std::string part = claim.table.starts_with("recipe ")
                               ? fmt::format("{}'s {}", claim.source, claim.table)
                               : fmt::format("{}'s {}", claim.source, claim.event);
        if (std::ranges::find(parts, part) == parts.end()) {
            parts.push_back(std::move(part));
        }
    }
    return join(parts, " and ");
}

std::string bit_list(std::uint64_t mask) {
    std::vector<unsigned> bits;
    for (std::uint64_t rest = mask; rest != 0; rest &= rest - 1) {
        bits.push_back(static_cast<unsigned>(std::countr_zero(rest)));
    }
    return bits.empty()
               ? "no bit"
               : fmt::format("bit{} {}", bits.size() > 1 ? "s" : "", format_number_list(bits));
}

std::optional<unsigned> socket_of_scope(std::string_view scope) {
    const std::size_t dash = scope.find('-');
    // "S1-4711" is a thread.
    const bool thread = dash != std::string_view::npos && parse_number(scope.substr(dash + 1));
    const auto socket = scope.starts_with('S') && !thread
                            ? parse_number(scope.substr(0, dash).substr(1))
                            : std::nullopt;
    return socket ? std::optional(static_cast<unsigned>(*socket)) : std::nullopt;
}

} // namespace evcheck
