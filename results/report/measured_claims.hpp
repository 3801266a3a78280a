// Which measurements bear on which findings. Bug reports and the page both ask here.
#pragma once

#include "results/report/bug_case.hpp"

namespace evcheck {

/// The checks of one table entry on one model, oldest first. Skipped checks are left out.
struct MeasuredClaim {
    const Claim* claim = nullptr;
    std::optional<CpuId> cpu;
    std::vector<Measurement> measurements; // never empty

    /// Null if no check came to that verdict.
    const Measurement* first_with(Verdict verdict) const;
    /// Stays the same for the same entry, encoding and model.
    std::string identity() const;
};

/// Points into the inputs that it was made from.
class MeasuredClaims {
public:
    explicit MeasuredClaims(const ReportInputs& inputs);

    const std::vector<MeasuredClaim>& all() const { return claims_; }

    /// Those that tested an entry that the finding suspects, in a field that it disputes.
    std::vector<const MeasuredClaim*> testing(const Finding& finding) const;
    /// The checks of testing(), and those of the encodings that could take such an entry's place.
    /// Each comes once, failures first.
    std::vector<Measurement> bearing_on(const Finding& finding) const;

private:
    std::vector<MeasuredClaim> claims_;
};

} // namespace evcheck
