// The numbers at which the table rules draw their lines, tuned on the public tables. The registry
// lists each with its rule.
#pragma once

#include "validator/rule_list.hpp"

namespace evcheck::threshold {

inline constexpr Threshold largest_chance_code{"largest-chance-code", 8,
                                               "Event codes up to this equal a umask by chance"};
inline constexpr Threshold fewest_masked_siblings{
    "fewest-masked-siblings", 4, "Siblings with a cmask that make its lack suspect"};
inline constexpr Threshold fewest_request_users{
    "fewest-request-users", 2, "Entries that settle what an offcore request means"};
inline constexpr Threshold fewest_response_users{
    "fewest-response-users", 3, "Entries that settle what an offcore response means"};
inline constexpr Threshold farthest_generation{
    "farthest-generation", 2, "Generations across which one neighbour still counts"};
inline constexpr Threshold fewest_twin_entries{
    "fewest-twin-entries", 3, "Equal entries that show two models to share an uncore"};
inline constexpr Threshold most_twin_differences{"most-twin-differences", 3,
                                                 "Twins differ in at most one entry of this many"};
inline constexpr Threshold most_slips{"most-slips", 3,
                                      "Departures in a family that can still be mistakes"};
inline constexpr Threshold redesigned_share{"redesigned-share", 3,
                                            "A redesign changes at least one entry of this many"};
inline constexpr Threshold rarest_second_code{
    "rarest-second-code", 4, "A second code has over one entry for this many of the first"};
inline constexpr Threshold shortest_series{"shortest-series", 4, "Entries that make a series"};
inline constexpr Threshold most_misfits{"most-misfits", 2, "Entries that may break one series"};
inline constexpr Threshold fitting_per_misfit{"fitting-per-misfit", 3,
                                              "Entries that must fit for each that does not"};
inline constexpr Threshold fewest_alike{"fewest-alike", 3,
                                        "Equal members that make two families mirrors"};
inline constexpr Threshold most_unlike{"most-unlike", 2, "Members in which mirrors may differ"};
inline constexpr Threshold alike_per_unlike{"alike-per-unlike", 2,
                                            "Equal members for each that differs"};
inline constexpr Threshold nearby_families{"nearby-families", 6,
                                           "Families on each side among which a mirror is sought"};
inline constexpr Threshold most_second_names{"most-second-names", 3,
                                             "Undescribed names of one code that pass as aliases"};
inline constexpr Threshold most_special_counters{
    "most-special-counters", 2, "Counters of a constraint that tends to outlive a design"};
inline constexpr Threshold least_likeness{"least-likeness", 45,
                                          "Percent of its words that a counterpart has"};
inline constexpr Threshold sure_likeness{"sure-likeness", 75,
                                         "The same for one under another event code"};
inline constexpr Threshold likeness_lead{"likeness-lead", 10,
                                         "Points by which it beats every other candidate"};
inline constexpr Threshold most_matched_entries{
    "most-matched-entries", 1000, "Entries of one PMU's table that are matched by their words"};

} // namespace evcheck::threshold
