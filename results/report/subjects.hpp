// What the reports call a check and its outcome. matrix.hpp declares the rest of subjects.cpp.
#pragma once

#include "experiments/check.hpp"

namespace evcheck {

/// What subject_of() spells out, within one experiment: the quantity and the event.
using SubjectKey = std::pair<std::string_view, std::string_view>;

std::string subject_text(Experiment experiment, const SubjectKey& key);

} // namespace evcheck
