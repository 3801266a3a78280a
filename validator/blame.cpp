#include "validator/blame.hpp"

#include "validator/bounded.hpp"
#include "validator/equivalence.hpp"
#include "validator/hints.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

const Entry* find_backer(const Platform& platform, const Pair& pair) {
    for (const Book* book : platform.books) {
        const Entry* third = book->find(pair.reference->name);
        if (third != nullptr && are_independent(*book, *pair.reference->book) &&
            book->source != pair.copy->book->source &&
            compare_entries(*pair.reference, *third).likeness == Likeness::same) {
            return third;
        }
    }
    return nullptr;
}

/// The vendor gives the name this code on another model too.
bool vendor_repeats(const Catalog& catalog, const Entry& entry) {
    return std::ranges::any_of(catalog.namesakes(entry), [&](const Entry* other) {
        return other->code == entry.code && other->book->is_reference &&
               !other->book->shares_a_cpu_with(*entry.book);
    });
}

bool is_sum(const Entry& entry) {
    return std::ranges::any_of(phrases_for(Hint::whole), [&](std::string_view word) {
        return has_words(entry.member, word);
    });
}

/// Differences that the hardware may well ignore, whoever bears the reference out.
bool may_be_harmless(const Pair& pair) {
    const Code& given = pair.copy->code;
    const Code wanted = corrected_code(*pair.reference, *pair.copy);
    const std::vector<Field> fields = differing_fields(given, wanted);
    if (fields == std::vector{Field::cmask}) {
        // An event that rises by at most 1 in a cycle counts the same with a threshold of 1.
        return given[Field::cmask] + wanted[Field::cmask] == 1 &&
               given[Field::edge] + given[Field::invert] == 0;
    }
    if (fields != std::vector{Field::umask}) {
        return false;
    }
    const auto siblings = bounded(pair.reference->book->with_event(wanted[Field::event]));
    std::uint64_t defined = 0;
    std::uint64_t of_parts = 0;
    for (const Entry* sibling : siblings) {
        defined |= sibling->code[Field::umask];
        of_parts |= sibling->code == pair.reference->code ? 0 : sibling->code[Field::umask];
        // An uncore family with a member 0 may list bit numbers where masks belong.
        if (!sibling->book->is_core && sibling->code[Field::umask] == 0 &&
            !sibling->member.empty() && siblings.size() == 2) {
            return true;
        }
    }
    const bool needs_no_umask =
        wanted[Field::umask] == 0 || (siblings.size() == 1 && given[Field::umask] == 0);
    // AMD's sums often include bits that stand for nothing.
    const bool has_every_part =
        is_sum(*pair.reference) && of_parts != 0 &&
        (given[Field::umask] & of_parts) == (wanted[Field::umask] & of_parts) &&
        (given[Field::umask] & ~wanted[Field::umask]) == 0;
    return needs_no_umask || has_every_part ||
           (given[Field::umask] & defined) == wanted[Field::umask];
}

/// One mask holds the other, which may be a wider or narrower reading of the name.
bool is_nested(const Pair& pair) {
    const Code& given = pair.copy->code;
    const Code wanted = corrected_code(*pair.reference, *pair.copy);
    return std::ranges::all_of(differing_fields(given, wanted), [&](Field field) {
        const std::uint64_t common = given[field] & wanted[field];
        return (field == Field::umask || field == Field::fc_mask) &&
               (common == given[field] || common == wanted[field]);
    });
}

/// Nothing suggests that the two count different things.
bool is_mere_variant(const Pair& pair, const Blame& blame) {
    const Entry& copy = *pair.copy;
    if (blame.side == Side::reference || blame.suspicion != nullptr) {
        return false;
    }
    // The vendor may have a name for what the copy's code counts.
    const bool is_taken = !pair.reference->book->with_code(copy.code).empty();
    const bool is_umask = differing_fields(copy.code, corrected_code(*pair.reference, copy)) ==
                          std::vector{Field::umask};
    return !is_taken && is_umask &&
           (may_be_harmless(pair) ||
            (blame.side == Side::unknown && is_sum(copy) && is_nested(pair)));
}

bool is_borne_out(const Pair& pair, const Blame& blame) {
    return !may_be_harmless(pair) &&
           (blame.suspicion != nullptr || (blame.backer != nullptr && !is_nested(pair)));
}

std::optional<Telltale> slip_in_field(Field field, std::uint64_t wrong, std::uint64_t right) {

    if (wrong != 0 && (wrong == right << 4U || wrong << 4U == right)) {
        return Telltale{habit::shifted_digit,
                        fmt::format("The {} is shifted by one hex digit.", to_string(field))};
    }
    if (is_in_other_base(wrong, right)) {
        return Telltale{"base",
                        fmt::format("The {} is written in the wrong base.", to_string(field))};
    }

    return std::nullopt;
}

std::optional<Telltale> taken_encoding(const Entry& wrong, const Entry& right) {
    for (const Entry* other : bounded(right.book->with_code(wrong.code))) {
        // The copy must know the other event too; else it may only have named this one otherwise.
        const Entry* twin = wrong.book->find(other->name);
        if (other->name != right.name && twin != nullptr && twin->code == wrong.code) {
            return Telltale{"collision",
                            fmt::format("{}'s value is the encoding of {}.",
                                        title_of(wrong.book->source), twin->event->name)};
        }
    }
    return std::nullopt;
}

