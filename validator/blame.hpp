// Which side of a disagreement between two tables is wrong, and how it shows.
#pragma once

#include "validator/observation.hpp"

namespace evcheck {

enum class Side { reference, copy, unknown };

struct Blame {
    Side side = Side::unknown;
    const Entry* backer = nullptr; // an independent third source that agrees with the reference
    const Observation* suspicion = nullptr; // what another rule has against the blamed entry
};

Blame assign_blame(const Catalog& catalog, const Observations& observations,
                   const Platform& platform, const Pair& pair);

/// A slip that turns the right code into the entry's, such as "the digit is shifted".
struct Telltale {
    std::string_view kind; // the same for entries that slipped in the same way
    std::string text;      // a sentence
};

/// The kinds of slip that a writer makes throughout a table, so that each is one cause.
namespace habit {
inline constexpr std::string_view shifted_digit = "digit";
inline constexpr std::string_view lost_event_extension = "extension";
inline constexpr std::string_view lost_umask_extension = "umask extension";
inline constexpr std::array all{shifted_digit, lost_event_extension, lost_umask_extension};
} // namespace habit

/// "LIKWID gives X umask 0x1, but Intel gives it umask 0x2".
std::string describe_disagreement(const Entry& wrong, std::string_view other, const Code& wanted);

std::optional<Telltale> find_telltale(const Entry& wrong, const Entry& right);

/// Adds the observation about the blamed side of `pairs`, with the other side as its witness. It is
/// an error only against a copy of a vendor's table, and only if `is_telling` or the blame has
/// other support.
Observation& observe_disagreement(Observations& observations, const Platform& platform,
                                  const std::vector<Pair>& pairs, const Blame& blame,
                                  bool is_telling, std::string message);

} // namespace evcheck
