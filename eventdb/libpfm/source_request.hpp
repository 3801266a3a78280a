// An event string, resolved against a source tree's table.
#pragma once

#include "eventdb/libpfm/source_pmu.hpp"

namespace evcheck::libpfm {

struct SourceRequest {
    struct Setting {
        const Modifier* modifier;
        std::uint64_t value;
    };

    const SourceEvent* event = nullptr;
    std::vector<const SourceUmask*> umasks;   // those named, with aliases replaced
    std::vector<const SourceUmask*> defaults; // for the groups that none was named of
    std::optional<std::uint64_t> raw_umask;
    std::vector<Setting> settings;

    std::optional<std::uint64_t> setting(std::string_view name) const;
    /// Whether a named umask has the flag.
    bool names(EntryFlag flag) const;
};

/// Fills in `request`, and returns libpfm4's status: PFM_SUCCESS, or why it refuses.
int resolve_request(const SourcePmu& pmu, std::string_view text, SourceRequest& request);

} // namespace evcheck::libpfm
