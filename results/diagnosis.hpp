// The answer of 'evcheck doctor', for a terminal and as JSON.
#pragma once

#include "eventdb/database.hpp"
#include "eventdb/support/json.hpp"
#include "experiments/doctor/diagnosis.hpp"
#include "results/style.hpp"

namespace evcheck {

/// `database` has the tables of the machine's CPU.
std::string render_diagnosis(const doctor::Diagnosis& diagnosis, const Database& database,
                             const Style& style = {});
Json diagnosis_to_json(const doctor::Diagnosis& diagnosis, const Database& database);

} // namespace evcheck
