// What a rule reports, about a table or a command line.
#pragma once

#include "eventdb/cpu_id.hpp"
#include "eventdb/event.hpp"

namespace evcheck {

enum class Severity { error, warning, note };

std::string_view to_string(Severity severity);
std::optional<Severity> parse_severity(std::string_view name);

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
};

/// "RULE-" and a hash of `identity`, which should name the root cause and no line or folder.
std::string finding_id(std::string_view rule, std::string_view identity);

} // namespace evcheck
