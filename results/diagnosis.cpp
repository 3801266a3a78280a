#include "results/diagnosis.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "results/finding_json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace evcheck {
namespace {

using doctor::Diagnosis;
using doctor::Probe;

std::string labelled_row(std::string_view label, std::string_view text) {
    return wrap(printable(text), fmt::format("  {:<26} ", printable(label)));
}

std::string table_summary(const Diagnosis& diagnosis, const Database& database) {
    std::map<Source, std::pair<std::size_t, std::string>> by_source;
    for (const Table* table : database.tables_for(canonical(diagnosis.host.cpu))) {
        auto& [events, version] = by_source[table->source];
        events += table->events.size();
        version = version.empty() ? table->version : version;
    }
    std::vector<std::string> parts;
    parts.reserve(by_source.size());
    for (const auto& [source, held] : by_source) {
        parts.push_back(fmt::format("{}{}{} ({})", to_string(source),
                                    held.second.empty() ? "" : " ", held.second,
                                    counted(held.first, "event")));
    }
    return parts.empty() ? "none covers this CPU" : join(parts, ", ");
}

std::string render_machine(const Diagnosis& diagnosis, const Database& database) {
    const doctor::Host& host = diagnosis.host;
    const auto& paranoid = diagnosis.conditions.paranoid;
    std::string text = labelled_row("CPU", describe(host.cpu));
    text += labelled_row("tables", table_summary(diagnosis, database));
    text += labelled_row("kernel", host.kernel);
    text += labelled_row("hypervisor", host.hypervisor.empty() ? "none" : host.hypervisor);
    text +=
        labelled_row("perf_event_paranoid", paranoid ? std::to_string(*paranoid) : "not readable");
    text += labelled_row("user", host.user_id == 0 ? "root" : std::to_string(host.user_id));
    text += labelled_row("capabilities", host.capabilities.empty()
                                             ? "neither CAP_PERFMON nor CAP_SYS_ADMIN"
                                             : join(host.capabilities, ", "));
    return text + labelled_row("NMI watchdog", host.nmi_watchdog
                                                   ? (*host.nmi_watchdog ? "on" : "off")
                                                   : "not in this kernel");
}

std::string render_pmus(const Diagnosis& diagnosis) {
    std::string text;
    std::vector<std::string> everywhere;
    for (const doctor::PmuSummary& pmu : diagnosis.pmus) {
        if (pmu.cpus.empty()) {
            everywhere.push_back(pmu.kind);
            continue;
        }
        text += labelled_row(
            pmu.kind,
            fmt::format("{}socket{} {} (CPU{} {})",
                        pmu.boxes == 1 ? "" : fmt::format("{} boxes, ", pmu.boxes),
                        pmu.sockets.size() == 1 ? "" : "s", format_number_list(pmu.sockets),
                        pmu.cpus.size() == 1 ? "" : "s", format_number_list(pmu.cpus)));
    }
    return text +
           labelled_row("on every CPU", everywhere.empty() ? "none" : join(everywhere, ", "));
}

std::string render_probe(const Probe& probe, const Style& style) {
    std::string result =
        probe.samples == 0 ? "works" : "works: " + counted(probe.samples, "sample");
    Tone tone = Tone::good;
    if (probe.outcome == doctor::Outcome::beyond_cpu) {
        result = "this CPU has no such level";
        tone = Tone::quiet;
    } else if (probe.outcome != doctor::Outcome::works) {
        result = fmt::format("{}: {}", to_string(probe.outcome), probe.refusal.cause);
        tone = Tone::bad;
    }
    std::string line = labelled_row(probe.name, result);
    line.pop_back();
    return style.paint(tone, line) + "\n";
}

std::string render_obstacles(const Diagnosis& diagnosis) {
    std::string text = diagnosis.obstacles.empty() ? "  none\n" : "";
    for (const doctor::Obstacle& obstacle : diagnosis.obstacles) {
        text += wrap(to_string(obstacle.refusal), "  - ");
        if (!obstacle.command.empty()) {
            text += fmt::format("      {}\n", obstacle.command);
        }
    }
    return text;
}

template <typename Value>
Json or_null(const std::optional<Value>& value) {
    return value ? Json(*value) : Json();
}

Json or_null(const std::string& text) {
    return text.empty() ? Json() : Json(text);
}

} // namespace

std::string render_diagnosis(const Diagnosis& diagnosis, const Database& database,
                             const Style& style) {
    std::string trials;
    std::string_view pmu;
    for (const Probe& probe : diagnosis.probes) {
        if (std::exchange(pmu, probe.pmu) != probe.pmu && is_core_pmu(pmu) && pmu != "cpu") {
            trials += fmt::format(" on {}:\n", pmu);
        }
        trials += render_probe(probe, style);
    }
    const auto section = [&](std::string_view title, const std::string& body) {
        return fmt::format("{}\n{}", style.paint(Tone::strong, title), body);
    };
    return join({section("Machine", render_machine(diagnosis, database)),
                 section("PMUs", render_pmus(diagnosis)), section("Tried", trials),
                 section("Obstacles", render_obstacles(diagnosis))},
                "\n");
}

Json diagnosis_to_json(const Diagnosis& diagnosis, const Database& database) {
    const doctor::Host& host = diagnosis.host;
    Json document = new_document("doctor");
    document["cpu"] = to_string(host.cpu);
    document["tables"] = tables_to_json(database);
    document["kernel"] = host.kernel;
    document["hypervisor"] = or_null(host.hypervisor);
    document["perf_event_paranoid"] = or_null(diagnosis.conditions.paranoid);
    document["user"] = host.user_id;
    document["capabilities"] = host.capabilities;
    document["nmi_watchdog"] = or_null(host.nmi_watchdog);
    Json pmus = Json::array();
    for (const doctor::PmuSummary& pmu : diagnosis.pmus) {
        pmus.push_back({{"pmu", pmu.kind},
                        {"boxes", pmu.boxes},
                        {"cpus", pmu.cpus},
                        {"sockets", pmu.sockets}});
    }
    document["pmus"] = std::move(pmus);
    Json probes = Json::array();
    for (const Probe& probe : diagnosis.probes) {
        probes.push_back({{"name", probe.name},
                          {"pmu", probe.pmu},
                          {"precise", or_null(probe.precise)},
                          {"outcome", to_string(probe.outcome)},
                          {"errno", probe.error},
                          {"samples", probe.samples},
                          {"cause", or_null(probe.refusal.cause)}});
    }
    document["probes"] = std::move(probes);
    Json obstacles = Json::array();
    for (const doctor::Obstacle& obstacle : diagnosis.obstacles) {
        obstacles.push_back({{"cause", obstacle.refusal.cause},
                             {"remedy", or_null(obstacle.refusal.remedy)},
                             {"command", or_null(obstacle.command)}});
    }
    document["obstacles"] = std::move(obstacles);
    return document;
}

} // namespace evcheck
