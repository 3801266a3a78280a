#include "validator/successors.hpp"

#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/text.hpp"
#include "validator/embedded.hpp"
#include "validator/names.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

namespace evcheck {
namespace {

constexpr std::size_t most_successors = 3;
/// The share of two names' weight that must be in words which they have in common.
constexpr double least_likeness = 0.6;
/// What the same event code and umask add to that.
constexpr double same_code_likeness = 0.15;

using WordSet = std::set<std::string>;

WordSet words_of_key(std::string_view key) {
    const std::string common = common_key(key);
    const auto parts = words(common, "_");
    return {parts.begin(), parts.end()};
}

/// Whether one says HIT where the other says MISS, or gives another number.
bool have_opposite_words(const WordSet& a, const WordSet& b) {
    return std::ranges::any_of(a, [&](const std::string& one) {
        return !b.contains(one) && std::ranges::any_of(b, [&](const std::string& other) {
            return !a.contains(other) && names_contrast(one, other);
        });
    });
}

/// A word weighs the more, the fewer names have it.
class WordWeights {
public:
    explicit WordWeights(std::span<const Event* const> entries)
        : names_(static_cast<double>(entries.size())) {
        for (const Event* entry : entries) {
            for (const std::string& word : words_of_key(entry->key)) {
                ++users_[word];
            }
        }
    }

    double likeness(const WordSet& foreign, const WordSet& own) const {
        double shared = 0;
        double all = 0;
        for (const std::string& word : foreign) {
            // A word that no name here has tells none of them apart.
            all += users_.contains(word) ? weight(word) : 1;
            shared += own.contains(word) ? weight(word) : 0;
        }
        for (const std::string& word : own) {
            all += weight(word);
        }
        return all == 0 ? 0 : 2 * shared / all;
    }

private:
    double weight(const std::string& word) const { return std::log(1 + names_ / users_.at(word)); }

    double names_;
    std::map<std::string, double> users_;
};

/// The patterns of the row that has the key.
std::vector<std::string_view> counterpart_patterns(std::string_view key) {
    for (const DataRow& row : parse_data_rows(validator_data::text("counterparts.txt"))) {
        std::vector<std::string_view> patterns = row.list(1);
        if (std::ranges::any_of(patterns, [&](auto each) { return glob_matches(each, key); })) {
            return patterns;
        }
    }
    return {};
}

} // namespace

std::vector<const Event*> successors_of(const Event& foreign, std::span<const Event* const> here) {
    const std::string key = common_key(foreign.key);
    const WordSet own_words = words_of_key(key);
    const WordWeights weights(here);
    const std::vector<std::string_view> patterns = counterpart_patterns(foreign.key);
    // By whether it is a counterpart, then by likeness.
    std::multimap<std::pair<bool, double>, const Event*, std::greater<>> ranked;
    for (const Event* entry : here) {
        if (common_key(entry->key) == key) {
            return {entry};
        }
        const bool is_counterpart = std::ranges::any_of(
            patterns, [&](auto pattern) { return glob_matches(pattern, entry->key); });
        const bool has_code = entry->raw.config == foreign.raw.config && foreign.raw.config1 == 0;
        const WordSet its_words = words_of_key(entry->key);
        const double likeness =
            weights.likeness(own_words, its_words) + (has_code ? same_code_likeness : 0);
        const bool is_alike = likeness >= least_likeness && entry->is_core() == foreign.is_core() &&
                              !have_opposite_words(own_words, its_words);
        if ((is_counterpart || is_alike) && !entry->deprecated) {
            ranked.emplace(std::pair(is_counterpart, likeness), entry);
        }
    }
    std::vector<const Event*> best;
    for (const auto& [rank, entry] : ranked) {
        if (best.size() < most_successors && rank.first == ranked.begin()->first.first &&
            std::ranges::count(best, entry->key, &Event::key) == 0) {
            best.push_back(entry);
        }
    }
    return best;
}

} // namespace evcheck
