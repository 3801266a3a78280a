// All loaded tables, joined on the CPUID.
#pragma once

#include "eventdb/pmu.hpp"
#include "eventdb/table.hpp"

#include <memory>

namespace evcheck {

namespace derived {
struct Sheet;
}

/// Gives a model another libpfm4 core table than data/libpfm_models.txt does.
struct LibpfmOverride {
    CpuId cpu;
    std::string table;
};

struct LoadRequest {
    std::vector<std::string> paths; // files or folders of any supported format
    std::vector<Source> sources;    // empty: all
    /// The CPUs asked about, canonical. A table that names no CPU belongs to these, if
    /// `cpus_were_given`.
    std::vector<CpuId> cpus;
    bool cpus_were_given = false;
    /// Load the tables of every CPU, not only those of `cpus`.
    bool all_cpus = false;
    /// The sysfs root of a machine with `cpus`.
    std::optional<std::string> sysfs;
    /// The CPU this process runs on, for which libpfm4's own detection decides.
    std::optional<CpuId> host;
    std::vector<LibpfmOverride> libpfm_overrides;
    /// If not empty, entries that cannot answer to one of these event names may be left out.
    std::vector<std::string> only_names;
    /// Read metric files too.
    bool metrics = false;
    /// Only the tables' names, versions and CPUs are wanted; entries may be left out.
    bool headers_only = false;
    /// Read LIKWID's groups, PAPI's presets and the formulas of metrics too.
    bool derived = false;
    /// Bytes to read in place of a file's own, by the path that its findings show.
    std::map<std::string, std::string> replaced_files;
    /// The CPU with its revision, if that is known: perf's map for Arm can go by it.
    std::optional<CpuId> exact_cpu;

    bool wants(Source source) const;
};

class Database {
public:
    /// Takes the table and points its events at it.
    const Table& add(std::unique_ptr<Table> table);
    /// These PMUs, read from sysfs, replace the built-in descriptions for `cpus`.
    void set_machine(std::vector<CpuId> cpus, std::vector<Pmu> pmus);
    void add_note(std::string note);

    const std::vector<std::unique_ptr<Table>>& tables() const { return tables_; }
    std::vector<const Table*> tables_for(const CpuId& cpu) const;
    /// Every CPU that some table covers, sorted.
    std::vector<CpuId> cpus() const;
    bool has(Source source) const;

    /// The entries with this name_key(), in table order. Searches linearly.
    std::vector<const Event*> find(const CpuId& cpu, std::string_view key) const;

    /// The sysfs PMUs, box by box; empty if none were read for this CPU.
    const std::vector<Pmu>& machine_pmus(const CpuId& cpu) const;
    /// The layout of one kind of PMU: the machine's own if at hand, else the built-in one.
    const Pmu& pmu(const CpuId& cpu, std::string_view kind) const;

    /// What the user should know about the loading itself, such as an unchecked libpfm4 version.
    const std::vector<std::string>& notes() const { return notes_; }

    /// The files of groups, presets and metrics. Their type is not part of the installed interface.
    const std::vector<std::shared_ptr<const derived::Sheet>>& sheets() const { return sheets_; }
    void add_sheet(std::shared_ptr<const derived::Sheet> sheet) {
        sheets_.push_back(std::move(sheet));
    }

private:
    std::vector<std::unique_ptr<Table>> tables_;
    std::vector<CpuId> machine_cpus_;
    std::vector<Pmu> machine_pmus_;
    std::vector<Pmu> machine_layouts_; // one per kind, named without a box number
    std::vector<std::string> notes_;
    std::vector<std::shared_ptr<const derived::Sheet>> sheets_;
};

/// Throws FileError for a file that cannot be read at all. A bad entry becomes a LoadProblem.
/// libpfm4 has global state, so one thread at a time may load.
Database load_database(const LoadRequest& request);

} // namespace evcheck
