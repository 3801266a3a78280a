// On AMD each source names the events in its own way. An entry is matched by its words and by the
// event that it belongs to, and else by its name in its source's other generations.
#include "validator/name_likeness.hpp"
#include "validator/rule.hpp"
#include "validator/rule_thresholds.hpp"

#include <bit>
#include <set>

namespace evcheck {
namespace {

constexpr double share_of(const Threshold& percent) {
    return static_cast<double>(percent.value) / 100;
}

constexpr double sure_likeness = share_of(threshold::sure_likeness);
constexpr double least_likeness = share_of(threshold::least_likeness);
constexpr double likeness_lead = share_of(threshold::likeness_lead);

/// What tells the entries of one event apart. A memory controller has no umask, but other fields.
std::uint64_t selection_of(const Code& code) {
    return code[Field::umask] != 0 ? code[Field::umask] : code.others;
}

bool select_alike(const Code& a, const Code& b) {
    return a[Field::event] == b[Field::event] && selection_of(a) == selection_of(b);
}

/// One book's entries by their words.
struct Glossary {
    /// Finding the words is slow, and of no use without another source to match them with.
    Glossary(const Book& of, bool has_witness) : book(&of) {
        for (const Entries& family : of.families) {
            const auto usual = majority_of(family, Field::event);
            for (const Entry* entry : family) {
                const std::uint64_t own = entry->code[Field::event];
                if (!entry->is_programmable || !entry->event->encodable) {
                    continue;
                }
                if (!has_witness) {
                    entries.push_back({.entry = entry});
                    continue;
                }
                const bool strays = usual && usual->count > 1 && own != usual->value &&
                                    std::ranges::count(family, own, [](const Entry* each) {
                                        return each->code[Field::event];
                                    }) == 1;
                const EntryWords& added = entries.emplace_back(words_of_entry(*entry));
                homes[entry] = strays ? usual->value : own;
                all.add(added);
                by_event[homes[entry]].add(added);
            }
        }
    }

    const NameGroup& siblings_of(const EntryWords& words) const {
        return by_event.at(homes.at(words.entry));
    }

