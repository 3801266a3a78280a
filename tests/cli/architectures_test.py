"""architectures_test.py PROGRAM SHARED_DIR [UNITTEST ARGUMENT...]: the commands for Arm and POWER."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

program, shared = (Path(argument).resolve() for argument in sys.argv[1:3])
ENVIRONMENT = {"PATH": os.environ["PATH"], "HOME": "/nonexistent",
               **{f"GIT_{who}_{what}": "test@example.org"
                  for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}}
EVENTS = {"APPLE_RD": 0x40, "APPLE_WR": 0x41, "CPU_CYCLES": 0x11, "IMP_PEAR_TREE": 0x1C0, "PLUM": 0x4005}
LIST = "likwid/perfmon_neon1_events.txt"
STANDARD = "perf/arm64/common-and-microarch.json"


def arm_data(cpuid, events):
    entries = [{"code": code, "name": name, "description": name.lower()} for name, code in events.items()]
    entries += [{"code": 0xC0, "description": "without a name"}, {"description": "only for tracing"}]
    return json.dumps({"cpuid": cpuid, "pmu_architecture": "pmuv3", "events": entries}, indent=2) + "\n"


def perf_table(events):
    return json.dumps([{"EventCode": hex(code), "EventName": name, "BriefDescription": name.lower()}
                       for name, code in events.items()], indent=2) + "\n"


def likwid_list(events):
    return "".join(f"EVENT_{name} 0x{code:02X} PMC\nUMASK_{name} 0x00\n" for name, code in events.items())


class WithTables(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.write("pmu/neoverse-n1.json", arm_data("0x41d0c", EVENTS))
        for name, cpuid in {"v1": "0x41d40", "v2": "0x41d4f", "n2": "0x41d49"}.items():
            self.write(f"pmu/neoverse-{name}.json", arm_data(cpuid, {**EVENTS, "QUINCE": 0x8014}))
        self.write("pmu/common_armv8.json", json.dumps({
            "cpu": "common ARMv8.0", "pmu_architecture": "pmuv3", "events": [{"code": 0x8168, "name": "PLUM"}]}))
        self.write("perf/arm64/mapfile.csv", "0x00000000410fd0c0,v1,arm/n1,core\n")
        self.write(STANDARD, perf_table({"APPLE_RD": 0x40, "CPU_CYCLES": 0x11}))
        self.write("perf/arm64/arm/n1/core.json",
                   '[{"ArchStdEvent": "apple_rd", "BriefDescription": "own words"},\n {"ArchStdEvent": "CPU_CYCLES"}]')

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text)

    def run_evcheck(self, *arguments, **environment):
        result = subprocess.run([program, *arguments], text=True, capture_output=True, cwd=self.folder,
                                env={**ENVIRONMENT, **environment})
        self.assertIn(result.returncode, (0, 1), result.stderr)
        return result.stdout

    def evcheck(self, command, *arguments, cpu="graviton2", tables="."):
        return json.loads(self.run_evcheck(command, "--json", "--tables", tables, *(["--cpu", cpu] if cpu else []),
                                           *arguments))

    def codes(self, name, **where):
        return sorted((match["source"], match["config"]) for match in self.evcheck("encode", name, **where)["matches"])

    def faults(self, **where):
        return {(finding["rule"], finding["source"], name) for finding in self.evcheck("lint", **where)["findings"]
                if finding["severity"] != "note" for name in finding["events"]}


class SmallTables(WithTables):
    def test_a_name_is_found_in_every_source_and_spelling(self):
        self.write(LIST, likwid_list({"APPLE_LD": 0x40}))
        self.assertEqual(self.codes("apple_ld"), [("arm", "0x40"), ("likwid", "0x40"), ("perf", "0x40")])
        self.assertEqual(self.codes("PEAR_TREE"), [("arm", "0x1c0")])
        match = self.evcheck("encode", "APPLE_RD", "--source", "perf")["matches"][0]
        self.assertEqual((match["perf"], match["description"]), ("armv8_pmuv3/event=0x40/", "own words"))

    def test_a_cores_own_list_outranks_the_architectures(self):
        self.assertEqual(self.codes("PLUM"), [("arm", "0x4005")])
        self.assertEqual(self.codes("PLUM", cpu="cortex-x925"), [("arm", "0x8168")])

    def test_telemetry_adds_to_the_data(self):
        self.write("telemetry.json", json.dumps({
            "product_configuration": {"implementer": "0x41", "part_num": "0xd0c", "pmu_architecture": "pmu_v3"},
            "events": {"PLUM": {"code": "0x4005"}, "FIG": {"code": float(0x8120)}}}))
        self.assertEqual(self.codes("PLUM"), [("arm", "0x4005")])
        self.assertEqual(self.codes("FIG"), [("arm", "0x8120")])

    def test_a_row_of_the_map_serves_its_revision_and_later_ones(self):
        self.write("perf/arm64/mapfile.csv", "0x00000000413fd0c1,v1,arm/new,core\n0x00000000410fd0c0,v1,arm/n1,core\n")
        self.write("perf/arm64/arm/new/core.json", perf_table({"FIG": 0x77}))
        for midr, codes in {"0x413fd0c0": [], "0x413fd0c1": [("perf", "0x77")], "0x414fd0c0": [("perf", "0x77")]}.items():
            self.assertEqual(self.codes("FIG", cpu=midr), codes, midr)

    def test_other_names_for_a_code_are_no_fault(self):
        self.write(LIST, likwid_list({"APPLE_LD": 0x40, "READ_AN_APPLE": 0x40, "PEAR_TREE": 0x1C0, "ODD": 0xC0}))
        self.assertEqual(self.faults(), set())

    def test_one_other_core_counts_only_if_the_two_are_nearly_alike(self):
        self.write("perf/arm64/mapfile.csv", "0xc00fac30,v1,ampere/one,core\n0xc00fac40,v1,ampere/x,core\n")
        events = {f"OWN_{chr(65 + i // 8)}{chr(65 + i % 8)}": 0x100 + i for i in range(40)}
        self.write("perf/arm64/ampere/x/core.json", perf_table(events))
        for moved, flagged in ((["OWN_AA"], {"OWN_AA"}), (["OWN_AA", "OWN_AB", "OWN_AC"], set())):
            self.write("perf/arm64/ampere/one/core.json",
                       perf_table({name: code + 0x80 * (name in moved) for name, code in events.items()}))
            self.assertEqual({name for _, _, name in self.faults(cpu="ampereone")}, flagged)

    def test_an_event_that_the_core_lacks_and_a_code_cut_short(self):
        self.write(LIST, likwid_list({"QUINCE": 0x8014, "PLUM": 0x05}))
        self.assertEqual(self.faults(), {("absent-event", "likwid", "QUINCE"), ("cut-code", "likwid", "PLUM")})

    def test_a_lookup_warns_of_an_event_that_the_core_lacks(self):
        self.write(LIST, likwid_list({"QUINCE": 0x8014, "READ_AN_APPLE": 0x40}))
        self.assertIn("absent-event", self.evcheck("encode", "QUINCE")["findings"][0]["message"])
        self.assertFalse(self.evcheck("encode", "READ_AN_APPLE").get("findings"))

    def test_a_metric_may_be_a_standard_one(self):
        self.write("perf/arm64/sbsa.json", '[{"MetricName": "apples", "MetricExpr": "APPLE_RD / CPU_CYCLES"}]')
        self.write("perf/arm64/arm/n1/metrics.json",
                   '[{"ArchStdEvent": "apples"}, {"MetricName": "twice", "MetricExpr": "2 * apples"}]')
        self.assertEqual(self.faults(), set())
        self.assertIn("APPLE_RD / CPU_CYCLES", self.run_evcheck("encode", "apples", "--cpu", "n1", "--tables", "."))

    def test_perf_ignores_a_code_beside_a_standard_event(self):
        self.write("perf/arm64/arm/n1/core.json",
                   '[{"ArchStdEvent": "APPLE_RD", "EventCode": "0x41"},\n {"ArchStdEvent": "NO_SUCH"}]')
        self.assertEqual(self.codes("APPLE_RD"), [("arm", "0x40"), ("perf", "0x40")])
        self.assertEqual(self.faults(), {("malformed-entry", "perf", "APPLE_RD"), ("malformed-entry", "perf", "NO_SUCH")})

    def test_fix_restores_each_kind_of_file(self):
        self.write(LIST, likwid_list({"APPLE_LD": 0x40, "CPU_CYCLES": 0x11}))
        self.write("pmu/cortex-a76.json", arm_data("0x41d0b", EVENTS))  # LIKWID gives it the same list
        self.write("telemetry.json", json.dumps({"product_configuration": {"implementer": "0x41", "part_num": "0xd0c"},
                                                 "events": {"CPU_CYCLES": {"code": "0x0011"}}}, indent=2) + "\n")
        for name, right, wrong in (("telemetry.json", "0x0011", "0x0013"),
                                   (LIST, "0x11", "0x13"), (STANDARD, "0x11", "0x13"),
                                   ("pmu/neoverse-n1.json", '"code": 17', '"code": 19')):
            sound = (self.folder / name).read_text()
            self.write(name, sound.replace(right, wrong))
            patch = self.run_evcheck("fix", "--tables", ".", "--cpu", "graviton2")
            subprocess.run(["git", "apply"], input=patch, text=True, cwd=self.folder, env=ENVIRONMENT, check=True)
            self.assertEqual((self.folder / name).read_text(), sound, name)

    def test_the_counter_is_part_of_a_power_event(self):
        self.write("perf/powerpc/mapfile.csv", "0x004e[[:xdigit:]]{4},1,power9,core\n")
        self.write("perf/powerpc/power9/other.json",
                   perf_table({"PM_A": 0x1C042, "PM_B": 0x4C042, "PM_C": 0x5888, "PM_PMC1_D": 0x20010}))
        entries = (("PM_A", "0x42 PMC3", "0xC0"), ("PM_B", "0x42 PMC3", "0xC0"), ("PM_B_ALT", "0x44 PMC0", "0x00"),
                   ("PM_C", "0x88 PMC1", "0x58"), ("PM_PMC0_D", "0x10 PMC1", "0x00"), ("PM_PMC1_D", "0x10 PMC2", "0x00"))
        self.write("perfmon_power9_events.txt", "".join(f"EVENT_{name} {event}\nUMASK_{name} {umask}\n"
                                                        for name, event, umask in entries))
        self.assertEqual({name for _, _, name in self.faults(cpu="power9")}, {"PM_A"})
        for code, names in {"r1c042": ["PM_A"], "r35888": ["PM_C"], "rc042": []}.items():
            matches = self.evcheck("decode", code, "--source", "perf", cpu="0x004e1202")["matches"]
            self.assertEqual([match["name"] for match in matches], names)

    def test_fetch_brings_arms_data(self):
        for command in (["init", "-q"], ["add", "pmu"], ["commit", "-qm", "tables"]):
            subprocess.run(["git", *command], cwd=self.folder, env=ENVIRONMENT, check=True)
        store = {"XDG_DATA_HOME": str(self.folder / ".store")}
        self.run_evcheck("fetch", "--from", self.folder, **store)
        self.assertIn("r8014", self.run_evcheck("encode", "QUINCE", "--cpu", "grace", **store))


class Commands(WithTables):
    def explain(self, events, *options, **where):
        document = self.evcheck("explain", *options, "--", "perf", "stat", "-e", events, "./a", **where)
        return ([finding["rule"] for finding in document["findings"] if finding["severity"] != "note"],
                json.dumps(document))

    def test_what_is_said_of_an_event(self):
        for events, rules in {
                "cycles,r40,apple_rd": [], "armv8_pmuv3_0/event=0x11,long/": [], "armv8_neoverse_n1/apple_rd/": [],
                "r8000040": [], "rc0": [], "arm_cmn_0/type=5,eventid=1/": [],
                "cpu/event=0x11/": ["missing-pmu"], "armv9_neoverse_n1/event=0x11/": ["missing-pmu"],
                "armv8_pmuv3/event=0x24,umask=0x3f/": ["bad-term"], "armv8_pmuv3/event=0x10011/": ["bad-term"],
                "r8014": ["absent-event"], "r3f24": ["other-generation"], "r1e": ["refused-bits"],
                "r530011": ["dropped-bits"], "r80000011": ["privilege-bits"], "apple_ld": ["foreign-name"],
                "quince": ["unknown-event"], "stalled-cycles-backend": ["generic-unsupported"]}.items():
            self.assertEqual(self.explain(events)[0], rules, events)

    def test_a_machines_sysfs_gives_the_cpu_the_pmus_name_and_its_events(self):
        pmu = ".sys/bus/event_source/devices/armv8_neoverse_n1/"
        for name, text in {".sys/devices/system/cpu/cpu0/regs/identification/midr_el1": "0x00000000413fd0c1",
                           pmu + "format/event": "config:0-15", pmu + "events/br_retired": "event=0x0021"}.items():
            self.write(name, text + "\n")
        for events, rules in {"r21,r40,br_retired,armv8_neoverse_n1/event=0x40/": [], "r11": ["absent-event"],
                              "armv8_pmuv3_0/event=0x21/": ["missing-pmu"]}.items():
            said, text = self.explain(events, "--sysfs", ".sys", cpu=None)
            self.assertEqual(said, rules, events)
            self.assertIn("armv8_neoverse_n1/event=0x", text)

    def test_generic_events_have_the_drivers_codes(self):
        self.assertEqual(self.codes("LLC-load-misses"), [("sysfs", "0x37")])
        self.assertEqual(self.codes("inst_retired", cpu="kunpeng"), [("sysfs", "0x8")])
        self.write("perfmon_a57_events.txt", likwid_list({"INST_RETIRED": 8}))
        self.write("perf/arm64/mapfile.csv", "0x480fd010,v1,arm/n1,core\n0x410fd0c0,v1,arm/n1,core\n")
        self.assertEqual(self.explain("inst_retired", cpu="kunpeng")[0], [])
        self.assertEqual(self.explain("ref-cycles")[0], ["generic-unsupported"])

    def test_without_tables_no_number_is_accused(self):
        self.assertEqual(self.explain("cpu_cycles,r4010,r1a0", "--source", "libpfm")[0], [])

    def test_without_tables_no_common_event_is_said_to_be_absent(self):
        self.assertIn("Linux 6.12 has no event", self.explain("l2d_cache_refill")[1])
        text = self.explain("l2d_cache_refill", "--source", "libpfm")[1]
        self.assertNotIn("Linux 6.12 has no event", text)
        self.assertNotIn('"severity": "error"', text)

    def test_scheduling_on_power_is_not_checked(self):
        rules, text = self.explain("{r1c042,r1c040}", cpu="power9")
        self.assertEqual(rules, [])
        self.assertIn("scheduled on the counters", text)
        self.assertIn("cpu/event=0x1c042/", text)


class PublicTables(WithTables):
    def setUp(self):
        self.folder = shared / "arm-power"
        if not self.folder.exists():
            self.skipTest(f"{self.folder} is missing")

    def test_the_known_defects_are_found(self):
        faults = self.faults(cpu=None)
        self.assertLessEqual({("misbuilt-entry", "likwid", "STALL_SLOT"), ("cut-code", "perf", "PM_L1MISS_LAT_EXC_256")},
                             faults)
        self.assertIn("PM_IC_INVALIDATE", {name for _, _, name in faults})
        self.assertEqual(sum(rule == "cut-code" for rule, _, _ in faults), 8)
        self.assertEqual({fault[:2] for fault in faults if fault[1] in ("arm", "perf")}, {("cut-code", "perf")})

    def test_fix_respells_every_misbuilt_line_of_graviton3(self):
        patch = self.run_evcheck("fix", "--tables", ".", "--cpu", "graviton3")
        text = (self.folder / "likwid" / "perfmon_graviton3_events.txt").read_text()
        self.assertEqual(len(re.findall(r"^\+EVENT_", patch, re.M)),
                         len(re.findall(r"^EVENT_\w+ +0x\w*[a-f]", text, re.M)))


unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
