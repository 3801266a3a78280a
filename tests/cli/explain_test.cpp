#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <nlohmann/json.hpp>
#include <unistd.h>

namespace evcheck::test {
namespace {

using Document = nlohmann::json;

std::string outcome_of(const Document& diagnosis, std::string_view probe) {
    for (const Document& tried : diagnosis.at("probes")) {
        if (tried.at("name") == probe) {
            return tried.at("outcome");
        }
    }
    return "not tried";
}

} // namespace

TEST_CASE("explain gives the encoding, the finding and a line to paste", "[explain]") {
    const ProcessResult result = run_evcheck({"explain", "--cpu", "BDX", "--json", "--", "perf",
                                              "stat", "-e", "{r243f,r533f24}", "ls", "--help"});
    CHECK(result.status == 1);
    const Document document = Document::parse(result.out);
    CHECK(document.at("format") == 1);
    CHECK(document.at("events").at(1).at("selects").at(0).at("config") == "0x3f24");
    const std::string fix = document.at("findings").at(0).at("fix");
    CHECK(fix == "perf stat -e '{r3f24,r533f24}' ls --help");
    CHECK(run_evcheck({"explain", "--cpu", "BDX", fix}).status == 0);
}

TEST_CASE("explain exits with 0 on a warning, 1 on an unknown event and 2 on bad usage",
          "[explain]") {
    const auto status = [](const std::string& line) {
        return run_evcheck({"explain", "--cpu", "SKX", line}).status;
    };
    CHECK(status("r0200") == 0);
    CHECK(status("no_such.event") == 1);
    CHECK(status("perf stat -e cpu/event=1") == 2);
    CHECK(status("perf stat -C x -e cycles") == 2);
    CHECK(run_evcheck({"explain", "--smt", "maybe", "cycles"}).status == 2);
}

TEST_CASE("explain gives the all-clear only for what it checked", "[explain]") {
    const std::string unknown = "perf stat -e $EVENTS ls";
    CHECK(run_evcheck({"explain", "--cpu", "SKX", unknown}).status == 0);
    const ProcessResult partly = run_evcheck({"explain", "--strict", "--cpu", "SKX", unknown});
    CHECK(partly.status == 3);
    CHECK(partly.out.ends_with("1 part not checked\n"));
    const ProcessResult wholly = run_evcheck({"explain", "--strict", "--cpu", "SKX", "cycles"});
    CHECK(wholly.status == 0);
    CHECK(wholly.out.ends_with("No problem found.\n"));
    CHECK(run_evcheck({"explain", "--strict", "--cpu", "SKX", "r243f", "$MORE"}).status == 1);
}

TEST_CASE("explain names the file and line in a script, and prints its lines as they are",
          "[explain]") {
    const TempDir folder;
    folder.write("a.sh", "E=r243f\nperf stat -e $E ./a\n\tperf stat \\\n\t\t-e r24ff ./a\n");
    const ProcessResult result =
        run_evcheck({"explain", "--cpu", "BDX", "--script", folder.path("a.sh")});
    CHECK(result.status == 1);
    CHECK(contains(result.out, "a.sh:2: error: [field-order]"));
    CHECK(contains(result.out, "a.sh:1:\n  E=r3f24\n"));
    CHECK(result.out.ends_with("a.sh:3:\n\tperf stat \\\n\t\t-e rff24 ./a\n"));
}

TEST_CASE("a table's control characters do not reach the terminal", "[explain]") {
    const TempDir folder;
    folder.write("t.json",
                 R"([{"EventName": "A\u001b[2J.B\u009b", "EventCode": "0x77", "UMask": "0x01",
        "BriefDescription": "x\u001b]0;y\u0007\r", "Errata": "\u001b[1m"}])");
    for (const std::vector<std::string>& words :
         std::vector<std::vector<std::string>>{{"explain", "perf stat -e r0177,r7701,a.b,r0277 ls"},
                                               {"decode", "0x177"},
                                               {"list", "A"}}) {
        std::vector<std::string> line = words;
        line.insert(line.begin() + 1, {"--cpu", "BDX", "--tables", folder.path("t.json")});
        const ProcessResult result = run_evcheck(line);
        CHECK(contains(result.out, "[2J"));
        CHECK((result.out + result.err).find_first_of("\x1b\x07\r\x9b") == std::string::npos);
    }
}

