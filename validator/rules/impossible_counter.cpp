// An entry's counter or PEBS constraint cannot hold on its core.
#include "eventdb/support/data_rows.hpp"
#include "validator/embedded.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

struct Constraint {
    std::uint64_t first_event = 0;
    std::uint64_t last_event = 0;
    std::optional<std::uint64_t> umask;
    std::uint64_t counters = 0;

    bool covers(const Code& code) const {
        return code[Field::event] >= first_event && code[Field::event] <= last_event &&
               umask.value_or(code[Field::umask]) == code[Field::umask];
    }
};

std::vector<Constraint> kernel_constraints(const Book& book) {
    static const std::vector<DataRow> rows =
        parse_data_rows(validator_data::text("counter_constraints.txt"));
    std::vector<Constraint> constraints;
    for (const DataRow& row : rows) {
        if (applies_to(row.text(0), book.cpus.front(), book.pmu)) {
            constraints.push_back(
                {row.number(1), row.number(2),
                 row.text(3).empty() ? std::nullopt : std::optional(row.number(3)), row.number(4)});
        }
    }
    return constraints;
}

Observation& report(const Entry& entry, Severity severity, std::string_view fault,
                    std::uint64_t allowed, Observations& out) {
    const std::string given = describe_bits(entry.event->counters.mask);
    Observation& observation = out.add(
        entry, severity,
        fmt::format("{} is allowed on counters {}, but {}.", entry.event->name, given, fault),
        Aspect::counters);
    observation.found = "counters " + given;
    observation.expected = "counters " + describe_bits(allowed);
    observation.fix = fmt::format("Allow {} on {} only.", entry.event->name, observation.expected);
    return observation;
}

void check_entry(const Entry& entry, const std::vector<Constraint>& constraints,
                 Observations& out) {
    const Counters& counters = entry.event->counters;
    const CoreDesign& design = *entry.book->design;
    const unsigned count = std::max(design.general_counters, design.general_counters_without_smt);
    const std::uint64_t existing = (std::uint64_t{1} << count) - 1;
    const auto constraint = std::ranges::find_if(
        constraints, [&](const Constraint& each) { return each.covers(entry.code); });
    if (count != 0 && (counters.mask & ~existing) != 0) {
        report(entry, Severity::error, fmt::format("this core has only {}", count),
               counters.mask & existing, out)
            .cause = "absent";
    } else if (constraint != constraints.end() && (counters.mask & ~constraint->counters) != 0) {
        const std::string allowed = describe_bits(constraint->counters);
        report(entry, Severity::warning, "the kernel confines it to " + allowed,
               constraint->counters, out)
            .cite("kernel", fmt::format("Linux 6.12 schedules code {} only on counters {}.",
                                        hex(entry.code.selector()), allowed));
    } else if (entry.event->pebs >= Pebs::yes && counters.pebs_mask != 0 &&
               (counters.pebs_mask & counters.mask) == 0) {
        report(entry, Severity::error,
               "is precise only on counters " + describe_bits(counters.pebs_mask),
               counters.pebs_mask, out);
    }
}

} // namespace

void check_impossible_counter(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        if (!book.is_core || book.design == nullptr) {
            continue;
        }
        const std::vector<Constraint> constraints = kernel_constraints(book);
        for (const Entry& entry : book.entries) {
            const Counters& counters = entry.event->counters;
            if (counters.kind == CounterKind::general && counters.mask != 0 &&
                !entry.is_inherited) {
                check_entry(entry, constraints, out);
            }
        }
    }
}

} // namespace evcheck
