// The events that a command opens without naming them.
#pragma once

#include "eventdb/database.hpp"
#include "validator/commands/perf_command.hpp"

namespace evcheck::commands {

/// The command with an option for each list of such events. The rules then check them like any
/// other, and the option that implies them counts as examined.
PerfCommand with_implied_events(PerfCommand command, const Database& database, const CpuId& cpu);

} // namespace evcheck::commands
