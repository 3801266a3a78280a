"""fix_test.py PROGRAM SOURCE_DIR SHARED_DIR [UNITTEST ARGUMENT...]: evcheck fix, judged by git.

The expected files are written out here by hand.
"""

import collections
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

program, source, shared = (Path(argument).resolve() for argument in sys.argv[1:4])
ENVIRONMENT = {"PATH": f"{program.parent}:{os.environ['PATH']}", "HOME": "/nonexistent",
               **{f"GIT_{who}_{what}": "test@example.org"
                  for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}}


def intel_table(*entries):
    return json.dumps({"Header": {"Version": "1"}, "Events": [
        {"EventCode": code, "UMask": umask, "EventName": name, "BriefDescription": name.lower(),
         "CounterMask": "0", "Invert": "0", "EdgeDetect": "0", **dict(more)}
        for name, code, umask, *more in entries]}, indent=2) + "\n"


VENDOR = intel_table(
    ("FRUIT.APPLE", "0x51", "0x01"), ("FRUIT.PEAR", "0x51", "0x0C"),
    ("FRUIT.APPLE_CYCLES", "0x51", "0x01", ("CounterMask", "2")),
    ("TREE.OAK", "0x62", "0x01"), ("TREE.ELM", "0x62", "0x02"),
    ("BUSH.ROSE", "0x63", "0x01"), ("BUSH.BOX", "0x63", "0x02"), ("WEED.ODD", "0x64", "0x04"),
    ("BUSH.YEW", "0x63", "0x08"), ("HERB.MINT", "0x65", "0x04"))
LIST = "perfmon_broadwellEP_events.txt"
FAULTY_LIST = """\
EVENT_FRUIT              0x51 PMC
UMASK_FRUIT_APPLE        0x01
UMASK_FRUIT_PEAR         0xC0 # shifted
DEFAULT_OPTIONS_FRUIT_APLE_CYCLES EVENT_OPTION_THRESHOLD=0x2
UMASK_FRUIT_APPLE_CYCLES 0x01

EVENT_TREE               0x63 PMC
UMASK_TREE_OAK           0x01
UMASK_TREE_ELM           0x02

EVENT_BUSH               0x63 PMC
UMASK_BUSH_ROSE          0x01
UMASK_BUSH_BOX           0x02
UMASK_WEED_ODD           0x04
UMASK_BUSH_YEW           0x08"""
RIGHT_LIST = (FAULTY_LIST.replace("0xC0", "0x0C").replace("APLE", "APPLE")
              .replace("TREE               0x63", "TREE               0x62")
              .replace("UMASK_WEED_ODD           0x04\n",
                       "EVENT_BUSH               0x64 PMC\nUMASK_WEED_ODD           0x04\n"
                       "EVENT_BUSH               0x63 PMC\n"))


class InFolder(unittest.TestCase):
    def setUp(self):
        self.top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.here = self.top / "repository"
        self.here.mkdir()
        self.vendor = self.top / "broadwellx_core.json"
        self.vendor.write_text(VENDOR)

    def run_here(self, *command, status=(0,), **options):
        result = subprocess.run(command, cwd=self.here, capture_output=True,
                                **{"env": ENVIRONMENT, **options})
        self.assertIn(result.returncode, status, result.stderr.decode())
        return result

    def evcheck(self, command, *more, **options):
        return self.run_here(program, command, "--tables", ".", "--tables", self.vendor,
                             "--source", "intel,perf,likwid", *more, **options)

    def apply(self, patch):
        self.run_here("git", "apply", input=patch)

    def unpack_libpfm(self):
        found = subprocess.run([source / "scripts" / "debian-source", "libpfm4"], text=True,
                               capture_output=True)
        if found.returncode != 0:
            self.skipTest(f"cannot get the source of libpfm4: {found.stderr}")
        shutil.copytree(found.stdout.strip(), self.here, dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("*.o", "*.lo", "*.a", "*.so*", "docs"))


