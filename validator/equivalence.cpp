#include "validator/equivalence.hpp"

#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/layout.hpp"
#include "validator/hints.hpp"
#include "validator/numbered/pairing.hpp"

#include <algorithm>

namespace evcheck {
namespace {

/// No core retires, issues or executes this many micro-ops in every cycle of a real program, and up
/// to Redwood Cove none can in any.
constexpr std::uint64_t unreachable_threshold = 9;

bool has(const std::vector<std::uint64_t>& values, std::uint64_t value) {
    return std::ranges::find(values, value) != values.end();
}

/// The copy's code, with the first of a two-valued reference's codes in place of the second.
Code with_first_codes(const Entry& reference, Code code) {
    if (has(reference.event->other_events, code[Field::event])) {
        code = code.with(Field::event, reference.code[Field::event]);
    }
    if (has(reference.event->other_umasks, code[Field::umask])) {
        code = code.with(Field::umask, reference.code[Field::umask]);
    }
    return code;
}

/// On an I/O box, Intel's UMaskExt is config:32-63, which holds the port and class masks.
Code with_filters_apart(const Entry& entry) {
    const std::uint64_t extension = entry.event->encoding.umask_ext;
    if (extension == 0 || entry.book->is_core) {
        return entry.code;
    }
    const Pmu& pmu = builtin_pmu(entry.book->cpus.front(), entry.book->pmu);
    const Encoding fields = unpack({.config = extension << 32U}, pmu);
    return fields.port_mask + fields.fc_mask == 0
               ? entry.code
               : entry.code.with(Field::umask, entry.event->encoding.umask)
                     .with(Field::port_mask, fields.port_mask)
                     .with(Field::fc_mask, fields.fc_mask);
}

/// libpfm4 adds default umasks to an entry that cannot count alone.
bool differs_by_companions(const Entry& entry, const Code& wanted) {
    const auto& libpfm = entry.event->libpfm;
    return libpfm && !libpfm->companions.empty() && libpfm->listed_umask &&
           entry.code.with(Field::umask, *libpfm->listed_umask & 0xffU) == wanted;
}

std::string_view listed_equivalence(const Book& book, const Code& a, const Code& b) {
    if (!book.is_core || a.with(Field::event, 0).with(Field::umask, 0) !=
                             b.with(Field::event, 0).with(Field::umask, 0)) {
        return {};
    }
    const auto codes = std::minmax({a.selector(), b.selector()});
    for (const DataRow& row :
         hardware::facts_for("equivalent_codes.txt", book.cpus.front(), book.pmu)) {
        if (codes == std::minmax({row.number("one code"), row.number("the other")})) {
            return row.text("why");
        }
    }
    return {};
}

std::string_view reasoned_equivalence(const Book& book, const Code& a, const Code& b) {
    const auto [low, high] = std::minmax({a[Field::cmask], b[Field::cmask]});
    if (a[Field::invert] != 0 && b[Field::invert] != 0 && low >= unreachable_threshold &&
        a.with(Field::cmask, 0) == b.with(Field::cmask, 0)) {
        return "both thresholds exceed the width of the pipeline, so both count every cycle";
    }
    if (a[Field::edge] != 0 && high == 1 && !edge_needs_cmask(book) &&
        a.with(Field::cmask, 0) == b.with(Field::cmask, 0)) {
        return "with or without a threshold of 1, the rising edge is the same";
    }
    return {};
}

} // namespace

bool edge_needs_cmask(const Book& book) {
    // Intel's own files set a counter mask with every edge on these cores, and not on the Atoms.
    return book.is_core && book.design != nullptr && book.design->line == CoreLine::intel_core;
}

bool is_misflagged_as_offcore(const Entry& copy, const Entry& reference) {
    return copy.event->libpfm && copy.book->is_core && reference.code[Field::extra] == 0 &&
           copy.code[Field::extra] != 0 &&
           copy.code[Field::extra] == reference.code[Field::umask] &&
           copy.code[Field::umask] != reference.code[Field::umask];
}

Code corrected_code(const Entry& reference, const Entry& copy) {
    Code code = with_filters_apart(reference);
    // LIKWID's set-up code adds the masks that select all threads and slices.
    if ((copy.code.others & ~code.others) == 0 && copy.code[Field::umask] != 0 &&
        !copy.book->is_vendor()) {
        code.others = copy.code.others;
    }
    const bool both_state_filters = reference.book->is_vendor() && copy.book->is_vendor();
    const bool is_left_to_user =
        (reference.code[Field::extra] == 0 && !is_misflagged_as_offcore(copy, reference)) ||
        (reference.event->libpfm && !reference.is_offcore && copy.code[Field::extra] == 0) ||
        (!reference.book->is_core && !both_state_filters);
    return is_left_to_user ? code.with(Field::extra, copy.code[Field::extra]) : code;
}

Comparison compare_entries(const Entry& reference, const Entry& copy) {
    const Code wanted = corrected_code(reference, copy);
    const Code given = with_first_codes(reference, copy.code);
    if (wanted == given) {
        return {Likeness::same};
    }
    if (!reference.is_programmable || !copy.is_programmable || !reference.event->encodable ||
        !copy.event->encodable) {
        return {Likeness::unknown};
    }
    if (is_numbered(*reference.book) && share_a_code(reference, copy)) {
        return {Likeness::same};
    }
    // The sources cut some registers into fields differently.
    if (reference.event->raw.config == copy.event->raw.config &&
        reference.code.others != copy.code.others && wanted[Field::extra] == given[Field::extra]) {
        return {Likeness::same};
    }
    if (wanted.values == given.values && (wanted.others == 0 || given.others == 0)) {
        return {Likeness::unknown};
    }
    if (differs_by_companions(copy, wanted) ||
        differs_by_companions(reference, given.with(Field::extra, reference.code[Field::extra]))) {
        return {Likeness::same};
    }
    // Linux, arch/x86/events/intel/uncore.h: UNCORE_FIXED_EVENT.
    if (!reference.book->is_core && hints_at(*reference.event, Hint::clock) &&
        (wanted.selector() == 0xff || given.selector() == 0xff)) {
        return {Likeness::equivalent,
                "one uses the PMU's fixed counter, and the other a general one"};
    }
    std::string_view reason = reasoned_equivalence(*reference.book, wanted, given);
    if (reason.empty()) {
        reason = listed_equivalence(*reference.book, wanted, given);
    }
    return {reason.empty() ? Likeness::different : Likeness::equivalent, reason};
}

} // namespace evcheck
