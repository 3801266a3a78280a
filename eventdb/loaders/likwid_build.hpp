// Builds a LIKWID list as LIKWID does, and notes where that departs from what is written.
#pragma once

#include "eventdb/loaders/as_built.hpp"
#include "eventdb/loaders/likwid_checkout.hpp"
#include "eventdb/loaders/likwid_encoding.hpp"
#include "eventdb/loaders/likwid_generator.hpp"

#include <unordered_map>

namespace evcheck::loaders {

/// A UMASK_ line as a person reads it.
struct WrittenLikwidEntry {
    std::string_view name;
    std::string_view family;
    unsigned event_line = 0;
    unsigned defaults_line = 0;       // 0 if no defaults apply
    std::optional<LikwidEntry> entry; // nothing if its EVENT_ line or the line itself is malformed
};

class LikwidBuild {
public:
    /// `lines` is the whole list. `counters` are those that exist, or empty if that is not known.
    LikwidBuild(TableBuilder& builder, const std::vector<std::string_view>& lines,
                CounterNames counters);

    /// For every line in turn. Returns whether it gives an entry.
    bool add_line(unsigned line, const std::optional<WrittenLikwidEntry>& written);
    /// Whether the line is a umask of an event whose code the request has no use for.
    bool skips(std::string_view line) const {
        return event_line_ != 0 && !builder_.wants_code(event_.numbers[0]) &&
               line.starts_with("UMASK_");
    }

private:
    struct Definition {
        unsigned line;
        std::string_view counters;
    };

    void add_entry(unsigned line, const GeneratedLine& generated,
                   const std::optional<WrittenLikwidEntry>& written);
    /// The line that makes the generator's entry differ from the written one, or 0.
    unsigned line_at_fault(unsigned line, const LikwidEntry& built,
                           const WrittenLikwidEntry& written) const;
    BuildDifference& blame_line(BuildEffect effect, std::string_view name, unsigned line,
                                unsigned cause_line);
    void check_usable(unsigned line, std::string_view name);

    TableBuilder& builder_;
    const std::vector<std::string_view>& lines_;
    CounterNames counters_;
    std::vector<BuildDifference>& differences_;
    GeneratedLine event_;
    unsigned event_line_ = 0;
    std::string_view defaults_owner_;
    std::vector<FieldValue> defaults_;
    unsigned defaults_line_ = 0;
    std::unordered_map<std::string_view, Definition> first_of_name_;
};

} // namespace evcheck::loaders