    const Book* book;
    std::deque<EntryWords> entries;
    NameGroup all;
    std::map<const Entry*, std::uint64_t> homes; // the event code of each entry's family
    std::map<std::uint64_t, NameGroup> by_event;
};

bool has_selection(const Glossary* glossary, const Code& code) {
    return std::ranges::any_of(glossary->book->with_event(code[Field::event]),
                               [&](const Entry* each) { return select_alike(each->code, code); });
}

/// The entry that another table has for the same thing.
struct Counterpart {
    const Entry* entry = nullptr;
    double likeness = 0;
};

/// The likest of `candidates`, and by how much it beats those for which `is_rival` holds.
std::pair<const EntryWords*, std::pair<double, double>>
likest(const EntryWords& words, const NameGroup& group, const NameGroup& candidates,
       bool (*is_rival)(const Code&, const Code&)) {
    std::vector<std::pair<double, const EntryWords*>> scored;
    for (const EntryWords* other : candidates.members()) {
        scored.emplace_back(likeness(words, group, *other, candidates), other);
    }
    const auto [best, winner] =
        *std::ranges::max_element(scored, {}, [](const auto& each) { return each.first; });
    double second = 0;
    for (const auto& [score, other] : scored) {
        second =
            is_rival(winner->entry->code, other->entry->code) ? std::max(second, score) : second;
    }
    return {winner, {best, best - second}};
}

/// Whether another of `group`, with another code, is more like `theirs` than `ours` is.
bool is_better_matched(const EntryWords& ours, const NameGroup& group, const EntryWords& theirs,
                       const NameGroup& their_group, double score) {
    return std::ranges::any_of(group.members(), [&](const EntryWords* other) {
        return other != &ours && !select_alike(other->entry->code, ours.entry->code) &&
               likeness(*other, group, theirs, their_group) > score;
    });
}

/// Sums of several umask bits are drawn differently by each source, under similar names.
bool may_be_another_sum(const Entry& ours, const Entry& theirs, const NameGroup& siblings,
                        const NameGroup& their_siblings) {
    const std::uint64_t own = selection_of(ours.code);
    const std::uint64_t other = selection_of(theirs.code);
    if ((own == 0 && siblings.members().size() == 1) ||
        (other == 0 && their_siblings.members().size() == 1)) {
        return true;
    }
    // The data fabric's wide umask is made of fields, and is no sum.
    const bool is_shifted =
        (own == other << 1U || own << 1U == other) && (own | other) != std::max(own, other);
    if (ours.code[Field::umask] > 0xff || is_shifted) {
        return false;
    }
    const bool is_taken =
        std::ranges::any_of(their_siblings.members(), [&](const EntryWords* each) {
            return selection_of(each->entry->code) == own;
        });
    const bool is_part_of_all = (own & other) == own && has_words(theirs.event->key, "ALL");
    return (own & other) != 0 && (!is_taken || is_part_of_all || std::has_single_bit(own) ||
                                  has_words(ours.event->key, "ALL"));
}

/// Whether another of `group` has the code of `theirs` and nearly its words, and so stands for it.
bool is_spoken_for(const NameGroup& group, const EntryWords& theirs, const NameGroup& their_group) {
    return std::ranges::any_of(group.members(), [&](const EntryWords* other) {
        return select_alike(other->entry->code, theirs.entry->code) &&
               likeness(*other, group, theirs, their_group) >= sure_likeness;
    });
}

std::optional<Counterpart> among_siblings(const EntryWords& words, const Glossary& ours,
                                          const Glossary& theirs) {
    const auto group = theirs.by_event.find(ours.homes.at(words.entry));
    if (group == theirs.by_event.end()) {
        return std::nullopt;
    }
    const NameGroup& siblings = ours.siblings_of(words);
    const auto [match, scores] =
        likest(words, siblings, group->second,
               [](const Code& a, const Code& b) { return !select_alike(a, b); });
    const auto [score, lead] = scores;
    const bool agrees = selection_of(match->entry->code) == selection_of(words.entry->code);
    if (score < least_likeness || lead < likeness_lead ||
        (!agrees && (is_better_matched(words, siblings, *match, group->second, score) ||
                     is_spoken_for(siblings, *match, group->second) ||
                     may_be_another_sum(*words.entry, *match->entry, siblings, group->second)))) {
        return std::nullopt;
    }
    return Counterpart{match->entry, score};
}

/// An entry of another event that is called much the same, and has the same umask.
std::optional<Counterpart> among_all(const EntryWords& words, const Glossary& ours,
                                     const Glossary& theirs) {
    const Code& code = words.entry->code;
    double here = 0;
    double elsewhere = 0;
    for (const EntryWords& other : theirs.entries) {
        if (selection_of(other.entry->code) == selection_of(code)) {
            double& best = select_alike(other.entry->code, code) ? here : elsewhere;
            best = std::max(best, likeness(words, ours.all, other, theirs.all));
        }
    }
    // A table may have two events for much the same thing.
    if (elsewhere < sure_likeness || here >= least_likeness) {
        return std::nullopt;
    }
    const auto [match, scores] =
        likest(words, ours.all, theirs.all,
               [](const Code& a, const Code& b) { return a[Field::event] != b[Field::event]; });
    const auto [score, lead] = scores;
    if (score < sure_likeness || lead < likeness_lead ||
        selection_of(match->entry->code) != selection_of(code) ||
        is_better_matched(words, ours.all, *match, theirs.all, score) ||
        (ours.homes.at(words.entry) == code[Field::event] &&
         has_selection(&ours, match->entry->code))) {
        return std::nullopt;
    }
    return Counterpart{match->entry, score};
}

std::optional<Counterpart> counterpart_in(const Glossary& theirs, const EntryWords& words,
                                          const Glossary& ours) {
    if (const Entry* namesake = theirs.book->find(words.entry->name)) {
        return Counterpart{namesake, 1};
    }
    const auto sibling = among_siblings(words, ours, theirs);
    if (sibling && sibling->likeness >= sure_likeness) {
        return sibling;
    }
    const auto elsewhere = among_all(words, ours, theirs);
    return elsewhere ? elsewhere : sibling;
}

Code with_selection_of(const Entry& entry, const Entry& other) {
    Code code = entry.code.with(Field::event, other.code[Field::event])
                    .with(Field::umask, other.code[Field::umask]);
    code.others = code[Field::umask] == 0 ? other.code.others : code.others;
    return code;
}

void report_by_words(const Entry& entry, const std::vector<Counterpart>& against,
                     const Entry* supporter, Observations& out) {
    const Entry& other = *against.front().entry;
    const Code expected = with_selection_of(entry, other);
    const auto agreeing = std::ranges::count_if(against, [&](const Counterpart& each) {
        return select_alike(each.entry->code, other.code) && each.likeness >= sure_likeness;
    });
    const std::string headline = fmt::format(
        "{} gives {} {}, but {}'s {} has {}", title_of(entry.book->source), entry.event->name,
        describe_difference(entry.code, expected), title_of(other.book->source), other.event->name,
        describe_difference(expected, entry.code));
    Observation& observation =
        out.add(entry, agreeing > 1 && supporter == nullptr ? Severity::error : Severity::warning,
                headline + ". Judging by their names, the two are the same event.");
    observation.expect(expected).headline = headline;
    for (const Counterpart& each : against) {
        observation.cite(*each.entry);
    }
    if (supporter != nullptr) {
        observation.source_is_at_fault = false;
        observation.cite(*supporter).other_spellings.push_back(other.event->name);
        observation.fix = check_both;
    }
}

/// lone-departure compares the generations of the best table for a CPU. It asks for more than a
/// tool's list, which is copied from one generation to the next, needs.
bool follows_generations(const Book& book) {
    return !book.is_reference || book.info().authority == Authority::tool;
}

/// The same source's entries of this name for the same design, and for the nearest on each side.
Entries nearest_namesakes(const Catalog& catalog, const Entry& entry) {
    std::map<unsigned, Entries> by_generation;
    for (const Entry* other : catalog.namesakes(entry)) {
        const Book& book = *other->book;
        if (book.source == entry.book->source && book.pmu == entry.book->pmu &&
            book.design != nullptr && book.design->line == CoreLine::amd && &book != entry.book &&
            follows_generations(book) && other->event->encodable &&
            (book.is_core || book.design == entry.book->design)) {
            by_generation[book.design->generation].push_back(other);
        }
    }
    const auto own = by_generation.try_emplace(entry.book->design->generation).first;
    Entries nearest = own->second;
    for (const auto side :
         {own == by_generation.begin() ? by_generation.end() : std::prev(own), std::next(own)}) {
        if (side != by_generation.end()) {
            nearest.insert(nearest.end(), side->second.begin(), side->second.end());
        }
    }
    return nearest;
}

/// A sum follows the parts that its own model has.
bool follows_own_parts(const Entry& entry, const Code& expected) {
    std::uint64_t defined = 0;
    for (const Entry* part : entry.book->with_event(entry.code[Field::event])) {
        defined |= std::has_single_bit(part->code[Field::umask]) ? part->code[Field::umask] : 0;
    }
    const std::uint64_t own = entry.code[Field::umask];
    const std::uint64_t other = expected[Field::umask];
    const bool is_alone = entry.book->with_event(entry.code[Field::event]).size() == 1;
    return entry.code[Field::event] == expected[Field::event] &&
           ((is_alone && (own == 0 || other == 0)) ||
            (std::popcount(own) > 1 && std::popcount(other) > 1 &&
             ((own & other) == other || (own & defined) == (other & defined))));
}

using Doubted = std::set<const Entry*>;

void check_generations(const Catalog& catalog, const Entry& entry,
                       const std::vector<const Glossary*>& others, const Doubted& doubted,
                       Observations& out) {
    Entries relatives = nearest_namesakes(catalog, entry);
    if (std::ranges::any_of(relatives, [&](const Entry* other) {
            return select_alike(other->code, entry.code) || follows_own_parts(entry, other->code);
        })) {
        return;
    }
    std::erase_if(relatives, [&](const Entry* other) { return doubted.contains(other); });
    if (relatives.empty()) {
        return;
    }
    const Entry& relative = *relatives.front();
    const Code expected = with_selection_of(entry, relative);
    const auto knows = [&](const Code& code) {
        return std::ranges::any_of(
            others, [&](const Glossary* glossary) { return has_selection(glossary, code); });
    };
    // The hardware changed, if this CPU's other tables have the new code and not the old.
    if (knows(entry.code) && !knows(expected) && std::popcount(selection_of(expected)) < 2) {
        return;
    }
    Observation& observation = out.add(
        entry, Severity::warning,
        fmt::format("{} has {} in {}, but {} in {}.", entry.event->name,
                    describe_difference(entry.code, expected), entry.event->table->name,
                    describe_difference(expected, entry.code), relative.event->table->name));
    observation.expect(expected);
    observation.fix = fmt::format("Unless the hardware changed, give {} {}.", entry.event->name,
                                  observation.expected);
    for (const Entry* other : relatives) {
        if (select_alike(other->code, relative.code)) {
            observation.cite(*other);
        }
    }
}

/// False if the other tables' words settle nothing.
bool check_words(const Catalog& catalog, const EntryWords& words, const Glossary& ours,
                 const std::vector<const Glossary*>& others, Doubted& doubted, Observations& out) {
    const Entry& entry = *words.entry;
    std::vector<Counterpart> against;
    std::optional<Counterpart> support;
    for (const Glossary* theirs : others) {
        const auto match = counterpart_in(*theirs, words, ours);
        if (match && select_alike(match->entry->code, entry.code)) {
            support = support ? support : match;
        } else if (match && theirs->book->info().authority < ours.book->info().authority) {
            against.push_back(*match);
        }
    }
    if (against.empty() || (support && against.front().likeness <= support->likeness)) {
        return support.has_value();
    }
    // Short of the vendor's word, the entry's own other generations weigh as much.
    if (!support && !against.front().entry->book->is_vendor()) {
        for (const Entry* other : nearest_namesakes(catalog, entry)) {
            support = select_alike(other->code, entry.code) ? Counterpart{other} : support;
        }
    }
    doubted.insert(&entry);
    // Under one name, the two are encoding-mismatch's to judge.
    if (against.front().entry->name != entry.name) {
        report_by_words(entry, against, support ? support->entry : nullptr, out);
    }
    return true;
}

} // namespace

void check_renamed_mismatch(const Catalog& catalog, Observations& out) {
    const auto are_witnesses = [](const Book& one, const Book& other) {
        return are_independent(one, other) && other.shares_a_cpu_with(one);
    };
    std::deque<Glossary> glossaries;
    for (const Book& book : catalog.books()) {
        if (book.design != nullptr && book.design->line == CoreLine::amd &&
            book.entries.size() <= threshold::most_matched_entries.value) {
            glossaries.emplace_back(book,
                                    std::ranges::any_of(catalog.books(), [&](const Book& other) {
                                        return are_witnesses(book, other);
                                    }));
        }
    }
    std::map<const Book*, std::vector<const Glossary*>> others;
    Entries unsettled;
    Doubted doubted;
    for (const Glossary& ours : glossaries) {
        std::vector<const Glossary*>& witnesses = others[ours.book];
        for (const Glossary& theirs : glossaries) {
            if (are_witnesses(*ours.book, *theirs.book) && !theirs.entries.empty()) {
                witnesses.push_back(&theirs);
            }
        }
        std::ranges::stable_sort(witnesses, {},
                                 [](const Glossary* each) { return each->book->info().authority; });
        for (const EntryWords& words : ours.entries) {
            if (!ours.book->is_vendor() &&
                !check_words(catalog, words, ours, witnesses, doubted, out) &&
                follows_generations(*ours.book)) {
                unsettled.push_back(words.entry);
            }
        }
    }
    for (const Entry* entry : unsettled) {
        check_generations(catalog, *entry, others[entry->book], doubted, out);
    }
}

} // namespace evcheck
