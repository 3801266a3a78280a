#include "validator/code_findings.hpp"

#include "eventdb/layout.hpp"

#include <fmt/core.h>

namespace evcheck {

std::vector<Finding> findings_about_code(commands::Explainer& explainer, const Pmu& layout,
                                         const CpuId& cpu, const Decoded& decoded) {
    const EventSpec event = perf_raw_spelling(decoded.raw, layout)
                                ? EventSpec{.form = SpecForm::raw, .raw = decoded.raw.config}
                                : perf_spec(decoded.raw, layout, cpu);
    const std::string spec = to_string(event);
    std::vector<Finding> findings =
        explainer
            .explain(
                {.options = {{"event", "", commands::plain_word(spec), {{.events = {event}}}}}})
            .findings;
    if (!decoded.names.empty()) {
        return findings;
    }
    Finding unnamed{.id = finding_id("no-exact-name", spec + to_string(cpu)),
                    .rule = "no-exact-name",
                    .severity = Severity::note,
                    .cpus = {cpu},
                    .events = {spec},
                    .message = fmt::format("No loaded table names {}.", spec)};
    for (const NearName& near : decoded.nearest) {
        const std::string text = fmt::format("{} has {}.", near.event->name, near.difference);
        unnamed.message.append(" ").append(text);
        unnamed.evidence.push_back(evidence_from(*near.event, text));
    }
    findings.push_back(std::move(unnamed));
    return findings;
}

} // namespace evcheck