std::optional<Telltale> taken_event(const Entry& wrong, const Entry& right) {
    const std::uint64_t event = wrong.code[Field::event];
    if (event == right.code[Field::event] || event == 0) {
        return std::nullopt;
    }
    const auto owners = right.book->with_event(event);
    if (!owners.empty() && owners.front()->event->family != right.event->family) {
        return Telltale{"collision", fmt::format("Event {} belongs to {}.", hex(event),
                                                 owners.front()->event->family)};
    }
    return std::nullopt;
}

} // namespace

Blame assign_blame(const Catalog& catalog, const Observations& observations,
                   const Platform& platform, const Pair& pair) {
    const Observation* against_copy = observations.suspicion(*pair.copy);
    const Observation* against_reference = observations.suspicion(*pair.reference);
    if (const Entry* backer = find_backer(platform, pair)) {
        return {Side::copy, backer, against_copy};
    }
    const bool is_vendor = pair.reference->book->is_vendor();
    const bool is_repeated = is_vendor && vendor_repeats(catalog, *pair.reference);
    // That another model's file has the same value does not excuse one that clashes with a sibling.
    if (against_reference != nullptr && against_copy == nullptr &&
        are_independent(pair.reference->book->source, pair.copy->book->source) &&
        (!is_repeated || against_reference->severity == Severity::error ||
         against_reference->entries.size() > 1)) {
        return {Side::reference, nullptr, against_reference};
    }
    const bool only_copy_is_suspect = against_copy != nullptr && against_reference == nullptr;
    if (is_repeated || only_copy_is_suspect) {
        return {Side::copy, nullptr, against_copy};
    }
    return {};
}

std::string describe_disagreement(const Entry& wrong, std::string_view other, const Code& wanted) {
    return fmt::format("{} gives {} {}, but {} gives it {}", title_of(wrong.book->source),
                       wrong.event->name, describe_difference(wrong.code, wanted), other,
                       describe_difference(wanted, wrong.code));
}

std::optional<Telltale> find_telltale(const Entry& wrong, const Entry& right) {
    const Code& given = wrong.code;
    const Code wanted = corrected_code(right, wrong);
    if (given[Field::event] == wanted[Field::umask] &&
        given[Field::umask] == wanted[Field::event]) {
        return Telltale{"order", "The event code and the umask are exchanged."};
    }
    if (wanted[Field::extra] != 0 && given[Field::extra] == 0 &&
        given[Field::umask] == wanted[Field::extra]) {
        return Telltale{"msr", "The value for the extra MSR was put in the umask."};
    }
    if (wrong.event->libpfm && wanted[Field::extra] > 0xff &&
        given == wanted.with(Field::extra, wanted[Field::extra] >> 8U)) {
        return Telltale{"unshifted", "Its .ucode lacks the shift by 8 bits."};
    }
    if (is_misflagged_as_offcore(wrong, right)) {
        return Telltale{
            "flag",
            "The event is flagged as an offcore event, so its umask goes to the offcore register."};
    }
    const std::vector<Field> fields = differing_fields(given, wanted);
    if (wanted[Field::event] > 0xff &&
        given == wanted.with(Field::event, wanted[Field::event] & 0xffU)) {
        return Telltale{habit::lost_event_extension,
                        "The event code's extension, above bit 7, is missing."};
    }
    if (wanted[Field::umask] > 0xff && (wanted[Field::umask] & 0xffU) == 0 &&
        given == wanted.with(Field::umask, 0)) {
        return Telltale{habit::lost_umask_extension,
                        "The umask's extension, above bit 7, is missing."};
    }
    if (auto taken = taken_encoding(wrong, right)) {
        return taken;
    }
    if (fields.size() == 1) {
        if (auto slip =
                slip_in_field(fields.front(), given[fields.front()], wanted[fields.front()])) {
            return slip;
        }
    }
    return taken_event(wrong, right);
}

Observation& observe_disagreement(Observations& observations, const Platform& platform,
                                  const std::vector<Pair>& pairs, const Blame& blame,
                                  bool is_telling, std::string message) {
    const bool blames_reference = blame.side == Side::reference;
    const Entry& reference = *pairs.front().reference;
    const bool is_error =
        blame.side == Side::copy && reference.book->is_vendor() && !reference.event->deprecated &&
        !hints_at(*reference.event, Hint::deprecated) &&
        (blame.backer != nullptr || observations.suspicion(reference) == nullptr) &&
        (is_telling || is_borne_out(pairs.front(), blame));
    Entries blamed;
    blamed.reserve(pairs.size());
    for (const Pair& pair : pairs) {
        blamed.push_back(blames_reference ? pair.reference : pair.copy);
    }
    const Severity doubt =
        !is_telling && is_mere_variant(pairs.front(), blame) ? Severity::note : Severity::warning;
    Observation& observation =
        observations.add(blamed, is_error ? Severity::error : doubt, std::move(message));
    observation.cpus = platform.cpus;
    observation.source_is_at_fault = blame.side != Side::unknown;
    for (const Pair& pair : pairs) {
        const Entry& other = blames_reference ? *pair.copy : *pair.reference;
        observation.cite(other);
        const Entry& entry = blames_reference ? *pair.reference : *pair.copy;
        if (&pair == &pairs.front()) {
            observation.expect(corrected_code(other, entry));
        } else {
            observation.correct(entry, corrected_code(other, entry));
        }
        if (!is_error && !blames_reference) {
            observation.other_spellings.push_back(other.event->name);
        }
    }
    if (blame.backer != nullptr) {
        observation.cite(*blame.backer);
    }
    if (blame.side == Side::unknown) {
        observation.fix = check_both;
    }
    return observation;
}

} // namespace evcheck
