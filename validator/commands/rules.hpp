// The command rules, by family. docs/explain.md lists them.
#pragma once

#include "validator/commands/review.hpp"

namespace evcheck::commands {

// Of the whole command.
void check_syntax(Review& review);
void check_options(Review& review);
void check_names(Review& review);
void check_precise(Review& review);
void check_uncore(Review& review);
void check_targets(Review& review);
void check_groups(Review& review);
void check_scheduling(Review& review);
void check_defects(Review& review);
void check_branch_stacks(Review& review);
void check_likwid(Review& review);

/// Whether --cputype names a core type, and one that has the events.
void check_core_type_option(Review& review);

/// What perf itself cannot parse in one event.
void check_grammar(Review& review, const UsedEvent& event);

/// The PMU that an event names or needs, and the terms that it gives it. Returns whether it
/// reported something.
bool check_pmu(Review& review, const UsedEvent& event);

// Of one encoding. Each returns whether it found the encoding at fault; the later ones then stay
// silent, since one mistake trips several.
using EncodingRule = bool(Review& review, const UsedEvent& event, const Selection& selection);
EncodingRule check_amd_event_bits;
EncodingRule check_placeholder;
EncodingRule check_label;
EncodingRule check_ignored_config1;
EncodingRule check_config_bits;
EncodingRule check_extra_value;
EncodingRule check_box_counter;
EncodingRule check_unlisted_code;

/// Then perf stat counts system-wide, even with a workload (tools/perf/builtin-stat.c).
bool counts_only_uncore(const Review& review);
/// "requests: A and B; responses: C".
std::string describe_offcore(const Unit& unit, std::uint64_t value);

} // namespace evcheck::commands
