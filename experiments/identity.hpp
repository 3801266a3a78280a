// Which machine and which tables a result comes from.
#pragma once

#include "eventdb/database.hpp"
#include "experiments/result.hpp"
#include "microbench/topology.hpp"

namespace evcheck {

std::vector<TableInUse> table_versions(const Database& database, const CpuId& cpu);

/// The CPU, the topology and the tables: what a plan knows.
Identity identity_of(const CpuId& cpu, const Topology& topology, const Database& database);

/// Adds this machine's name, microcode and kernel, and the time.
void stamp(Identity& identity);

} // namespace evcheck
