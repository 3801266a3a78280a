// One file of events, or one of libpfm4's PMUs.
#pragma once

#include "eventdb/cpu_id.hpp"
#include "eventdb/event.hpp"

#include <memory>

namespace evcheck {

struct AsBuilt;

enum class OffcorePart { request, response };

/// A building block of offcore values: a row of Intel's matrix, or a umask of libpfm4's event.
struct OffcoreTerm {
    std::string name;
    OffcorePart part = OffcorePart::request;
    std::uint64_t value = 0; // as listed, in its place in the MSR
    std::string description;
    unsigned line = 0;
};

/// A metric's mention of an event.
struct MetricReference {
    std::string metric;
    std::string event; // as written, with any modifiers
    unsigned line = 0;
};

enum class ProblemKind {
    malformed,   // not readable as the format defines it
    orphaned,    // belongs to no entry
    unencodable, // libpfm4 lists the entry and refuses to encode it
    unsupported, // well-formed, but evcheck cannot place it in the registers
};

/// Something in the file that did not become a complete event.
struct LoadProblem {
    ProblemKind kind = ProblemKind::malformed;
    unsigned line = 0;
    std::string entry; // its name, if it has one
    std::string cause;
};

/// Events point back to their table, so a table stays where it was made.
struct Table {
    Table() = default;
    Table(const Table&) = delete;
    Table& operator=(const Table&) = delete;

    Source source = Source::intel;
    std::string name; // "broadwellx_core.json", "broadwellx/cache.json", "bdw_ep"
    std::string path;
    std::string version;          // empty if the source states none
    std::vector<CpuId> cpus;      // canonical and sorted
    std::string core_pmu = "cpu"; // the PMU of its core events, offcore terms and metrics

    std::vector<Event> events;
    std::vector<OffcoreTerm> offcore_terms;
    std::vector<MetricReference> metric_references;
    std::vector<LoadProblem> problems;
    /// Null unless the table is source text that its tool builds into something else.
    std::shared_ptr<AsBuilt> as_built;
    /// It lists what the architecture defines, of which a core has only a part.
    bool is_architectural = false;

    /// The id need not be canonical, so one from the CPUID instruction will do.
    bool covers(const CpuId& cpu) const;
};

} // namespace evcheck