class SmallTables(InFolder):
    def check(self, name, faulty, right):
        for ending in ("\n", "\r\n"):
            path = self.here / name
            path.write_bytes(faulty.replace("\n", ending).encode())
            self.apply(self.evcheck("fix", "--cpu", "BDX").stdout)
            self.assertEqual(path.read_bytes().decode(), right.replace("\n", ending))
            self.evcheck("lint", "--cpu", "BDX")
            self.assertEqual(self.evcheck("fix", "--cpu", "BDX").stdout, b"")

    def test_a_likwid_list(self):
        self.check(LIST, FAULTY_LIST, RIGHT_LIST)

    def test_perf_keeps_its_order_of_keys_and_its_short_numbers(self):
        def table(pear, **cycles):
            return json.dumps([
                {"EventCode": "0x51", "EventName": "FRUIT.APPLE", "PerPkg": "1", "UMask": "0x1"},
                {**cycles, "EventCode": "0x51", "EventName": "FRUIT.APPLE_CYCLES", "UMask": "0x1"},
                {"EventCode": "0x51", "EventName": "FRUIT.PEAR", "UMask": pear}], indent=4)
        self.check("with space.json", table("0xc0"), table("0xc", CounterMask="2"))

    def test_intels_own_contradiction(self):
        def table(mask):
            return intel_table(("WAIT.CYCLES_GE_6", "0x70", "0x01", ("CounterMask", mask)))
        self.check("mine.json", table("4"), table("6"))

    def test_a_value_that_likwid_ignores_becomes_an_option_or_is_left_out(self):
        # LIKWID's skx_ibox_setup() reads MASK0 and MASK1, and its icx_uncore_setup() no extension.
        self.vendor = self.top / "vendor"
        self.vendor.mkdir()
        (self.vendor / "skylakex_uncore.json").write_text(intel_table(
            ("UNC_IIO_REQ.PART1", "0x83", "0x01", ("Unit", "IIO"), ("PortMask", "0x02"), ("FCMask", "0x07"))))
        (self.vendor / "icelakex_uncore.json").write_text(intel_table(
            ("UNC_M2M_READS.FAR", "0x37", "0x40", ("Unit", "M2M"), ("UMaskExt", "0x07"))))
        path = self.here / "perfmon_skylakeX_events.txt"
        path.write_text("EVENT_REQ 0x83 IBOX\nUMASK_REQ_PART1 0x01 0x07 0x02\n")
        (self.here / "perfmon_icelakeX_events.txt").write_text(
            "EVENT_READS 0x37 M2M\nUMASK_READS_FAR 0x40 0x07 0x00\n")
        answer = json.loads(self.evcheck("fix", "--write", "--json", status=(1,)).stdout)
        self.assertEqual(path.read_text().splitlines()[1],
                         "DEFAULT_OPTIONS_REQ_PART1 EVENT_OPTION_MASK0=0x2,EVENT_OPTION_MASK1=0x7")
        self.assertEqual([each["event"] for each in answer["left_out"]], ["READS_FAR"])
        self.assertIn("never programs", answer["left_out"][0]["reason"])

    def test_write_edits_in_place_and_only_below_the_folder(self):
        (self.here / LIST).write_text(FAULTY_LIST)
        outside = self.top / "other" / LIST
        outside.parent.mkdir()
        outside.write_text(FAULTY_LIST)
        self.run_here(program, "fix", "--write", "--tables", self.vendor, "--tables", outside)
        self.assertEqual(outside.read_text(), FAULTY_LIST)
        self.assertEqual(self.evcheck("fix", "--write").stdout, b"")
        self.assertEqual((self.here / LIST).read_text(), RIGHT_LIST)

    def test_a_correction_that_would_change_another_entry_is_left_out(self):
        # Default options reach every later name that contains theirs.
        (self.here / LIST).write_text("EVENT_FRUIT 0x51 PMC\nUMASK_FRUIT_APPLE 0x01\n"
                                      "UMASK_FRUIT_APPLE_CYCLES 0x01\nUMASK_FRUIT_APPLE_CYCLES_2 0x80\n")
        result = self.evcheck("fix", status=(1,))
        self.assertEqual(result.stdout, b"")
        self.assertIn(b"would also change FRUIT_APPLE_CYCLES_2", result.stderr)

    def test_a_correction_that_draws_a_finding_is_left_out(self):
        self.vendor.write_text(intel_table(("SEED.HIT", "0x51", "0x02")))
        (self.here / LIST).write_text(
            "EVENT_SEED 0x51 PMC\nUMASK_SEED_HIT 0x20\nUMASK_SEED_MISS 0x02\n")
        answer = json.loads(self.evcheck("fix", "--json", status=(1,)).stdout)
        self.assertEqual(answer["patch"], "")
        self.assertIn("duplicate-encoding", answer["left_out"][0]["reason"])

    def test_a_repeated_name_is_not_given_the_first_entrys_value(self):
        (self.here / LIST).write_text("EVENT_FRUIT 0x51 PMC\nUMASK_FRUIT_APPLE 0x01\n"
                                      "UMASK_FRUIT_PEAR 0x0C\nUMASK_FRUIT_PEAR 0xC0\n")
        self.assertEqual(self.evcheck("fix").stdout, b"")
        self.assertIn(b"Rename or remove the entry in line 4.", self.evcheck("lint").stdout)

    def test_a_partial_patch_names_what_it_leaves(self):
        self.vendor.write_text(intel_table(("SEED.HIT", "0x51", "0x02"), ("SEED.LATE", "0x51", "0x04")))
        (self.here / LIST).write_text(
            "EVENT_SEED 0x51 PMC\nUMASK_SEED_HIT 0x20\nUMASK_SEED_MISS 0x02\nUMASK_SEED_LATE 0x40\n")
        finding, = json.loads(self.evcheck("lint", "--json", "--severity", "error", status=(1,)).stdout)["findings"]
        self.assertEqual(finding["unpatched"], ["SEED_HIT"])
        self.assertIn("+UMASK_SEED_LATE 0x04", finding["patch"][0]["text"])

    def test_a_finding_points_at_the_line_of_its_cause(self):
        (self.here / LIST).write_text(FAULTY_LIST)
        findings = json.loads(self.evcheck("lint", "--json", status=(1,)).stdout)["findings"]
        lines = {each["events"][0]: each["line"] for each in findings if each["severity"] == "error"}
        self.assertEqual(lines, {"FRUIT_PEAR": 3, "FRUIT_APPLE_CYCLES": 4, "TREE_OAK": 7,
                                 "WEED_ODD": 14})
        # The misspelt line 4 is the cause of an error, and no finding of its own.
        self.assertEqual([each["line"] for each in findings].count(4), 1)

    def test_reports_carry_the_patches(self):
        path = self.here / "src" / "includes" / LIST
        path.parent.mkdir(parents=True)
        path.write_text(FAULTY_LIST)
        saved = self.top / "lint.json"
        saved.write_bytes(self.evcheck("lint", "--json", "--severity", "error", status=(1,)).stdout)
        self.run_here(program, "report", saved, "--format", "bugs,sarif", "--out", self.top / "out")

        results = json.loads((self.top / "out" / "report.sarif").read_text())["runs"][0]["results"]
        changes = [change for result in results for change in result["fixes"][0]["artifactChanges"]]
        self.assertEqual({change["artifactLocation"]["uri"] for change in changes},
                         {f"src/includes/{LIST}"})
        lines = FAULTY_LIST.splitlines(keepends=True)
        for each in sorted((each for change in changes for each in change["replacements"]),
                           key=lambda each: -each["deletedRegion"]["startLine"]):
            region = each["deletedRegion"]
            lines[region["startLine"] - 1:region["endLine"] - 1] = [each["insertedContent"]["text"]]
        self.assertEqual("".join(lines), RIGHT_LIST)

        changed = set()
        for report in (self.top / "out").glob("*.md"):
            self.apply(re.search(rb"```diff\n(.*?)```", report.read_bytes(), re.S)[1])
            changed |= set(path.read_text().splitlines()) - set(FAULTY_LIST.splitlines())
            path.write_text(FAULTY_LIST)
        self.assertEqual(changed, set(RIGHT_LIST.splitlines()) - set(FAULTY_LIST.splitlines()))


