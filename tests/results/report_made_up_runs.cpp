#include "report_inputs.hpp"

#include "results/result_json.hpp"

#include <nlohmann/json.hpp>

namespace evcheck::test {

Check made_up_check(Verdict verdict) {
    Check check{.verdict = verdict,
                .reason = verdict == Verdict::skipped ? "no PMU here" : "a made-up reason",
                .quantity = "local DRAM reads",
                .event = "cpu/event=0xb7,umask=0x1,offcore_rsp=0x400/",
                .pmu = "cpu",
                .raw = RawConfig{0x1b7, 0x400},
                .claims = {{"likwid",
                            "demo.txt",
                            "",
                            "DEMO_LOCAL",
                            {0x1b7, 0x400},
                            Location{"/home/alice/likwid/perfmon_demo_events.txt", 7}}},
                .socket = 0,
                .node = 0};
    if (verdict != Verdict::skipped) {
        check.ratio = verdict == Verdict::fail ? 0.5 : 1.0;
        check.reference = 1e6;
        check.measured = *check.ratio * 1e6;
        check.against = Party::controllers;
        check.tolerance = 0.05;
    }
    return check;
}

std::string run_document(const MadeUpRun& run) {
    const Result result{.identity = {.host = run.host,
                                     .cpu = run.cpu,
                                     .microcode = run.microcode,
                                     .kernel = run.kernel,
                                     .time = run.time,
                                     .tables = {{"likwid", "demo.txt", run.table_version}}},
                        .checks = run.checks};
    return dump_json(results_to_json({result}, "run"));
}

ProcessResult report_on(const TempDir& folder, const std::string& formats) {
    return run_evcheck(
        {"report", folder.path("in"), "--format", formats, "--out", folder.path("out")});
}

} // namespace evcheck::test
