// One PMU's table as libpfm4's source writes it, and how the library encodes from it.
#pragma once

#include "eventdb/libpfm/library.hpp"
#include "eventdb/loaders/as_built.hpp"

#include <array>
#include <bitset>
#include <unordered_map>

namespace evcheck::libpfm {

/// The library has one encoder for each.
enum class Scheme { intel_core, intel_server_uncore, nehalem_uncore, amd, netburst, arm, power };

enum class EntryFlag {
    is_default,
    precise,
    alone,           // no other umask of its group may join it
    one_group,       // an event's umasks must all be of one group
    last_group,      // no umask of a higher group may join it
    only_with_first, // besides its own group, only group 0 may join it
    needs_group,     // it needs a umask of `needed_group`
    group_optional,  // its group needs no default
    has_event_code,  // the umask's low byte replaces the event code
    offcore,         // the umasks are the value of an extra register
    frontend,        // the same
    load_latency,
    frontend_threshold,
    always_filtered,
    no_modifiers,
    deprecated,
    ibs_fetch,
    ibs_op,
    count,
};

/// Where `.member = value` stands in the table's file. Line 0 if the member is left out.
struct MemberPlace {
    unsigned line = 0;
    bool is_in_macro = false; // the line is in a #define, which other entries may share
};

/// What events and umasks both have. A umask's members have a leading 'u' in Intel's tables.
struct SourceEntry {
    struct Places {
        MemberPlace name;
        MemberPlace code; // of the name, where an alias has no code
        MemberPlace counters;
        MemberPlace flags;
    };

    std::string name;
    std::string description;
    std::string alias_of;
    /// As written. An Intel umask lies 8 bits up, in its place in the event select, and so does
    /// the value of an offcore or frontend register.
    std::uint64_t code = 0;
    std::uint64_t counters = 0;
    std::uint32_t needed_modifiers = 0;
    std::bitset<static_cast<std::size_t>(EntryFlag::count)> flags;
    Places places;

    bool has(EntryFlag flag) const { return flags[static_cast<std::size_t>(flag)]; }
};

struct SourceUmask : SourceEntry {
    std::array<std::uint64_t, 2> filters{}; // low half: bits to set; high half: bits to clear
    unsigned group = 0;
    unsigned needed_group = 0;
    std::uint32_t fixed_modifiers = 0;
};

struct SourceEvent : SourceEntry {
    std::vector<SourceUmask> umasks;
    std::unordered_map<std::string, std::size_t> umask_places; // by upper-case name
    unsigned groups = 0;
    std::uint32_t modifiers = 0;

    const SourceUmask* umask(std::string_view wanted) const;
};

/// A setting such as "c=1".
struct Modifier {
    std::string_view macro; // that gives its bit in the modifier masks
    std::string_view name;
    unsigned word = 0; // 0: the event select; 1 and 2: the filters; 3: kept apart
    unsigned shift = 0;
    unsigned width = 0;
    std::uint64_t least = 0;
    std::uint32_t bit = 0;
};

/// Without their bits, which are the tree's to say.
std::vector<Modifier> modifiers_of(Scheme scheme);

struct SourcePmu {
    std::string name;
    std::string file;
    Scheme scheme = Scheme::intel_core;
    bool counts_user = false;
    bool counts_kernel = false;
    bool edge_needs_threshold = false;
    bool has_occupancy_events = false;
    bool has_opcode_filter = false; // Skylake's CHA
    bool lists_filters = false;     // shows a filter where a umask has no code
    std::vector<Modifier> modifiers;

    std::vector<SourceEvent> events; // those of this model that a name can reach
    std::unordered_map<std::string, std::size_t> event_places; // by upper-case name
    std::vector<LoadProblem> problems;
    std::vector<BuildDifference> differences;

    const SourceEvent* event(std::string_view wanted) const;
};

/// What the compiled library's API would give. The results point into `pmu`.
UmaskInfo listing_of(const SourceEvent& event);
Attributes attributes_of(const SourcePmu& pmu, const SourceEvent& event);
Encoded encode(const SourcePmu& pmu, std::string_view request);

/// By the table's source tree if it has one, else by the installed library.
Encoded encode_in(const Table& table, const std::string& request);

/// Where an entry is written. Both are null unless it is from a source tree.
struct WrittenEntry {
    const SourceEvent* event = nullptr;
    const SourceUmask* umask = nullptr; // null also for an event without umasks
};
/// `name` is "EVENT" or "EVENT:UMASK".
WrittenEntry find_written(const Table& table, std::string_view name);

} // namespace evcheck::libpfm
