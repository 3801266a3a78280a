// What a rule reports, about a table or a command line.
#pragma once

#include "eventdb/cpu_id.hpp"
#include "validator/code.hpp"

namespace evcheck {

enum class Severity { error, warning, note };

std::string_view to_string(Severity severity);
std::optional<Severity> parse_severity(std::string_view name);

/// What a finding is about. Faults in one aspect of one entry have one root cause.
enum class Aspect {
    encoding,
    counters,
    precision,
    metric,
    syntax, // of a table or a command line
    usage,  // of an event by a command line
};

std::string_view to_string(Aspect aspect);
std::optional<Aspect> parse_aspect(std::string_view name);

/// What one witness says.
struct Evidence {
    std::string source; // a Source's name, or "kernel", "evcheck", "hardware"
    std::string text;   // one sentence that stands alone
    // Where the witness is a table's entry:
    std::string table;
    std::string version;
    std::string event;
    std::string pmu;
    std::optional<RawConfig> raw;
    std::optional<Location> location;
    /// For libpfm4: the string to encode, and the codes that the library gives for it.
    std::string request;
    std::vector<std::uint64_t> codes;
    bool is_faulty = false; // what the finding is about, and no witness
};

/// The entry as a witness, with every field filled in.
Evidence evidence_from(const Event& event, std::string text);

/// What each source calls some bits of a register.
struct BitPicture {
    struct Row {
        std::string source;
        std::vector<std::string> labels; // one per entry of `bits`
    };
    std::string register_name;
    std::vector<unsigned> bits;
    std::vector<unsigned> disputed;
    std::vector<Row> rows;
};

/// The right value of one field of one faulty entry. Unless the finding is an error, it is only
/// what the evidence suggests.
struct Correction {
    std::string event; // or the name of an offcore matrix row or of a kernel alias
    Field field = Field::event;
    std::uint64_t old_value = 0;
    std::uint64_t new_value = 0;
    // The entry's place, as in its Evidence.
    std::string table;
    std::string pmu;
    std::optional<Location> location;
    /// Where it holds. The table may also serve CPUs on which the old value is right.
    std::vector<CpuId> cpus;
};

/// A correction to the text of a group, preset or metric: one piece of one line.
struct TextEdit {
    std::string name; // of the group, preset or metric
    Location location;
    std::string old_text; // stands once in that line
    std::string new_text;

    bool operator==(const TextEdit&) const = default;
};

/// A group, preset or metric that counts with a faulty entry.
struct Reached {
    Source source = Source::likwid;
    std::string name;
    std::vector<CpuId> cpus;
};

/// One hunk of a unified diff.
struct PatchHunk {
    Location location; // of its first line
    std::string text;  // the lines below the "@@" line
};

struct Finding {
    std::string id; // stable when lines move or other findings come and go
    std::string rule;
    Severity severity = Severity::warning;
    std::optional<Source> source; // the one at fault, if that can be told
    std::vector<CpuId> cpus;
    std::vector<std::string> events; // every affected name
    std::string message;
    std::vector<Evidence> evidence; // the faulty entries first
    std::optional<Location> location;
    std::string found;
    std::string expected;
    std::string fix;
    std::optional<BitPicture> picture;
    Aspect aspect = Aspect::encoding;
    std::string headline;                // the fault without its reasons and without a full stop
    std::vector<Correction> corrections; // none where no right value is known
    std::vector<TextEdit> edits;         // only where the correction is certain
    std::vector<Reached> reaches;
    std::vector<PatchHunk> patch; // the corrections that passed a second lint; see docs/fix.md
    std::vector<std::string> unpatched; // the faulty entries that a patch leaves as they are
};

/// The evidence from `source` that is at fault. Where none is marked, as in findings that the first
/// release saved, that is the leading entries with an affected name.
std::vector<const Evidence*> faulty_entries(const Finding& finding, std::string_view source);

/// The encoding with the corrected field. Counters, precision and the MSR are not part of it.
Encoding corrected_encoding(Encoding encoding, const Correction& correction);

/// "RULE-" and a hash of `identity`, which should name the root cause and no line or folder.
std::string finding_id(std::string_view rule, std::string_view identity);

} // namespace evcheck
