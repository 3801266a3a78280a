"""evcheck run under Linux's own drivers. What each machine does is fixed in machines.py."""

import subprocess
import tempfile
import unittest
from pathlib import Path

from boot import EVCHECK, install_tables
from core_events import INTEL_TABLES
from machines import parse_machine
from seeded_codes import write_code
from support import RUN, RigTest

MEMORY = "--only offcore-uncore,bit-sweep"


def sources(checks):
    return {source for check in checks for source in check.get("sources", [])}


class WestmereEx(RigTest):
    MACHINE = "westmere-ex"
    JOB = f"""
        step run {RUN} --tables /tables --json --out results
        step text {RUN} --only bit-sweep
        step disputed evcheck run --size 76MiB --disputed --tables /tables --json --out disputed
    """

    def test_bit_14_is_borne_out_and_bit_12_refuted(self):
        self.assertEqual(self.guest["run"].exit, 1)
        for experiment in "offcore-uncore", "bit-sweep":
            right = self.checks("run", experiment=experiment, config1="0x40ff")
            wrong = self.checks("run", experiment=experiment, config1="0x10ff")
            self.assert_verdicts(right, "pass")
            self.assert_verdicts(wrong, "fail", "refutes libpfm")
            self.assertIn("intel", sources(right))
            self.assertEqual(sources(wrong), {"libpfm"})
        self.assertEqual({check["config1"] for check in self.checks("run", verdict="fail")}, {"0x10ff"})

    def test_the_tables_core_events_are_checked(self):
        for quantity in "loads", "stores", "conditional branches", "L3 misses":
            checks = self.checks("run", quantity=quantity)
            self.assert_verdicts(checks, "pass")
            self.assertLessEqual({"intel", "libpfm"}, sources(checks))

    def test_a_run_says_how_many_entries_it_tested(self):
        self.assertRegex(self.guest["text"].output, r"Tested 2 table entries: 2 of libpfm\.")
        self.assertGreater(self.guest["run"].document["entries_tested"], 15)

    def mails(self, *inputs):
        with tempfile.TemporaryDirectory() as out:
            subprocess.run([EVCHECK, "report", *inputs, "--format", "bugs", "--out", out], check=True, capture_output=True)
            return [" ".join(file.read_text().split()) for file in Path(out).rglob("*") if file.is_file()]

    def test_the_mail_to_libpfm4_has_the_measurement(self):
        mails = [mail for mail in self.mails(self.guest.folder / "results") if "0x10ff" in mail]
        self.assertTrue(any("perfmon2-devel" in mail and "0x40ff" in mail and "Linux 6.12" in mail for mail in mails), mails)

    def test_disputed_entries_are_decided_or_shown_and_join_their_findings(self):
        self.assertEqual(self.guest["disputed"].exit, 1)
        self.assert_verdicts(self.checks("disputed", experiment="bit-sweep", config1="0x10ff"), "fail")
        shown = self.checks("disputed", experiment="disputed", verdict="inconclusive")
        for name in {check["quantity"] for check in shown}:
            self.assertGreater(len({(check["config"], check["config1"]) for check in shown if check["quantity"] == name}), 1)
        findings = self.guest.folder / "lint.json"
        findings.write_bytes(subprocess.run([EVCHECK, "lint", "--cpu", "WSM-EX", "--tables", INTEL_TABLES, "--json"],
                                            capture_output=True).stdout)
        mails = self.mails(findings, self.guest.folder / "disputed")
        refuting = [mail for mail in mails if "refutes" in mail]
        self.assertEqual(len(refuting), 1)
        self.assertIn("puts local DRAM on offcore bit 12", refuting[0])
        self.assertTrue(any(shown[0]["reason"] in mail for mail in mails))


class Healthy:
    JOB = f"step run {RUN} --tables /tables --json"
    UNMEASURED = set()

    def test_every_experiment_passes(self):
        self.assertEqual(self.guest["run"].exit, 0)
        checks = self.guest["run"].document["checks"]
        self.assert_verdicts([check for check in checks if check["verdict"] != "skipped"], "pass")
        passed = {check["experiment"] for check in checks if check["verdict"] == "pass"}
        self.assertEqual(passed, {"page-faults", "breakpoint", "placement", "socket-counting", "offcore-uncore",
                                  "bit-sweep", "core-events"} - self.UNMEASURED)
        self.assertTrue(sources(checks) & {"intel", "perf"})


class BroadwellEp(Healthy, RigTest):
    MACHINE = "broadwell-ep"
    JOB = Healthy.JOB + f"""
        step event {RUN} --tables /tables --event MEM_UOPS_RETIRED.ALL_LOADS --event uncore_imc/cas_count_read/
        step user as_user {RUN} --only offcore-uncore --json
    """

    def test_an_event_with_a_known_count_gets_a_verdict(self):
        self.assertEqual(self.guest["event"].exit, 0)
        self.assertIn("pass loads", self.guest["event"].output)
        self.assertNotIn("-0.000", self.guest["event"].output)

    def test_a_user_is_told_the_level_that_the_whole_experiment_needs(self):
        self.assert_verdicts(self.checks("user"), "skipped", "paranoid is 3.*perf_event_paranoid=0")


class SapphireRapidsThatPrefetchesIntoTheL3(Healthy, RigTest):
    MACHINE = "sapphirerapids,l3_prefetch"


class Zen4(Healthy, RigTest):
    MACHINE = "zen4"
    UNMEASURED = {"bit-sweep"}


