// The options that the commands share: which CPU, which tables, and --json.
#pragma once

#include "cli/options.hpp"
#include "eventdb/database.hpp"

namespace evcheck::cli {

struct TableOptions {
    std::optional<std::string> cpu;
    std::vector<std::string> tables;
    std::vector<std::string> sources;
    std::optional<std::string> sysfs;
    std::vector<std::string> libpfm_tables;
    bool json = false;

    void declare(Options& options);

    /// The CPUs of --cpu, or this machine's.
    std::vector<CpuId> cpus() const;
    /// For commands that need one model. Throws UsageError if --cpu covers models that differ.
    CpuId one_cpu() const;
    /// For cpus(), with the default tables unless --tables is given, and with this machine's sysfs
    /// unless --cpu or --sysfs is. Adjust it, then pass it to load_tables.
    LoadRequest request() const;
};

/// load_database, with its notes on standard error.
Database load_tables(const LoadRequest& request);

/// The line that says what 'evcheck fetch' would add, if libpfm4 is the only table loaded and the
/// user chose none; else empty.
std::string fetch_hint(const TableOptions& options, const Database& database);

} // namespace evcheck::cli
