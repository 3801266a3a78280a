"""stored_test.py PROGRAM SHARED_DIR [UNITTEST ARGUMENT...]: what release 0.1.0 stored still works.

That release wrote finding_ids.tsv and the documents in stored/. Never regenerate them.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
STORED = HERE / "stored"
program, shared = (Path(argument).resolve() for argument in sys.argv[1:3])
FAULTY = ["--tables", "faulty_table.json", "--cpu", "HSW"]
PUBLIC = [word for name in ("intel-perfmon", "perf-pmu-events", "likwid")
          for word in ("--tables", shared / "tables" / name)]


def evcheck(*arguments, data="/nonexistent"):
    environment = {"PATH": os.environ["PATH"], "XDG_DATA_HOME": str(data)}
    result = subprocess.run([program, *arguments], cwd=STORED, env=environment, text=True,
                            capture_output=True)
    assert result.returncode in (0, 1, 3), result.stderr
    return result.stdout


def document(*arguments, **options):
    return json.loads(evcheck(*arguments, "--json", **options))


def stored(name):
    return json.loads((STORED / name).read_text())


def report(name, kind):
    with tempfile.TemporaryDirectory() as folder:
        evcheck("report", name, "--format", kind, "--out", folder)
        return "".join(path.read_text() for path in Path(folder).rglob("*") if path.is_file())


class StoredDocuments(unittest.TestCase):
    def test_results_open_whole_and_keep_their_verdicts(self):
        for name in ("result.json", "judged.json"):
            was, now = stored(name), document("judge", name)
            for key in ("counts", "runs", "trials", "totals"):
                for old, new in zip(was.get(key, []), now.get(key, []), strict=True):
                    self.assertEqual(old, {field: new.get(field) for field in old})
            for key in ("host", "cpu", "kernel", "time", "version"):
                self.assertEqual(was[key], now[key])
            self.assertLessEqual(
                {(check["experiment"], check["verdict"]) for check in was["checks"]},
                {(check["experiment"], check["verdict"]) for check in now["checks"]})

    def test_every_report_reads_them(self):
        for kind in ("bugs", "html", "markdown", "junit", "sarif"):
            self.assertIn("ORDER.THIRD", report("findings.json", kind))
            self.assertIn("LOCAL_DRAM", report("judged.json", kind))
        sarif = report("findings.json", "sarif")
        for finding in stored("findings.json")["findings"]:
            self.assertIn(finding["id"], sarif)

    def test_a_baseline_hides_its_findings(self):
        known = {finding["id"] for finding in stored("baseline.json")["findings"]}
        lint = ["lint", *FAULTY, "--source", "intel"]
        everything = {finding["id"] for finding in document(*lint)["findings"]}
        left = document(*lint, "--baseline", "baseline.json")["findings"]
        self.assertTrue(known & everything)
        self.assertLessEqual({finding["id"] for finding in left}, everything - known)

    def test_a_recipe_decides_the_plan(self):
        plan = document("run", "--plan", "--cpu", "westmere-ex", "--only", "offcore-uncore",
                        "--recipe", "recipe.ini")
        for value in ("offcore_rsp=0x4011", "offcore_rsp=0x2011", "fvc=0x2800"):
            self.assertIn(value, " ".join(counter["perf"] for counter in plan["counters"]))

    def test_fetched_tables_are_the_default(self):
        with tempfile.TemporaryDirectory() as folder:
            data = shutil.copytree(STORED / "data", Path(folder) / "data", symlinks=True)
            matches = document("STORED", "--cpu", "BDX", data=data)["matches"]
        self.assertEqual({match["source"]: match["config"] for match in matches},
                         {"intel": "0x111", "likwid": "0x211"})


class FindingIds(unittest.TestCase):
    # An id holds a finding's CPUs, entries and values. In these, one of those has been corrected.
    CORRECTED = {
        "encoding-mismatch-e14c509f85b3": "LIKWID programs only 24 bits of MATCH0",
        "counter-mismatch-3bdfa36c6905": "LIKWID never programs Cascade Lake's port masks",
        "counter-mismatch-29ea07ee6e25": "nor Skylake-SP's",
        "encoding-mismatch-27307b53fbce": "one of Tiger Lake's two entries has a cause of its own",
        "encoding-mismatch-718cb6b077c5": "that entry has joined the same fault on Ice Lake",
        "encoding-mismatch-409a7829a951": "Tiger Lake has joined, with the same severity now",
    }

    def check(self, case, *arguments):
        with open(HERE / "finding_ids.tsv") as file:
            released = [row for row in csv.DictReader(file, delimiter="\t") if row["case"] == case]
        findings = document("lint", *arguments)["findings"]
        ids = {finding["id"] for finding in findings}
        known = {row["id"] for row in released}
        gone = [row for row in released if row["id"] not in ids]
        moved = [
            f"{row['id']} is now {new['id']}" for row in gone for new in findings
            if row["id"] not in self.CORRECTED
            and new["id"] not in known and row["id"].rpartition("-")[0] == new["rule"]
            and row["source"] == (new["source"] or "-") and row["cpu"] in new["cpus"]
            and row["event"] in (new["events"] or [""]) and int(row["events"]) == len(new["events"])
        ]
        self.assertEqual(moved, [], "users' baselines hold these ids")
        print(f"{case}: {len(gone)} of {len(released)} corrected away:", *(row["id"] for row in gone))
        self.assertLess(len(gone), len(released) / 2, "too many to be corrections")

    def test_a_small_table(self):
        self.check("small", *FAULTY, "--source", "intel")

    def test_the_public_tables(self):
        # Their ids hold these versions' values.
        library = document("version")
        if not (shared / "tables").exists() or "4.13.0" not in json.dumps(library):
            self.assertNotIn("EVCHECK_NO_SKIPS", os.environ)
            self.skipTest(f"needs libpfm 4.13.0 and the public tables in {shared}")
        self.check("public", *PUBLIC)


unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
