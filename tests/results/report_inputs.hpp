// Made-up inputs for the tests of `evcheck report`. No figure here is a measurement.
#pragma once

#include "support/sandbox.hpp"
#include "validator/finding.hpp"

#include "experiments/check.hpp"

namespace evcheck::test {

inline const CpuId broadwell{Vendor::intel, 6, 0x4f};
inline const CpuId ice_lake{Vendor::intel, 6, 0x6a};

/// Markup, headers, shell and path tricks in one string; "pwned" marks what must stay inert.
std::string hostile_text();

/// An error in `source`'s entry for Broadwell-EP, with another table as its witness.
Finding made_up_finding(Source source, const std::string& event = "DEMO.HIT");
/// Every string of it is hostile.
Finding hostile_finding(Source source);
std::string lint_document(const std::vector<Finding>& findings);

/// Offcore against uncore on socket 0 and node 0, claimed by LIKWID.
Check made_up_check(Verdict verdict);

struct MadeUpRun {
    std::string host;
    std::vector<Check> checks;
    CpuId cpu = broadwell;
    std::string time = "2026-01-01T00:00:00Z";
    std::string kernel = "6.1.0";
    std::string microcode = "0x10";
    std::string table_version = "1";
};

std::string run_document(const MadeUpRun& run);

/// Runs `evcheck report` on the folder's in/, writing to its out/.
ProcessResult report_on(const TempDir& folder, const std::string& formats);

} // namespace evcheck::test
