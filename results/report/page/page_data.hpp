// The parts of the page's data. Each adds its keys to one JSON object, which data/page/ reads.
#pragma once

#include "results/report/matrix.hpp"

#include <unordered_map>

namespace evcheck::page {

/// The places in ReportInputs::findings of the findings that each check bears on.
using FindingsOfChecks = std::unordered_map<const Check*, std::vector<std::size_t>>;

/// "matrix", "hosts" and "checks".
void add_hosts(const Matrix& matrix, const FindingsOfChecks& findings, Json& data);

/// "findings", "layouts", "rules" and "sources".
void add_findings(const std::vector<Finding>& findings, Json& data);

/// "cpus": what the script needs to read a CPU's name as --cpu does.
void add_cpu_names(Json& data);

/// "broadwell-ep", or the id of a CPU that evcheck does not know.
std::string short_name(const CpuId& cpu);

} // namespace evcheck::page
