#include "validator/code_findings.hpp"

#include <fmt/core.h>

namespace evcheck {

std::vector<Finding> findings_about_code(const Database& /*database*/, const CpuId& cpu,
                                         const std::string& query, const Decoded& decoded) {
    if (!decoded.names.empty()) {
        return {};
    }
    Finding finding{.id = finding_id("no-exact-name", query + decoded.pmu + to_string(cpu)),
                    .rule = "no-exact-name",
                    .severity = Severity::note,
                    .cpus = {cpu},
                    .events = {query},
                    .message = fmt::format("No loaded table names {} on {}.", query, decoded.pmu)};
    for (const NearName& near : decoded.nearest) {
        const std::string text = fmt::format("{} has {}.", near.event->name, near.difference);
        finding.message += ' ' + text;
        finding.evidence.push_back(evidence_from(*near.event, text));
    }
    return {finding};
}

} // namespace evcheck
