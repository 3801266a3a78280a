// Events as likwid-perfctr takes them: NAME:COUNTER[:OPTION]...
#pragma once

#include "eventdb/database.hpp"
#include "validator/commands/perf_command.hpp"

namespace evcheck::commands {

bool is_likwid_source(Source source);
/// Whether it stands in a likwid-perfctr command, or alone with one of LIKWID's counters.
bool is_for_likwid(PerfMode mode, const EventSpec& spec);
/// Empty if there is none.
std::string likwid_counter(const EventSpec& spec);
/// The entry of LIKWID's table with exactly this name, or null.
const Event* find_likwid_entry(const Database& database, const CpuId& cpu, const EventSpec& spec);

} // namespace evcheck::commands
