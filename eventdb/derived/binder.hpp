// What the inputs of formulas select, each looked up as its own tool would.
#pragma once

#include "eventdb/database.hpp"
#include "eventdb/derived/sheet.hpp"
#include "eventdb/loaders/likwid_checkout.hpp"

#include <span>
#include <unordered_map>

namespace evcheck::derived {

/// How far metrics that use each other are followed.
inline constexpr unsigned max_reference_depth = 32;

enum class Outcome {
    found,
    reference, // another preset or metric
    outside,   // no event table describes it: a constant, an energy counter, a software event
    unknown,   // the tool's table is loaded, and lacks it
    unchecked, // the tool's table is not loaded
};

struct Bound {
    Outcome outcome = Outcome::unchecked;
    std::vector<const Event*> entries; // of the tool's own table; several for joined umasks
    Place reference;
    std::string pmu;
    /// With all options applied. Where the tool's table cannot say, from another table.
    std::optional<RawConfig> raw;
    std::string modifiers; // perf's letters
    std::string alias;     // the kernel's name, if perf should be given that
    std::string refusal;   // libpfm4's words
    std::string obstacle;  // why Linux will not count it, as a clause
};

/// Finds events by a name of each. A model has thousands, of which its formulas use few.
class EventIndex {
public:
    EventIndex() = default;
    EventIndex(const std::vector<const Table*>& tables, std::string Event::* name);

    /// In the order of the tables.
    std::vector<const Event*> find(std::string_view name) const;

private:
    struct Slot {
        std::size_t hash = 0;
        const Event* event = nullptr;
    };

    std::string Event::* name_ = &Event::key;
    std::vector<Slot> slots_; // by hash
};

/// Remembers its answers, which live as long as it does. It may call libpfm4, so one thread at a
/// time may use any binder.
class Binder {
public:
    explicit Binder(const Database& database) : database_(database) {}

    const Database& database() const { return database_; }
    /// `input` is one of the definition's own.
    const Bound& bind(const Place& place, const Input& input);
    /// The CPU whose tables serve the sheet.
    CpuId cpu_of(const Sheet& sheet) { return scope_of(sheet).cpu; }
    /// The tool's own event tables for the sheet.
    const std::vector<const Table*>& tables_of(const Sheet& sheet) {
        return scope_of(sheet).tables;
    }
    /// The counters that LIKWID's list allows an entry, as written there: "PMC0|PMC1". Empty if
    /// unknown.
    std::string_view counter_limit(const Event& entry);
    /// The counters that LIKWID has for the sheet's CPU. Empty unless the list is in a checkout.
    const loaders::CounterNames& counter_names(const Sheet& sheet);
    /// All presets or metrics of that name which the tool has for the same CPUs, itself included.
    std::span<const Place> namesakes(const Place& place);
    /// The definition and all that it refers to, each once, down to max_reference_depth.
    std::vector<Place> with_references(const Place& place);

    /// All that sheets with the same source and CPUs share.
    struct Scope {
        CpuId cpu;
        std::vector<const Table*> tables;
        EventIndex events;
        std::unordered_map<std::string, std::vector<Place>> definitions; // by lower-case name
        std::unordered_map<std::string, Bound> answers;
        std::optional<loaders::CounterNames> counter_names;
    };

private:
    Scope& scope_of(const Sheet& sheet);
    const Bound& look_up(const Place& place, const Input& input);

    const Database& database_;
    std::map<std::pair<Source, std::vector<CpuId>>, Scope> scopes_;
    std::map<const Sheet*, Scope*> by_sheet_;
    std::map<Place, Bound> references_;
    std::unordered_map<const Definition*, std::vector<const Bound*>> by_input_;
    std::map<const Table*, std::map<unsigned, std::string>> limits_; // by the EVENT_ line
};

/// The event tables that the sheet's tool has for the first of its CPUs that has any.
std::vector<const Table*> own_tables(const Database& database, const Sheet& sheet);

/// For perf's -e; empty if perf cannot count it.
std::string perf_spelling(const Bound& bound, const Database& database, const CpuId& cpu);

} // namespace evcheck::derived
