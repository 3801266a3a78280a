#include "setup.hpp"

#include "support/paths.hpp"

#include <fmt/core.h>

namespace evcheck::test {
namespace {

LoadRequest request_for(const CpuId& cpu, bool public_tables,
                        const std::optional<std::string>& sysfs) {
    LoadRequest request{.cpus = {cpu}, .cpus_were_given = true, .sysfs = sysfs};
    if (public_tables) {
        request.paths = {shared_path("tables/intel-perfmon"), shared_path("tables/perf-pmu-events"),
                         shared_path("tables/likwid")};
    }
    return request;
}

} // namespace

ExplainSetup::ExplainSetup(const CpuId& cpu, bool public_tables,
                           const std::optional<std::string>& sysfs, commands::MachineState machine)
    : request_(request_for(cpu, public_tables, sysfs)), database_(load_database(request_)),
      explainer_(database_, cpu, sysfs ? commands::read_machine_state(*sysfs) : std::move(machine),
                 [this] {
                     LoadRequest wider = request_;
                     wider.all_cpus = true;
                     return load_database(wider);
                 }) {
    explainer_.search_in(request_);
}

commands::Explanation ExplainSetup::explain(const std::string& line) {
    return explainer_.explain(commands::parse_perf_command({line}));
}

commands::ScriptExplanation ExplainSetup::explain_all(const commands::Script& script) {
    return commands::explain_script(explainer_, request_.cpus.front(), script);
}

std::string summarise(const commands::Explanation& explanation) {
    std::string text;
    for (const Finding& finding : explanation.findings) {
        text +=
            fmt::format("{} {}: {}\n", to_string(finding.severity), finding.rule, finding.message);
    }
    return text;
}

bool is_quiet(const commands::Explanation& explanation) {
    return explanation.findings.empty() || explanation.findings.front().severity == Severity::note;
}

} // namespace evcheck::test
