// What a table rule sees in one entry. merge.hpp turns observations into findings.
#pragma once

#include "validator/catalog.hpp"
#include "validator/finding.hpp"

namespace evcheck {

/// A Correction as a rule knows it.
struct FieldChange {
    const Entry* entry = nullptr; // null for the observation's subject
    Field field = Field::event;
    std::uint64_t old_value = 0;
    std::uint64_t new_value = 0;
    std::vector<CpuId> cpus; // empty for those of the observation
};

struct Observation {
    std::string_view rule;
    Severity severity = Severity::warning;
    Aspect aspect = Aspect::encoding;
    Source source = Source::intel;
    bool source_is_at_fault = true; // false: nothing says which side is wrong
    std::vector<CpuId> cpus;
    /// A rule's observations of one source and PMU become one finding where this is equal. By
    /// default it is the entry's family.
    std::string cause;
    /// A slip such as a shifted digit, which is one cause even where different rules see it.
    std::string_view slip;

    Entries entries;
    std::vector<Evidence> subjects; // the suspects that are not entries: terms, metrics, lines
    std::vector<Evidence> witnesses;
    std::vector<std::string> other_spellings; // of a side that may be the wrong one

    std::string message;
    std::string found;
    std::string expected;
    std::string fix;
    std::optional<BitPicture> picture;

    std::string headline; // where the message goes on to give reasons
    std::vector<FieldChange> changes;
    bool takes_values = true; // false: no other value would help, so no other rule lends one
    /// The faulty value for the finding's id, where the entries' codes are not it. See
    /// identity.hpp.
    std::string identity;
    /// The line of the cause, where that is not the first entry's own.
    std::optional<Location> location;

    /// Corrects the first entry to `code`, and words `found`, `expected` and `fix`.
    Observation& expect(const Code& code);
    /// The same for one field of the first entry or of the subject, but with no `fix`.
    Observation& expect(Field field, std::uint64_t old_value, std::uint64_t new_value);
    /// Only corrects.
    Observation& correct(const Entry& entry, const Code& code);
    Observation& cite(const Entry& witness);
    Observation& cite(std::string witness, std::string text);
};

/// The fix where nothing says which side is wrong.
inline constexpr std::string_view check_both =
    "Check both against the vendor's current documentation, or measure them.";

/// The first warning or error about each entry's encoding.
using Suspicions = std::map<const Entry*, const Observation*>;

/// What one rule has seen.
class Observations {
public:
    Observations(std::string_view rule, const Suspicions& suspicions)
        : rule_(rule), suspicions_(&suspicions) {}

    Observation& add(const Entries& entries, Severity severity, std::string message,
                     Aspect aspect = Aspect::encoding);
    Observation& add(const Entry& entry, Severity severity, std::string message,
                     Aspect aspect = Aspect::encoding);
    /// About something in a table that is not an entry.
    Observation& add(const Table& table, unsigned line, const std::string& name, Severity severity,
                     std::string message);

    /// What the rules of the first stage have against the entry's encoding, or null.
    const Observation* suspicion(const Entry& entry) const;

    std::deque<Observation>& all() { return all_; }

private:
    std::string_view rule_;
    const Suspicions* suspicions_;
    std::deque<Observation> all_;
};

/// "libpfm4", "Intel", "LIKWID": the source in a sentence.
std::string_view title_of(Source source);
/// "NAME in TABLE is event 0x24, umask 0x3f."
Evidence state_entry(const Entry& entry);

} // namespace evcheck