class AlderLake(Healthy, RigTest):
    MACHINE = "alderlake"
    UNMEASURED = {"socket-counting", "offcore-uncore", "bit-sweep"}

    def test_both_core_types_are_measured(self):
        for pmu in "cpu_core", "cpu_atom":
            self.assert_verdicts(self.checks("run", quantity="loads", pmu=pmu), "pass")


class MovedOffcoreBit(RigTest):
    MACHINE = "haswell-ep,moved_offcore_bit"
    JOB = f"step run {RUN} --tables /tables --json {MEMORY}"

    def test_local_reads_fail_and_the_sweep_finds_the_bit(self):
        self.assert_verdicts(self.checks("run", quantity="local DRAM reads"), "fail", "refutes .*intel")
        self.assert_verdicts(self.checks("run", quantity="local DRAM reads", experiment="bit-sweep"), "fail", "responds on")


class DeadChannel(RigTest):
    MACHINE = "icelake-sp,dead_channel"
    JOB = f"step run {RUN} --tables /tables --json --only offcore-uncore"

    def test_the_box_is_named_and_no_table_blamed(self):
        self.assert_verdicts(self.checks("run"), "fail", "nothing came from uncore_imc_0/")
        self.assertEqual(sources(self.checks("run")), set())


class XeonMaxWithHbmAsCache(RigTest):
    MACHINE = "sapphirerapids,hbm_cache"
    JOB = f"step run {RUN} --json --only offcore-uncore"

    def test_the_controllers_are_not_blamed(self):
        self.assert_verdicts(self.checks("run"), "inconclusive", "this CPU has HBM")


class SkylakeThatNeedsNoSnoop(RigTest):
    MACHINE = "skylake-sp,no_snoop"
    JOB = f"step run {RUN} --tables /tables --json {MEMORY}"

    def test_the_value_with_all_snoop_bits_decides(self):
        self.assertEqual(self.guest["run"].exit, 0)
        self.assert_verdicts(self.checks("run", config1="0x6040005b7"), "inconclusive", "snoop")
        self.assert_verdicts(self.checks("run", config1="0x3f840005b7"), "pass")


class CpuGoesOffline(RigTest):
    MACHINE = "broadwell-ep,cores=2"
    JOB = """
        (until grep -qs '^.1/' run.err; do sleep 0.1; done; sleep 1.5; echo 0 >/sys/devices/system/cpu/cpu1/online) &
        step run evcheck run --size 76MiB --repeats 40 --source sysfs --only offcore-uncore --json &
        until grep -qs '^.2/' run.err; do sleep 0.1; done
        killall -INT evcheck
        wait
    """

    def test_the_reason_is_the_thread_and_no_profiler(self):
        self.assert_verdicts(self.checks("run", socket=0, node=0), "inconclusive", "did not stay on CPU 1")


class WrongCodes(RigTest):
    """The codes are those of Intel's table for Sapphire Rapids."""

    MACHINE = "sapphirerapids"
    JOB = f"step run {RUN} --tables /wrong --json --only core-events"
    CODES = {
        "MEM_LOAD_RETIRED.L3_MISS": 0x81D0,  # ALL_LOADS
        "MEM_LOAD_RETIRED.L2_MISS": 0x08D1,  # L1_MISS
        "MEM_LOAD_RETIRED.L1_MISS": 0x02D1,  # L2_HIT
        "MEM_INST_RETIRED.ALL_STORES": 0x81D0,  # ALL_LOADS
        "MEM_INST_RETIRED.ALL_LOADS": 0x83D0,  # ANY
        "BR_INST_RETIRED.COND": 0x00C4,  # ALL_BRANCHES
        "BR_INST_RETIRED.ALL_BRANCHES": 0x11C4,  # COND
        "BR_MISP_RETIRED.ALL_BRANCHES": 0x10C4,  # COND_NTAKEN
    }
    FAILING = set(CODES)

    @classmethod
    def setUpClass(cls):
        cls.FILES = [Path(cls.enterClassContext(tempfile.TemporaryDirectory())) / "wrong"]
        if INTEL_TABLES.is_dir():
            install_tables(parse_machine(cls.MACHINE), cls.FILES[0])
            for name, code in cls.CODES.items():
                write_code(cls.FILES[0], name, code)
        super().setUpClass()

    def test_each_fails_and_no_other(self):
        failed = {claim["event"] for check in self.checks("run", verdict="fail") for claim in check["claims"]}
        self.assertEqual(failed, self.FAILING)


class DisputedCodes(WrongCodes):
    """libpfm4 has the right codes, so each of these is in dispute."""

    MACHINE = "broadwell-ep"
    JOB = "step run evcheck run --size 76MiB --tables /wrong --json --disputed"
    CODES = {"MEM_UOPS_RETIRED.ALL_STORES": 0x81D0, "UNC_M_CAS_COUNT.RD": 0x0C04, "UOPS_RETIRED.ALL": 0x04C2}
    FAILING = set(CODES) - {"UOPS_RETIRED.ALL"}

    def test_the_rival_of_a_refuted_code_passes(self):
        self.assert_verdicts(self.checks("run", config="0x82d0") + self.checks("run", config="0x304", experiment="disputed"), "pass")

    def test_without_a_known_count_the_counts_stand_side_by_side(self):
        counted = {config: self.checks("run", config=config, verdict="inconclusive")[0]["responses"][0]["counted"]
                   for config in ("0x1c2", "0x4c2")}
        self.assertEqual((counted["0x1c2"] > 1e6, counted["0x4c2"]), (True, 0))


if __name__ == "__main__":
    unittest.main()
