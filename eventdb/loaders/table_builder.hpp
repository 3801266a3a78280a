// What every loader shares: a table under construction, and the step that completes an event.
#pragma once

#include "eventdb/database.hpp"
#include "eventdb/event_names.hpp"

namespace evcheck::loaders {

/// More entries in one file are refused. The largest published file has under 4,000.
inline constexpr std::size_t max_entries = 200'000;

/// What is known of a table before it is read.
struct TableOrigin {
    Source source = Source::intel;
    std::string name;
    std::string path;
    std::string version;
    std::vector<CpuId> cpus;
    std::string core_pmu = "cpu";
};

struct LoadContext {
    const LoadRequest& request;
    const Database& database; // for the PMUs' layouts
    NameFilter filter;
};

using Tables = std::vector<std::unique_ptr<Table>>;

class TableBuilder {
public:
    TableBuilder(const LoadContext& context, TableOrigin origin);

    Table& table() { return *table_; }
    /// The CPU whose register layouts apply.
    const CpuId& cpu() const { return cpu_; }
    const Pmu& layout(std::string_view pmu);
    bool wants(std::string_view family) const { return context_.filter.passes(family); }
    bool wants_code(std::uint64_t event) const { return context_.filter.passes_code(event); }

    /// Makes room for about so many, since events are slow to move.
    void expect(std::size_t entries);
    /// Derives the key and the raw config from the name, the PMU and the fields.
    void pack_and_add(Event event);
    /// For an event whose raw config is already set.
    void add(Event event);
    void report(ProblemKind kind, unsigned line, std::string_view entry, std::string cause);
    /// Throws FileError once the file has more entries than max_entries.
    void count_entry(unsigned line);

    /// A umask as perf and LIKWID give it, with the upper bytes folded in where the PMU has them.
    void set_folded_umask(Event& event, std::uint64_t umask);

    std::unique_ptr<Table> finish() { return std::move(table_); }

private:
    void complete_and_store(Event&& event);

    const LoadContext& context_;
    std::unique_ptr<Table> table_;
    CpuId cpu_;
    const Pmu* last_layout_ = nullptr;
    std::size_t entries_ = 0;
};

} // namespace evcheck::loaders