class Recipes(InFolder):
    """Each recipe of docs/reports.md passes on a repository with old faults, and fails on a new."""

    def check(self, title, path, old, new):
        page = (source / "docs" / "reports.md").read_text()
        recipe = re.search(rf"^### {title}\n.*?^```sh\n(.*?)^```", page, re.M | re.S)[1]
        path.write_text(path.read_text().replace(*old))
        self.run_here("sh", "-c", "git init -q && git add . && git commit -qm base")
        for run, status in enumerate((0, 1)):
            out = self.top / f"out{run}"
            out.mkdir()
            self.run_here("sh", "-ec", recipe, status=(status,), env={
                **ENVIRONMENT, "BASE": "HEAD", "OUT": str(out), "PERFMON": str(self.vendor)})
            sarif = self.run_here(program, "report", out / "lint.json", "--format", "sarif")
            places = [result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
                      for result in json.loads(sarif.stdout)["runs"][0]["results"]]
            self.assertEqual(set(places), {str(path.relative_to(self.here))} if status else set())
            path.write_text(path.read_text().replace(*new))

    def test_intel(self):
        path = self.here / "BDX" / "events" / "broadwellx_core.json"
        path.parent.mkdir(parents=True)
        path.write_text(intel_table(("WAIT.CYCLES_GE_6", "0x70", "0x01", ("CounterMask", "6")),
                                    ("STOP.CYCLES_GE_3", "0x71", "0x01", ("CounterMask", "3"))))
        (self.here / "mapfile.csv").write_text(
            "Family-model,Version,Filename,EventType\n"
            "GenuineIntel-6-4F,V1,/BDX/events/broadwellx_core.json,core\n")
        self.check("intel/perfmon", path, ('"6"', '"5"'), ('"3"', '"2"'))

    def test_likwid(self):
        path = self.here / "src" / "includes" / LIST
        path.parent.mkdir(parents=True)
        path.write_text(RIGHT_LIST)
        (self.here / "Makefile").write_text("EVENT_FLAGS = -O2\n")
        self.check("LIKWID", path, ("0x0C", "0xC0"), ("ELM           0x02", "ELM           0x20"))


    def test_libpfm(self):
        self.unpack_libpfm()
        self.vendor.write_text(intel_table(("L2_RQSTS.MISS", "0x24", "0x3F"),
                                           ("L2_RQSTS.ALL_RFO", "0x24", "0xE2")))
        self.check("libpfm4", self.here / "lib" / "events" / "intel_bdw_events.h",
                   ("0xe200", "0xe2000"), ("0x3f00", "0x3f000"))


