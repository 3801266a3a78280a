// Which tables cover which CPUs, and what is installed: the output of cpus, version and fetch.
#pragma once

#include "eventdb/database.hpp"
#include "eventdb/table_store.hpp"

namespace evcheck {

enum class Rendering { text, json };

std::string render_cpus(const Database& database, const std::vector<CpuId>& cpus, Rendering as);
std::string render_versions(const Database& database, Rendering as);
std::string render_fetched(const std::vector<FetchedTables>& fetched, Rendering as);

} // namespace evcheck
