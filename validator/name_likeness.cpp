#include "validator/name_likeness.hpp"

#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/text.hpp"
#include "validator/embedded.hpp"

#include <algorithm>
#include <cmath>

namespace evcheck {
namespace {

constexpr std::size_t most_telling_words = 24;
constexpr double worth_of_prefix = 0.9;      // INSTR for INSTRUCTIONS
constexpr double worth_of_contraction = 0.7; // RMT for REMOTE
constexpr double worth_of_description = 0.6;

/// Runs of letters and runs of digits, each once.
std::vector<std::string> telling_words(std::string_view text) {
    static const std::vector<DataRow> rows =
        parse_data_rows(validator_data::text("abbreviations.txt"));
    static const auto synonyms = [] {
        std::map<std::string_view, std::string_view> all;
        for (const DataRow& row : rows) {
            all[row.text("word")] = row.text("counts as");
        }
        return all;
    }();
    std::vector<std::string> found;
    for (std::size_t at = 0; at < text.size() && found.size() < most_telling_words;) {
        std::size_t end = at;
        while (end < text.size() && is_alnum(text[end]) &&
               is_digit(text[end]) == is_digit(text[at])) {
            ++end;
        }
        std::string word = to_upper(text.substr(at, end - at));
        if (const auto synonym = synonyms.find(word); synonym != synonyms.end()) {
            word = synonym->second;
        }
        if (!word.empty() && std::ranges::count(found, word) == 0) {
            found.push_back(std::move(word));
        }
        at = std::max(end, at + 1);
    }
    return found;
}

double word_likeness(std::string_view shorter, std::string_view longer) {
    if (shorter.front() != longer.front()) {
        return 0;
    }
    if (shorter.size() > longer.size()) {
        std::swap(shorter, longer);
    }
    if (shorter == longer || shorter.size() == 1 || is_digit(shorter.front())) {
        return shorter == longer ? 1 : 0;
    }
    const bool is_plural = shorter.size() > 3 && shorter.ends_with('S');
    if (longer.starts_with(shorter.substr(0, shorter.size() - (is_plural ? 1 : 0)))) {
        return worth_of_prefix;
    }
    std::size_t matched = 0;
    for (const char c : longer) {
        matched += matched < shorter.size() && shorter[matched] == c ? 1U : 0U;
    }
    return matched == shorter.size() ? worth_of_contraction : 0;
}

double best_likeness(std::string_view word, const std::vector<std::string>& others) {
    double best = 0;
    for (const std::string& other : others) {
        best = std::max(best, word_likeness(word, other));
    }
    return best;
}

} // namespace

EntryWords words_of_entry(const Entry& entry) {
    return {&entry, telling_words(entry.event->name), telling_words(entry.event->description)};
}

void NameGroup::add(const EntryWords& member) {
    members_.push_back(&member);
    for (const std::string& word : member.name) {
        ++uses_[word];
    }
}

double NameGroup::covered(const EntryWords& words, const EntryWords& other) const {
    double shared = 0;
    double all = 0;
    for (const std::string& word : words.name) {
        const auto uses = uses_.find(word);
        const double weight = std::log(static_cast<double>(members_.size() + 1) /
                                       static_cast<double>(uses != uses_.end() ? uses->second : 1));
        const double in_name = best_likeness(word, other.name);
        shared +=
            weight *
            (in_name > 0 ? in_name : worth_of_description * best_likeness(word, other.description));
        all += weight;
    }
    return all > 0 ? shared / all : 0;
}

double likeness(const EntryWords& ours, const NameGroup& our_group, const EntryWords& theirs,
                const NameGroup& their_group) {
    return ((2 * our_group.covered(ours, theirs)) + their_group.covered(theirs, ours)) / 3;
}

} // namespace evcheck
