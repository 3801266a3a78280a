"""tables_test.py PROGRAM SHARED_DIR [UNITTEST ARGUMENT...]: real tables, from Debian's source packages.

The expected values are read here, straight from the tables' text.
"""

import json
import re
import subprocess
import sys
import unittest
from pathlib import Path

PROGRAM = sys.argv[1]
SHARED = Path(sys.argv[2])
ROOT = Path(__file__).resolve().parents[2]


def source_folder(package, part):
    result = subprocess.run([ROOT / "scripts" / "debian-source", package, part], text=True,
                            capture_output=True)
    if result.returncode != 0:
        raise unittest.SkipTest(f"cannot get the source of {package}: {result.stderr}")
    return Path(result.stdout.strip()) / part


def evcheck(*arguments):
    result = subprocess.run([PROGRAM, *arguments, "--json"], text=True, capture_output=True, env={})
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)


class RealTables(unittest.TestCase):
    def check_codes(self, expected, *selection):
        """`expected` gives each name its event code and umask."""
        listed = {match["name"].upper(): int(match["config"], 16)
                  for match in evcheck("list", *selection)["matches"] if match["config"]}
        self.assertGreater(len(expected), 100)
        self.assertEqual(
            {name: listed.get(name, -1) & 0xF_0000_FFFF for name in expected},
            {name: (event & 0xF00) << 24 | umask << 8 | event & 0xFF
             for name, (event, umask) in expected.items()})


class Perf(RealTables):
    def setUp(self):
        self.folder = source_folder("linux-source-6.12", "tools/perf/pmu-events/arch/x86")

    def test_core_events_have_the_codes_in_the_files(self):
        for name, cpu in {"broadwellx": "GenuineIntel-6-4F", "sapphirerapids": "GenuineIntel-6-8F",
                          "cascadelakex": "GenuineIntel-6-55-7", "amdzen4": "AuthenticAMD-25-11"}.items():
            entries = [entry for path in (self.folder / name).glob("*.json")
                       for entry in json.loads(path.read_text())]
            expected = {
                entry["EventName"].upper():
                    (int(entry["EventCode"].split(",")[0], 16), int(entry.get("UMask", "0"), 16))
                for entry in entries if "EventCode" in entry and "Unit" not in entry
            }
            self.check_codes(expected, "--tables", self.folder, "--source", "perf", "--cpu", cpu)

    def test_lint_finds_a_known_defect_of_libpfm_with_them(self):
        # Bit 12 is not local DRAM on Westmere-EX; results/recordings/ has the measurement.
        findings = evcheck("lint", "--tables", self.folder, "--cpu", "westmere-ex")["findings"]
        self.assertTrue(any(finding["source"] == "libpfm" and "LOCAL_DRAM" in " ".join(finding["events"])
                            for finding in findings))


class Likwid(RealTables):
    def test_core_events_have_the_codes_in_the_lists(self):
        try:
            folder = source_folder("likwid", "src/includes")
        except unittest.SkipTest:  # Not every mirror has this source package.
            folder = SHARED / "tables" / "likwid"
            if not folder.exists():
                raise
        print(f"LIKWID's lists are from {folder}")
        for name, cpu in {"broadwellEP": "GenuineIntel-6-4F", "skylakeX": "GenuineIntel-6-55-4"}.items():
            path = folder / f"perfmon_{name}_events.txt"
            codes, event = {}, None
            for line in path.read_text().splitlines():
                words = line.split()
                if words and words[0].startswith("EVENT_") and not words[0].startswith("EVENT_OPTION"):
                    event = int(words[1], 16) if words[2] == "PMC" else None
                elif event is not None and re.fullmatch(r"UMASK_[A-Z0-9_]+ +0x[0-9A-F]+ *", line):
                    codes.setdefault(words[0][6:].upper(), set()).add((event, int(words[1], 16)))
            expected = {name: code.pop() for name, code in codes.items() if len(code) == 1}
            self.check_codes(expected, "--tables", path, "--source", "likwid", "--cpu", cpu)


class Libpfm(RealTables):
    def test_umasks_have_the_codes_in_the_source(self):
        text = (source_folder("libpfm4", "lib/events") / "intel_bdw_events.h").read_text()
        arrays = dict(re.findall(r"intel_x86_umask_t (\w+)\[\] *= *\{(.*?)\n\};", text, re.S))
        expected = {}
        for entry in re.split(r"\.name\s*=", text)[1:]:
            array = re.search(r"\.umasks\s*=\s*(\w+)", entry)
            if array and re.search(r"\.ngrp\s*=\s*1", entry) and "LATENCY" not in entry:
                event = int(re.search(r"\.code\s*=\s*(\w+)", entry)[1], 16)
                for umask, code in re.findall(r'\.uname\s*=\s*"(\w+)"[^}]*?\.ucode\s*=\s*(0x\w+)',
                                              arrays[array[1]]):
                    value = event | int(code, 16)
                    expected[f"{entry.split(chr(34))[1]}:{umask}"] = (value & 0xFF, value >> 8 & 0xFF)
        self.check_codes(expected, "--source", "libpfm", "--cpu", "GenuineIntel-6-4F")


unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
