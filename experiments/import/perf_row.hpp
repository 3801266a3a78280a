// One line of perf stat's output, cut into fields. The layouts are those of
// tools/perf/util/stat-display.c.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace evcheck {

/// The fields as text, since a number's meaning can depend on the rest of the file.
struct PerfRow {
    std::string time; // "summary" in the last rows of -I --summary
    std::string scope;
    std::string value;
    std::string unit;
    std::string event; // empty in a row that only adds a metric or a percentage to the one before
    std::string pmu;
    std::string cgroup;
    std::string variation;
    std::string running_ns;
    std::string running_percent;
    bool may_be_grouped = true; // with thousands separators
    std::string fault;          // what is wrong with a line that is clearly meant as a row
    std::string cpus;           // after a scope such as "S0"
};

/// Each gives nothing for a line that is not of its format.
std::optional<PerfRow> parse_text_row(std::string_view line);
std::optional<PerfRow> parse_csv_row(std::string_view line);
/// From '{' to '}'. Also takes the decimal commas that make perf's JSON invalid in some locales.
std::optional<PerfRow> parse_json_row(std::string_view object);

/// Moves the PMU of "unc_m_cas_count.rd [uncore_imc_0]" from the row's event to its own field.
void split_off_pmu(PerfRow& row);

/// A number, "<not counted>" or "<not supported>".
bool is_value(std::string_view text);
/// The fault of a row with this text for its value.
std::string not_a_count(std::string_view text);
bool is_unit(std::string_view word);
/// "CPU3".
bool is_cpu_scope(std::string_view word);
/// "S0", "S0-D0-C1", "N1": perf prints a number of CPUs after these.
bool is_group_scope(std::string_view word);
/// "sleep-10500".
bool is_thread_scope(std::string_view word);
/// Could be an event's name, as a word of prose could.
bool may_be_event(std::string_view word);
/// Has the punctuation of an event's name, or is one of perf's one-word names.
bool looks_like_event(std::string_view word);
/// "cpu/event=0x3c,umask" has lost its end.
bool has_open_terms(std::string_view event);

} // namespace evcheck
