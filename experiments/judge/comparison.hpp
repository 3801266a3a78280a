// The one rule that turns counts into a verdict, for live runs and recordings alike.
#pragma once

#include "experiments/check.hpp"

namespace evcheck {

/// With fewer cache lines than this, background traffic decides a comparison.
inline constexpr double least_lines = 1e6;

/// One window.
struct Sample {
    double measured = 0;
    double reference = 0;
};

struct TrafficComparison {
    std::vector<Sample> samples; // at least one
    double slack = 0;            // how far the reference may be off, beyond the samples' scatter
    std::string doubt;           // why nothing can be decided
    std::string may_be_low;      // why a shortfall would refute nothing
    std::string may_be_high;
    // For a comparison of DRAM reads, the further witnesses per window:
    std::optional<double> second_reference; // the home agents, or the controllers
    std::optional<double> likely;

    Sample mean() const;
};

/// Fills in the figures, the verdict and the reason. `check` comes with its quantity, claims,
/// tolerance, party and any expected range.
void decide(Check& check, const TrafficComparison& comparison);

/// "70,051,225".
std::string grouped(double count);
/// "1,024", "512 to 1,024".
std::string describe(const Range& range);
/// The first that is not empty.
std::string first_of(std::initializer_list<std::string> doubts);
/// "5%", "0.12%".
std::string percent(double share);
/// "libpfm's LOCAL_DRAM and intel's OCR.READS_TO_CORE.LOCAL_DRAM".
std::string describe(const std::vector<Claim>& claims);
/// "bit 14", "bits 27-29", "no bit".
std::string bit_list(std::uint64_t mask);
/// 1 for "S1", "S1-D0" and "S1-D0-C3".
std::optional<unsigned> socket_of_scope(std::string_view scope);

} // namespace evcheck
