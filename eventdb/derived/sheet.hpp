// Groups, presets and metrics, as every loader yields them.
#pragma once

#include "eventdb/cpu_id.hpp"
#include "eventdb/derived/formula.hpp"
#include "eventdb/event.hpp"

#include <memory>

namespace evcheck::derived {

enum class Kind { group, preset, metric };

std::string_view to_string(Kind kind);

/// Something that a formula counts with: an event, or another preset or metric.
struct Input {
    std::string variable; // what the formulas call it: "PMC0:EDGEDETECT", "N0", "a"
    std::string event;    // in the spelling of the source
    unsigned line = 0;
    bool is_constant = false; // of the machine, such as the number of sockets
    bool is_optional = false; // the formula asks whether it exists

    /// LIKWID's counter, without its options.
    std::string_view counter() const {
        return std::string_view(variable).substr(0, variable.find(':'));
    }
};

/// One figure that is printed. A group has many, a preset or metric one.
struct Quantity {
    std::string name; // without the unit
    std::string unit;
    double scale = 1; // applied to the formula's value
    Formula formula;
    unsigned line = 0;
    std::string written; // the formula as it stands in the line; empty if it cannot be edited there
};

struct Definition {
    std::string name;
    std::string perf_name; // where perf has the same metric under another name
    std::string description;
    std::string section; // what tells it from a namesake in the file: PAPI's first CPU line
    std::string core_pmu = "cpu";
    unsigned line = 0;
    std::vector<std::string> metric_groups;
    std::vector<Input> inputs;
    std::vector<Quantity> quantities; // those that could be read
    unsigned replaced_at = 0;         // the line of a later definition that takes its place

    bool answers_to(std::string_view wanted) const;
    bool belongs_to(std::string_view metric_group) const;
};

enum class FlawKind {
    syntax,
    undefined, // a variable that stands for nothing
    ignored,   // the tool passes over the line
};

/// What the loader could not make sense of.
struct Flaw {
    FlawKind kind = FlawKind::syntax;
    std::string definition;
    std::string subject; // the figure or word, to tell flaws of one definition apart
    unsigned line = 0;
    std::string cause; // a sentence
    // If the repair is certain:
    std::string old_text;
    std::string new_text;
};

/// One file, or what PAPI's file says for one of libpfm4's tables.
struct Sheet {
    Source source = Source::likwid;
    Kind kind = Kind::group;
    Dialect dialect = Dialect::likwid;
    std::string name; // "SPR/MEM_DP.txt", "papi_events.csv", "skylakex/skx-metrics.json"
    std::string path;
    std::string version;
    std::vector<CpuId> cpus;   // canonical and sorted
    std::string library_table; // PAPI's label
    /// It was read with all others of its source, so what they lack does not exist.
    bool is_from_whole_set = false;
    std::vector<Definition> definitions;
    std::vector<Flaw> flaws;

    bool covers(const CpuId& cpu) const;
};

using Sheets = std::vector<std::shared_ptr<Sheet>>;

/// A definition and where it stands.
struct Place {
    const Sheet* sheet = nullptr;
    const Definition* definition = nullptr;

    auto operator<=>(const Place&) const = default;
};

/// The event with all its options, as the tool would be asked for it.
std::string spelling_of(const Sheet& sheet, const Input& input);

/// "LIKWID's group MEM_DP".
std::string describe(const Sheet& sheet, std::string_view name);

/// "A, B and C", or the first few "and 12 more".
std::string some_of(const std::vector<std::string>& names, std::size_t most = 4);

} // namespace evcheck::derived