class PublicTables(InFolder):
    def setUp(self):
        super().setUp()
        if not (shared / "tables").exists():
            self.assertNotIn("EVCHECK_NO_SKIPS", os.environ)
            self.skipTest(f"needs the public tables in {shared}")

    def copy(self, folder):
        shutil.copytree(shared / "tables" / folder, self.here / folder, copy_function=shutil.copyfile)
        self.run_here("chmod", "-R", "u+w", ".")
        return folder

    def check(self, name, folder):
        options = ["--tables", folder, "--tables", shared / "tables" / "intel-perfmon",
                   "--at-fault", name, "--severity", "error"]

        def errors():
            result = self.run_here(program, "lint", *options, "--json", status=(0, 1))
            return json.loads(result.stdout)["findings"]

        def entries(findings):
            return collections.Counter((item["file"], item["event"]) for finding in findings
                                       for item in finding["evidence"] if item.get("faulty"))

        before = errors()
        self.apply(self.run_here(program, "fix", *options, status=(0, 1)).stdout)
        after = errors()
        print(f"{name}: {len(before)} errors before the patch, {len(after)} after it")
        self.assertLessEqual(len(after), 0.3 * len(before))
        self.assertLessEqual(entries(after), entries(before))

    def test_likwid(self):
        self.check("likwid", self.copy("likwid"))

    def test_perf(self):
        self.check("perf", self.copy("perf-pmu-events"))

    def test_libpfm_compiles_and_encodes_the_right_values(self):
        self.unpack_libpfm()
        self.check("libpfm", ".")
        self.run_here("make", "-s", "-j2", "-C", "lib", "OPTIM=-O0")
        self.run_here("make", "-s", "-C", "examples", "check_events")
        # Intel's values, with the four control bits 0x530000 that libpfm4 adds on a core.
        for request, code in {"ivb::MOVE_ELIMINATION:INT_ELIMINATED": 0x530158,
                              "icx::MEM_LOAD_MISC_RETIRED:UC": 0x5304D4,
                              "spr::TOPDOWN:BAD_SPEC_SLOTS": 0x5304A4,
                              "spr::TOPDOWN:SLOTS": 0x530400,
                              "hswep_unc_imc0::UNC_M_RD_CAS_RANK0:BANKG1": 0x12B0,
                              "hswep_unc_r2pcie::UNC_R2_STALL_NO_SBO_CREDIT:SBO1_BL": 0x82C,
                              "snbep_unc_qpi0::UNC_Q_CTO_COUNT": 0x200038}.items():
            answer = self.run_here("examples/check_events", request, env={
                "LIBPFM_ENCODE_INACTIVE": "1", "LD_LIBRARY_PATH": "lib"}).stdout.decode()
            self.assertEqual(answer.split("Codes")[1].split()[1], hex(code), request)


unittest.main(argv=[sys.argv[0], *sys.argv[4:]])
