// What an event in perf's output counted, worked out from its spelling.
#pragma once

#include "experiments/dram_events.hpp"
#include "experiments/judge/judge.hpp"

namespace evcheck {

enum class Traffic { none, reads, writes, reads_and_writes, home_agent_reads };

/// A core event's part in counting DRAM reads.
struct CoreRole {
    Locality locality = Locality::local;
    std::vector<Claim> claims;
    bool as_in_recipe = false; // it has the recipe's supplier bits
    bool is_addend = false;    // a later term of the recipe's sum
    bool is_narrower = false;  // it may leave out some reads that its requests cause
    bool is_wider = false;     // it may count more than DRAM
    std::uint64_t requests = 0;
    bool is_contrary = false;     // it has none of the supplier bits that the recipe has for it
    bool misses_clusters = false; // under sub-NUMA clustering it counts the near cluster only
};

struct RecordedEvent {
    std::string name; // without a box's number, and with the kind of PMU where perf gave one
    std::string pmu;  // the kind, if known
    std::optional<unsigned> box;
    std::optional<RawConfig> raw;
    /// Equal for two spellings of the same thing on the same box.
    std::string identity;
    /// An uncore event that old versions of perf also programmed into the core PMU.
    bool is_stray = false;

    Traffic traffic = Traffic::none;
    unsigned part = 0; // the sub-channel
    unsigned parts = 1;
    std::optional<double> most_bytes_per_second; // for one socket
    unsigned most_sockets = 1;
    std::vector<CoreRole> roles; // several if the tables disagree

    unsigned most_boxes = 0;    // in a socket of any CPU; 0 if not known
    bool is_filtered = false;   // by privilege level, to guests or the host, or to busy time
    bool is_some_boxes = false; // a pattern such as "uncore_imc_[01]" chose them
    bool is_per_core = false;   // percore=1
};

/// `dram` is null without a recipe.
RecordedEvent identify(const Count& count, const RecordingContext& context, const DramEvents* dram);

/// The 64-byte lines that a count of DRAM traffic stands for, whichever unit perf scaled it to.
/// Nothing for another unit.
std::optional<double> lines_of(const Count& count);

} // namespace evcheck
