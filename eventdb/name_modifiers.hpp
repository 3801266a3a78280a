// What may follow an event's name after a colon, in libpfm4's, perf's, LIKWID's or Intel's words.
#pragma once

#include "eventdb/event.hpp"

namespace evcheck {

struct NameModifiers {
    std::optional<std::uint64_t> cmask;
    std::optional<std::uint64_t> load_latency;
    std::optional<bool> edge;
    std::optional<bool> invert;
    std::optional<bool> any_thread;
    std::string perf_letters; // "u", "k", "pp"

    /// Returns false for a word that is no modifier. Throws UsageError for a bad value.
    bool add(std::string_view word);

    bool changes_fields() const;
    void apply(Encoding& encoding) const;
    /// ":c=1:u". An uncore PMU calls its threshold "t".
    std::string libpfm_suffix(bool is_core) const;
};

} // namespace evcheck
