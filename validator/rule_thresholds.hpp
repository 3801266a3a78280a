// The numbers at which the table rules draw their lines, tuned on the public tables. The registry
// lists each with its rule.
#pragma once

#include "validator/rule_list.hpp"

namespace evcheck::threshold {

inline constexpr Threshold largest_chance_code{
    "largest-chance-code", 8, "An event code up to this may equal a umask by chance"};
inline constexpr Threshold fewest_masked_siblings{
    "fewest-masked-siblings", 4,
    "An entry without a cmask is suspect if this many others of its family have one"};
inline constexpr Threshold fewest_request_users{
    "fewest-request-users", 2, "This many entries that agree settle what an offcore request means"};
inline constexpr Threshold fewest_response_users{
    "fewest-response-users", 3,
    "This many entries that agree settle what an offcore response means"};
inline constexpr Threshold farthest_generation{
    "farthest-generation", 2,
    "A single related model counts if it is at most this many generations away"};
inline constexpr Threshold fewest_twin_entries{
    "fewest-twin-entries", 3,
    "Two models are taken to share an uncore PMU if this many entries are equal"};
inline constexpr Threshold most_twin_differences{
    "most-twin-differences", 3,
    "Two models that share an uncore PMU may differ in one entry out of this many"};
inline constexpr Threshold most_slips{
    "most-slips", 3, "More changed entries than this in one family may be a redesign"};
inline constexpr Threshold redesigned_share{
    "redesigned-share", 3, "A redesign changes at least one entry out of this many"};
inline constexpr Threshold rarest_second_code{
    "rarest-second-code", 4,
    "With N as this number, a second event code in a family is accepted if it has over 1/N as many "
    "entries as the first"};
inline constexpr Threshold shortest_series{"shortest-series", 4,
                                           "A series has at least this many entries"};
inline constexpr Threshold most_misfits{
    "most-misfits", 2, "At most this many entries are reported for breaking one series"};
inline constexpr Threshold fitting_per_misfit{
    "fitting-per-misfit", 3, "This many entries must fit the series for each that does not"};
inline constexpr Threshold fewest_alike{
    "fewest-alike", 3, "Two families are compared if this many of their entries are equal"};
inline constexpr Threshold most_unlike{"most-unlike", 2,
                                       "Two such families may differ in at most this many entries"};
inline constexpr Threshold alike_per_unlike{
    "alike-per-unlike", 2, "This many entries must be equal for each that differs"};
inline constexpr Threshold nearby_families{
    "nearby-families", 6, "A similar family is sought among this many on each side"};
inline constexpr Threshold most_second_names{
    "most-second-names", 3,
    "Up to this many names without descriptions may share an encoding as aliases"};
inline constexpr Threshold most_special_counters{
    "most-special-counters", 2,
    "A limit to this many counters or fewer usually holds on the next core design too"};
inline constexpr Threshold least_likeness{
    "least-likeness", 45, "Two entries match if they share this percentage of their words"};
inline constexpr Threshold sure_likeness{
    "sure-likeness", 75, "The percentage that they need if their event codes differ"};
inline constexpr Threshold likeness_lead{
    "likeness-lead", 10, "The best match must lead every other by this many percentage points"};
inline constexpr Threshold most_matched_entries{
    "most-matched-entries", 1000, "A PMU with more entries than this is not matched by words"};

} // namespace evcheck::threshold
