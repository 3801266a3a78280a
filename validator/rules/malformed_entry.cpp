// What a loader could not turn into an event.
#include "validator/rule.hpp"

namespace evcheck {
namespace {

Severity severity_of(ProblemKind kind) {
    switch (kind) {
    case ProblemKind::malformed:
        return Severity::error;
    case ProblemKind::orphaned:
    case ProblemKind::unencodable:
        return Severity::warning;
    case ProblemKind::unsupported:
        break;
    }
    // The limit is evcheck's, not the table's.
    return Severity::note;
}

std::string message_for(const Table& table, const LoadProblem& problem) {
    if (problem.kind == ProblemKind::unencodable) {
        return fmt::format("{} lists {}, but cannot encode it: {}.", title_of(table.source),
                           problem.entry, problem.cause);
    }
    return fmt::format("{}{}{}.", problem.entry, problem.entry.empty() ? "" : ": ", problem.cause);
}

} // namespace

void check_malformed_entry(const Catalog& catalog, Observations& out) {
    for (const auto& table : catalog.database().tables()) {
        for (const LoadProblem& problem : table->problems) {
            Observation& observation =
                out.add(*table, problem.line, problem.entry, severity_of(problem.kind),
                        message_for(*table, problem));
            observation.aspect = Aspect::syntax;
            observation.identity = observation.found = problem.cause;
            observation.cause =
                problem.kind == ProblemKind::unsupported ? "unsupported" : problem.cause;
            if (problem.kind == ProblemKind::orphaned) {
                observation.fix = "Correct the name, add what is missing, or remove the line.";
            } else if (problem.kind == ProblemKind::unencodable) {
                observation.fix = "Correct the entry so that it can be encoded, or remove it.";
            }
            observation.source_is_at_fault = problem.kind != ProblemKind::unsupported;
        }
    }
}

} // namespace evcheck
