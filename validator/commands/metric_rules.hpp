// perf's -M and --topdown, and LIKWID's groups: whether they exist, what they count, what is wrong.
#pragma once

#include "validator/commands/explain.hpp"
#include "validator/commands/review.hpp"

namespace evcheck::commands {

bool asks_for_metrics(PerfMode mode, const PerfOption& option);
bool asks_for_metrics(const PerfCommand& command);

void check_metrics(Review& review);
/// Returns whether it reported an unknown event as the name of a metric.
bool check_metric_as_event(Review& review, const UsedEvent& event);
/// Adds an item for each metric or group, with the events behind it.
void describe_metrics(const Review& review, std::vector<EventExplanation>& items);

} // namespace evcheck::commands
