// No JSON library can read these rows: under a locale with a decimal comma perf prints
// "pcnt-running" : 100,00.
#include "eventdb/support/text.hpp"
#include "experiments/import/perf_row.hpp"

#include <map>

namespace evcheck {
namespace {

using Members = std::map<std::string, std::string>;

std::optional<std::string> take_string(std::string_view& rest) {
    std::string text;
    for (std::size_t at = 1; at < rest.size(); ++at) {
        if (rest[at] == '"') {
            rest = trim(rest.substr(at + 1));
            return text;
        }
        at += rest[at] == '\\' && at + 1 < rest.size() ? 1 : 0;
        text += rest[at];
    }
    return std::nullopt;
}

std::string take_bare_value(std::string_view& rest) {
    std::size_t end = rest.find_first_of(",}");
    if (end != std::string_view::npos && end + 1 < rest.size() && is_digit(rest[end + 1])) {
        end = rest.find_first_of(",}", end + 1);
    }
    const std::string_view value = trim(rest.substr(0, end));
    rest.remove_prefix(std::min(end, rest.size()));
    return value == "null" ? "" : std::string(value);
}

/// Nothing if the object is malformed or cut off.
std::optional<Members> parse_members(std::string_view rest) {
    Members members;
    rest = trim(rest.substr(1));
    while (rest.starts_with('"')) {
        const std::optional<std::string> key = take_string(rest);
        if (!key || !rest.starts_with(':')) {
            return std::nullopt;
        }
        rest = trim(rest.substr(1));
        const std::optional<std::string> value =
            rest.starts_with('"') ? take_string(rest) : take_bare_value(rest);
        if (!value) {
            return std::nullopt;
        }
        members[to_lower(trim(*key))] = trim(*value);
        rest = trim(rest.substr(rest.starts_with(',') ? 1 : 0));
    }
    return rest.starts_with('}') ? std::optional(members) : std::nullopt;
}

} // namespace

std::optional<PerfRow> parse_json_row(std::string_view object) {
    PerfRow row;
    std::optional<Members> members = parse_members(object);
    if (!members) {
        row.fault = "the JSON object is malformed or cut off";
        return trim(object.substr(1)).starts_with('"') ? std::optional(row) : std::nullopt;
    }
    if (!members->contains("counter-value")) {
        const bool is_metric =
            members->contains("metric-value") || members->contains("metricgroup");
        return is_metric ? std::optional(row) : std::nullopt;
    }
    Members& field = *members;
    // perf-stat(1) names two keys otherwise than the program prints them.
    row.time = field.contains("interval") ? field["interval"] : field["timestamp"];
    row.running_ns = field.contains("event-runtime") ? field["event-runtime"] : field["runtime"];
    for (const char* key : {"socket", "node", "die", "cluster", "cache", "core", "thread"}) {
        row.scope = field.contains(key) ? field[key] : row.scope;
    }
    if (field.contains("cpu")) {
        row.scope = is_cpu_scope(field["cpu"]) ? to_upper(field["cpu"]) : "CPU" + field["cpu"];
    }
    row.cpus = field["aggregate-number"];
    row.value = field["counter-value"];
    row.unit = field["unit"];
    row.event = field["event"];
    row.cgroup = field["cgroup"];
    row.variation = field["variance"];
    row.running_percent = field["pcnt-running"];
    row.may_be_grouped = false;
    split_off_pmu(row);
    if (!is_value(row.value)) {
        row.fault = not_a_count(row.value);
    } else if (row.event.empty()) {
        row.fault = "the count has no \"event\"";
    }
    return row;
}

} // namespace evcheck
