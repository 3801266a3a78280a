#include "results/report/standing_checks.hpp"

#include <algorithm>
#include <map>
#include <tuple>

namespace evcheck {
namespace {

enum class Weight { unmeasured, undecided, decided };

Weight weight_of(const Check& check) {
    if (check.verdict == Verdict::skipped) {
        return Weight::unmeasured;
    }
    return check.verdict == Verdict::inconclusive ? Weight::undecided : Weight::decided;
}

/// What a check asks, whichever encoding it tries.
auto question_of(const Check& check) {
    return std::tuple(std::string_view(check.quantity), check.socket, check.node);
}

using Answers = std::vector<const Check*>;
using AnswersByQuestion = std::map<decltype(question_of(Check{})), Answers>;

bool tries_the_same(const Check& a, const Check& b) {
    return a.event == b.event && (a.against == b.against || !a.against || !b.against);
}

/// By the same event, or, after a table was corrected, by what the same tables now give.
bool is_replaced(const Check& old, const Answers& answers) {
    const auto weighs_enough = [&](const Check* now) { return weight_of(*now) >= weight_of(old); };
    Answers twins;
    std::ranges::copy_if(answers, std::back_inserter(twins),
                         [&](const Check* now) { return tries_the_same(*now, old); });
    if (!twins.empty()) {
        return std::ranges::all_of(twins, weighs_enough);
    }
    const auto is_tested_again = [&](const std::string& source) {
        return std::ranges::any_of(answers, [&](const Check* now) {
            return weighs_enough(now) && std::ranges::count(now->sources(), source) != 0;
        });
    };
    return std::ranges::any_of(answers, weighs_enough) &&
           std::ranges::all_of(old.sources(), is_tested_again);
}

} // namespace

std::vector<StandingCheck> still_standing(const std::vector<StandingCheck>& earlier,
                                          const std::vector<StandingCheck>& later) {
    const auto was_measured = [](const StandingCheck& item) {
        return weight_of(*item.check) != Weight::unmeasured;
    };
    if (std::ranges::none_of(later, was_measured)) {
        return std::ranges::any_of(earlier, was_measured) ? earlier : later;
    }
    AnswersByQuestion answers;
    for (const StandingCheck& item : later) {
        answers[question_of(*item.check)].push_back(item.check);
    }
    // An undecided check that a measuring run no longer makes has nothing to tell.
    std::vector<StandingCheck> standing;
    AnswersByQuestion kept;
    for (const StandingCheck& item : earlier) {
        const Answers& now = answers[question_of(*item.check)];
        const bool matters =
            weight_of(*item.check) == Weight::decided || (was_measured(item) && !now.empty());
        if (matters && !is_replaced(*item.check, now)) {
            standing.push_back(item);
            kept[question_of(*item.check)].push_back(item.check);
        }
    }
    std::ranges::copy_if(later, std::back_inserter(standing), [&](const StandingCheck& item) {
        return std::ranges::none_of(kept[question_of(*item.check)], [&](const Check* old) {
            return tries_the_same(*old, *item.check) && weight_of(*old) > weight_of(*item.check);
        });
    });
    return standing;
}

} // namespace evcheck
