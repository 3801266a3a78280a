// Two tables for one CPU encode one event differently.
#include "validator/blame.hpp"
#include "validator/bounded.hpp"
#include "validator/equivalence.hpp"
#include "validator/rule.hpp"

#include <bit>

namespace evcheck {
namespace {

constexpr unsigned most_lines_in_family = 64;

/// The CPUs that the copy's table also serves, and for which no table has the reference's value.
std::vector<CpuId> unproven_cpus(const Catalog& catalog, const Pair& pair) {
    std::vector<CpuId> cpus = pair.copy->book->cpus;
    for (const Entry* other : catalog.namesakes(*pair.reference)) {
        if (other->book->source == pair.reference->book->source &&
            other->code == pair.reference->code) {
            std::erase_if(cpus, [&](const CpuId& cpu) {
                return std::ranges::binary_search(other->book->cpus, cpu);
            });
        }
    }
    return cpus;
}

/// A line of options that reaches no entry, just above the entry or its family, where the entry
/// lacks only what options give.
const LoadProblem* stray_options(const Entry& entry, const Code& wanted) {
    const Event& event = *entry.event;
    if (!std::ranges::all_of(differing_fields(entry.code, wanted), [&](Field field) {
            return field > Field::umask && entry.code[field] == 0;
        })) {
        return nullptr;
    }
    for (const LoadProblem& problem : bounded(event.table->problems)) {
        if (problem.kind == ProblemKind::orphaned && problem.line < event.line &&
            (problem.line + 1 == event.line ||
             (problem.entry != event.family && event.line - problem.line <= most_lines_in_family &&
              edit_distance(problem.entry, event.family) == 1))) {
            return &problem;
        }
    }
    return nullptr;
}

/// perf cannot be given a value that Linux's format has no bits for.
void withdraw_unwritable(const Catalog& catalog, const Entry& wrong, const Code& wanted,
                         Observation& observation) {
    const Pmu& pmu = catalog.database().pmu(wrong.book->cpus.front(), wrong.book->pmu);
    for (const Field field : differing_fields(wrong.code, wanted)) {
        const FormatField* format = field <= Field::umask ? pmu.field(key_of(field)) : nullptr;
        if (wrong.book->info().uses_kernel_fields && format != nullptr && pmu.fields_are_known &&
            wanted[field] > format->max_value()) {
            observation.severity = std::max(observation.severity, Severity::warning);
            observation.changes.clear();
            observation.expected.clear();
            observation.fix = fmt::format(
                "Linux's format for {} has {} {} bits, so the vendor's value cannot be written. "
                "Drop the entry, or widen the format.",
                wrong.book->pmu, std::bit_width(format->max_value()), to_string(field));
        }
    }
}

/// The name is already defined with the wanted value, so here it is the name that is wrong.
bool report_repeated_name(const Entry& wrong, const Entry& right, const Code& wanted,
                          Observations& out) {
    const Event& event = *wrong.event;
    const auto holders = bounded(wrong.book->with_code(wanted));
    const auto first = std::ranges::find_if(holders, [&](const Entry* other) {
        return other->event->table == event.table && other->event->name == event.name &&
               other->event->line < event.line;
    });
    if (first == holders.end()) {
        return false;
    }
    Observation& observation =
        out.add(wrong, Severity::warning,
                fmt::format("{} defines {} with {}'s encoding in line {}, and again with {}.",
                            title_of(wrong.book->source), event.name, title_of(right.book->source),
                            (*first)->event->line, describe_difference(wrong.code, wanted)));
    observation.cite(**first).cite(right).cause = "repeated " + event.name;
    observation.fix = fmt::format("Rename or remove the entry in line {}.", event.line);
    observation.takes_values = false;
    return true;
}

void report_difference(const Catalog& catalog, const Platform& platform, const Pair& pair,
                       Observations& out) {
    const Blame blame = assign_blame(catalog, out, platform, pair);
    const Entry& wrong = blame.side == Side::reference ? *pair.reference : *pair.copy;
    const Entry& right = blame.side == Side::reference ? *pair.copy : *pair.reference;
    const Code wanted = corrected_code(right, wrong);
    if (report_repeated_name(wrong, right, wanted, out)) {
        return;
    }
    const LoadProblem* stray = stray_options(wrong, wanted);
    const auto telltale =
        stray == nullptr
            ? find_telltale(wrong, right)
            : Telltale{
                  "options",
                  fmt::format(
                      "The options on line {} are for {}, but no entry below them has that name.",
                      stray->line, stray->entry)};

    const std::vector<Field> fields = differing_fields(wrong.code, wanted);
    const std::string headline = describe_disagreement(wrong, title_of(right.book->source), wanted);
    std::string message = headline;
    if (blame.backer != nullptr) {
        message += fmt::format(", as does {}", title_of(blame.backer->book->source));
    }
    message += telltale ? ". " + telltale->text : ".";
    if (blame.suspicion != nullptr && !telltale && blame.side == Side::copy) {
        message += " " + blame.suspicion->message;
    }

    // Several tools lose an extension in the same way, so there a second table proves nothing.
    const bool lost_extension = telltale && (telltale->kind == habit::lost_event_extension ||
                                             telltale->kind == habit::lost_umask_extension);
    Blame verdict = blame;
    if (telltale && blame.side == Side::unknown && right.book->is_vendor() &&
        (lost_extension || !catalog.has_echo(wrong))) {
        verdict.side = Side::copy;
    }
    Observation& observation =
        observe_disagreement(out, platform, {pair}, verdict, telltale.has_value(), message);
    observation.headline = headline;
    if (stray != nullptr) {
        observation.location = Location{wrong.event->table->path, stray->line};
        observation.fix = fmt::format("Correct the name on line {}, so that {} gets {}.",
                                      stray->line, wrong.event->name, observation.expected);
    } else if (is_misflagged_as_offcore(wrong, right)) {
        observation.fix = fmt::format("Give {} the code {}, and remove its offcore flag.",
                                      wrong.event->family, hex(wanted[Field::event]));
    }
    if (const auto unproven = unproven_cpus(catalog, pair);
        verdict.side == Side::copy && !unproven.empty()) {
        observation.fix +=
            fmt::format(" Do so for {} only: the table also serves {}, where it may be right.",
                        describe(platform.cpus), describe(unproven));
    }
    withdraw_unwritable(catalog, wrong, wanted, observation);
    if (telltale && std::ranges::count(habit::all, telltale->kind) != 0) {
        observation.slip = telltale->kind;
    } else if (!fields.empty() &&
               (fields.front() == Field::port_mask || fields.front() == Field::fc_mask)) {
        observation.cause = "port and class filters";
    }
}

} // namespace

void check_encoding_mismatch(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        for (const Pair& pair : platform.disagreements) {
            // fixed-placeholder reports the reference.
            if (pair.reference->book->is_vendor() || !has_placeholder(*pair.reference)) {
                report_difference(catalog, platform, pair, out);
            }
        }
        for (const Pair& pair : platform.pairs) {
            const Comparison comparison = compare_entries(*pair.reference, *pair.copy);
            if (comparison.likeness == Likeness::equivalent) {
                Observation& observation = out.add(
                    *pair.copy, Severity::note,
                    fmt::format("{} and {} encode {} differently, but it counts the same: {}.",
                                title_of(pair.copy->book->source),
                                title_of(pair.reference->book->source), pair.copy->event->name,
                                comparison.reason));
                observation.cite(*pair.reference).cause = comparison.reason;
                observation.cpus = platform.cpus;
                observation.source_is_at_fault = false;
            }
        }
    }
}

} // namespace evcheck
