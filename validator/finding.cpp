#include "validator/finding.hpp"

#include "eventdb/support/text.hpp"
#include "eventdb/table.hpp"

#include <fmt/core.h>

namespace evcheck {

std::string_view to_string(Severity severity) {
    switch (severity) {
    case Severity::error:
        return "error";
    case Severity::warning:
        return "warning";
    case Severity::note:
        break;
    }
    return "note";
}

std::optional<Severity> parse_severity(std::string_view name) {
    for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
        if (equals_ignoring_case(trim(name), to_string(severity))) {
            return severity;
        }
    }
    return std::nullopt;
}

Evidence evidence_from(const Event& event, std::string text) {
    Evidence evidence{.source = std::string(to_string(event.source())),
                      .text = std::move(text),
                      .table = event.table->name,
                      .version = event.table->version,
                      .event = event.name,
                      .pmu = event.pmu,
                      .raw = event.raw,
                      .location = event.location()};
    if (event.libpfm) {
        evidence.request = event.libpfm->request;
        evidence.codes = event.libpfm->codes;
    }
    return evidence;
}

std::string finding_id(std::string_view rule, std::string_view identity) {
    // FNV-1a: baselines store these ids, so the hash must be the same in every build.
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char c : identity) {
        hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    }
    return fmt::format("{}-{:012x}", rule, hash >> 16);
}

} // namespace evcheck
