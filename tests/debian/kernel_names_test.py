"""kernel_names_test.py PROGRAM: every name that Linux's x86 drivers give an event, on every model.

The expected values are read from the drivers' source, in Debian's linux-source-6.12.
"""

import json
import re
import subprocess
import sys
import unittest
from pathlib import Path

import kernel_names

PROGRAM = sys.argv[1]
ROOT = Path(__file__).resolve().parents[2]
SHIFTS = {"event": 0, "umask": 8, "any": 21, "cmask": 24, "in_tx": 32, "in_tx_cp": 33, "ldlat": 64}
INTERRUPT_BIT = 1 << 20


def evcheck(*arguments):
    result = subprocess.run([PROGRAM, arguments[0], "--json", *arguments[1:]], text=True,
                            capture_output=True, env={})
    assert result.returncode in (0, 1), result.stderr
    return json.loads(result.stdout)


def config_of(value):
    if not isinstance(value, str):
        return value[0] & ~INTERRUPT_BIT, value[1]
    both = sum(int(number, 0) << SHIFTS[field] for field, number in re.findall(r"(\w+)=(\w+)", value))
    return both & (1 << 64) - 1, both >> 64


class KernelNames(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        result = subprocess.run([ROOT / "scripts" / "debian-source", "linux-source-6.12", "arch/x86/events",
                                 "arch/x86/include/asm"], text=True, capture_output=True)
        if result.returncode != 0:
            raise unittest.SkipTest(f"cannot get Linux's source: {result.stderr}")
        cls.x86 = Path(result.stdout.strip()) / "arch/x86"
        # Yonah, Cannon Lake and Lightning Mountain, for which evcheck has no model.
        cls.unknown = {"GenuineIntel-6-E", "GenuineIntel-6-66", "GenuineIntel-6-75"}

    def test_core_names_have_the_drivers_codes_and_no_others_exist(self):
        cores = [core for core in kernel_names.cores(self.x86) if core[0] not in self.unknown]
        every_name = sorted({name for _, _, names in cores for name in names})
        self.assertGreater(len(cores), 90)
        self.assertGreater(len(every_name), 70)
        for cpu, pmu, names in cores:
            with self.subTest(cpu=cpu, pmu=pmu):
                matches = evcheck("encode", *every_name, "--cpu", cpu, "--source", "sysfs")["matches"]
                self.assertEqual({match["query"]: (int(match["config"], 16), int(match["config1"], 16))
                                  for match in matches if match["pmu"] == pmu},
                                 {name: config_of(value) for name, value in names.items()})

    def test_energy_and_sleep_states_are_refused_only_where_no_member_of_the_model_has_them(self):
        rows = [row for row in kernel_names.package_events(self.x86) if row[0] not in self.unknown]
        specs = {f"{pmu}/{name}/" for _, pmu, names in rows for name in names}
        having = {}
        for cpu, pmu, names in rows:
            having.setdefault(cpu, set()).update(f"{pmu}/{name}/" for name in names)
        refused = {}
        for cpu, own in having.items():
            findings = evcheck("explain", "--cpu", cpu, "--source", "sysfs", "--", "perf", "stat", "-a",
                               "-e", ",".join(sorted(specs)), "true")["findings"]
            refused[cpu] = {each["events"][0] for each in findings if each["rule"] == "unknown-event"}
            pmus = {spec.split("/")[0] for spec in own}
            # Some members of Haswell and Skylake have sleep states that others lack.
            missed = {spec for spec in specs - own - refused[cpu] if spec.split("/")[0] in pmus
                      and not re.match(r"cstate_pkg/c(8|9|10)-", spec)}
            with self.subTest(cpu=cpu):
                self.assertEqual(refused[cpu] & own, set())
                self.assertEqual(missed, set())
        self.assertGreater(len(refused), 60)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
