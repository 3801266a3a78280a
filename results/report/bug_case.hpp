// One root cause, with the findings and measurements that bear on it.
#pragma once

#include "results/report/inputs.hpp"

namespace evcheck {

struct Measurement {
    const SavedResult* result = nullptr;
    const Check* check = nullptr;
};

struct BugCase {
    Finding finding; // made from the failed check, if no lint found the cause
    Source recipient = Source::intel;
    bool is_question = false; // nothing shows for certain that the recipient is wrong
    bool is_measured_only = false;
    std::vector<Measurement> measurements; // failures first
    bool failed_a_check = false;           // a suspect entry did

    /// The recipient's entries that the finding is about. They point into `finding`.
    std::vector<const Evidence*> suspects() const;
    bool is_suspect(const Evidence& evidence) const;
};

/// Notes, findings about command lines, and tables without an upstream make no case. The cases
/// point into `inputs`.
std::vector<BugCase> gather_bug_cases(const ReportInputs& inputs);

} // namespace evcheck