TEST_CASE("a printed spec that Linux cannot select says why", "[explain]") {
    if (!has_shared()) {
        return;
    }
    const auto encode = [](const char* cpu, const char* name) {
        return run_evcheck(
                   {"encode", "--cpu", cpu, "--tables", shared_path("tables/intel-perfmon"), name})
            .out;
    };
    CHECK(mentions(encode("SPR", "UNC_M2HBM_CLOCKTICKS"), "no PMU uncore_m2hbm"));
    CHECK(mentions(encode("IVT", "UNC_P_DELAYED_C_STATE_ABORT_CORE0"), "drops bit 21"));
    CHECK_FALSE(mentions(encode("SPR", "UNC_M_CAS_COUNT.RD"), "cannot count"));
}

TEST_CASE("explain wraps everything but the corrected command", "[explain]") {
    const std::string workload(90, 'x');
    const ProcessResult result =
        run_evcheck({"explain", "--cpu", "SKX", "perf stat -e r243f ls " + workload});
    for (const std::string_view line : split(result.out, '\n')) {
        CHECK((line.size() <= 80 || line == "perf stat -e r3f24 ls " + workload));
    }
    CHECK(mentions(result.out, "Corrected:"));
}

TEST_CASE("real perf parses a corrected command into the code that was meant", "[explain]") {
    if (!has_shared() || !has_program("perf")) {
        return;
    }
    const TempDir folder;
    const std::string sysfs = expand_machine("skylake-sp-2s", folder);
    const std::string line =
        "perf stat -vv -a -e "
        "cpu/event=0xa3,umask=0x10,cmask=0x16,name=CYCLE_ACTIVITY.CYCLES_MEM_ANY/:u true";
    const ProcessResult result = run_evcheck({"explain", "--cpu", "SKX", "--json", line});
    const std::string fix = Document::parse(result.out).at("findings").at(0).at("fix");
    const ProcessResult perf =
        run_process({"sh", "-c", fix},
                    {.environment = {"SYSFS_PATH=" + sysfs, "PERF_CPUID=GenuineIntel-6-55-4"}});
    CHECK(mentions(perf.err, "0x100010a3"));
}

TEST_CASE("doctor finds what root and an unprivileged user may count", "[doctor]") {
    const auto paranoid = read_kernel_value("/proc/sys/kernel/perf_event_paranoid");
    if (::geteuid() != 0 || !paranoid) {
        skip("needs root, and a kernel with perf events");
        return;
    }
    const Document root = Document::parse(run_evcheck({"doctor", "--json"}).out);
    if (root.at("capabilities").empty()) {
        skip("this root has no capability to count");
        return;
    }
    CHECK(outcome_of(root, "a whole CPU") == "works");
    CHECK(outcome_of(root, "sampling by timer") == "works");
    if (!read_kernel_value("/sys/bus/event_source/devices/cpu/type") &&
        !read_kernel_value("/sys/bus/event_source/devices/cpu_core/type")) {
        CHECK(outcome_of(root, "sampling cycles:p") == "refused");
        CHECK(mentions(root.at("obstacles").dump(), "no core PMU"));
    }
    if (!has_program("setpriv")) {
        return;
    }
    // The build folder may be closed to other users; an open descriptor is not.
    const ProcessResult result = run_process(
        {"sh", "-c",
         "exec setpriv --reuid=65534 --regid=65534 --clear-groups /proc/self/fd/3 doctor --json "
         "--source libpfm,sysfs 3<\"$0\"",
         program_path()},
        {.environment = {"EVCHECK_TABLES", "XDG_DATA_HOME=/nonexistent"}});
    INFO(result.err);
    REQUIRE(result.status == 0);
    const Document user = Document::parse(result.out);
    const int level = std::stoi(*paranoid);
    CHECK(user.at("capabilities").empty());
    CHECK(user.at("perf_event_paranoid") == level);
    CHECK(outcome_of(user, "a whole CPU") == (level > 0 ? "refused" : "works"));
    CHECK(outcome_of(user, "own process, kernel mode") == (level > 1 ? "refused" : "works"));
    CHECK(mentions(user.at("obstacles").dump(), "sudo sysctl kernel.perf_event_paranoid=0") ==
          (level > 0));
    CHECK(read_kernel_value("/proc/sys/kernel/perf_event_paranoid") == paranoid);
}

} // namespace evcheck::test
