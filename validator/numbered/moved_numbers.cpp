#include "eventdb/hardware/numbered_codes.hpp"
#include "eventdb/hardware/target.hpp"
#include "validator/bounded.hpp"
#include "validator/numbered/pairing.hpp"
#include "validator/numbered/patterns.hpp"
#include "validator/rule.hpp"

#include <bit>
#include <set>

namespace evcheck {
namespace {

constexpr std::size_t enough_cores = 3;

Authority authority_of(const Entry* entry) {
    return entry->book->info().authority;
}

bool has_own_number(const Entry& entry) {
    return code_trait(entry.book->cpus.front(), entry.code[Field::event],
                      hardware::CodeTrait::makers_own)
        .has_value();
}

/// The two cores agree on 95% of the names that they share, and this event has not merely been
/// given a number of the architecture's.
bool is_twins_entry(const Entry& entry, const Entry& other) {
    std::size_t shared = 0;
    std::size_t differing = 0;
    for (const Entry* own : bounded(entry.book->by_name)) {
        if (const Entry* theirs = other.book->find(own->name)) {
            ++shared;
            differing += theirs->code != own->code ? 1U : 0U;
        }
    }
    return differing * 20 <= shared && has_own_number(entry) == has_own_number(other);
}

/// Another maker's core speaks for an event of the architecture, unless the entry has a number of
/// the maker's own, and that is more than a bit away.
bool speaks_for(const Entry& other, const Entry& entry) {
    if (other.book->cpus.front().family == entry.book->cpus.front().family) {
        return true;
    }
    return other.event->key == entry.event->key && !has_own_number(other) &&
           (!has_own_number(entry) ||
            std::has_single_bit(other.code[Field::event] ^ entry.code[Field::event]));
}

/// The name's entries on other cores, from the best source that has any.
Entries on_other_cores(const Catalog& catalog, const Entry& entry) {
    Entries others;
    std::ranges::copy_if(
        catalog.namesakes(entry), std::back_inserter(others), [&](const Entry* other) {
            return other->event->encodable && !other->book->shares_a_cpu_with(*entry.book) &&
                   speaks_for(*other, entry);
        });
    if (!others.empty()) {
        const Authority best = authority_of(std::ranges::min(others, {}, authority_of));
        std::erase_if(others, [&](const Entry* other) { return authority_of(other) != best; });
    }
    return others;
}

/// The best source that gives the entry's name this code on the entry's own core.
std::optional<Authority> best_with_code(const Catalog& catalog, const Entry& entry,
                                        const Code& code) {
    std::optional<Authority> best;
    for (const Entry* other : catalog.namesakes(entry)) {
        if (other->book->shares_a_cpu_with(*entry.book) &&
            std::ranges::count(bounded(other->book->with_code(code)), entry.name, &Entry::name) !=
                0) {
            best = std::min(best.value_or(authority_of(other)), authority_of(other));
        }
    }
    return best;
}

/// `lists` are the vendor's lists of all events, for the entry's cores.
void report_moved(const Catalog& catalog, const Entry& entry, const Entries& witnesses,
                  const std::vector<const Book*>& lists, Observations& out) {
    const Code& usual = witnesses.front()->code;
    std::set<CpuId> cores;
    for (const Entry* witness : witnesses) {
        cores.insert(witness->book->cpus.begin(), witness->book->cpus.end());
    }
    const bool is_same_maker = cores.begin()->family == entry.book->cpus.front().family;
    const bool is_comparable =
        is_same_maker || witnesses.front()->book->source == entry.book->source;
    if (cores.size() < 2 && (!is_same_maker || lists.empty()) &&
        (!is_comparable || !is_twins_entry(entry, *witnesses.front()))) {
        return; // it may just be the other core that differs
    }
    // Against a better table, encoding-mismatch has more to say.
    const bool is_certain = entry.book->is_reference && cores.size() >= enough_cores &&
                            best_with_code(catalog, entry, usual);
    // Then the name is at fault rather than the code, or the core lacks the event.
    const bool cannot_move = !lists.empty() && std::ranges::all_of(lists, [&](const Book* list) {
        return list != entry.book && list->with_code(usual).empty() &&
               !list->with_code(entry.code).empty();
    });
    Observation& observation = out.add(
        entry,
        is_certain    ? Severity::error
        : cannot_move ? Severity::note
                      : Severity::warning,
        fmt::format("{} has the code {} here, and {} on {}.", entry.event->name,
                    hex(entry.code[Field::event]), hex(usual[Field::event]),
                    cores.size() <= enough_cores ? describe(std::vector(cores.begin(), cores.end()))
                                                 : counted(cores.size(), "other core")));
    observation.expect(usual);
    for (const Entry* witness :
         std::span(witnesses).first(std::min(witnesses.size(), enough_cores))) {
        observation.cite(*witness);
    }
}

} // namespace

void check_moved_numbers(const Catalog& catalog, const Book& book, Observations& out) {
    if (!hardware::target_of(book.cpus.front()).has_lasting_codes) {
        return;
    }
    std::vector<const Book*> lists;
    for (const Book& other : catalog.books()) {
        if (other.info().authority == Authority::vendor && other.shares_a_cpu_with(book)) {
            lists.push_back(&other);
        }
    }
    for (const Entry& entry : book.entries) {
        if (!entry.event->encodable ||
            best_with_code(catalog, entry, entry.code).value_or(Authority::kernel) <
                book.info().authority ||
            is_backed(catalog, entry)) {
            continue;
        }
        Entries others = on_other_cores(catalog, entry);
        const auto usual = majority_of(others, Field::event);
        if (usual && std::ranges::count(others, entry.code, &Entry::code) == 0) {
            std::erase_if(others, [&](const Entry* other) {
                return other->code[Field::event] != usual->value;
            });
            report_moved(catalog, entry, others, lists, out);
        }
    }
}

} // namespace evcheck
