"""evcheck doctor under Linux's own drivers, with perf as a second opinion."""

import unittest

from support import RigTest
from toolchain import Linux

DOCTOR = "evcheck doctor --source sysfs --json"


class Doctor:
    def outcomes(self, step, pmu):
        return {probe["name"]: probe["outcome"] for probe in self.guest[step].document["probes"] if probe["pmu"] == pmu}

    def obstacles(self, step):
        causes = [obstacle["cause"] for obstacle in self.guest[step].document["obstacles"]]
        return [cause for cause in causes if "NMI watchdog" not in cause]


class DoctorOnAHybrid(Doctor, RigTest):
    MACHINE = "alderlake"
    JOB = f"""
        step p taskset 1 {DOCTOR}
        step e taskset 4 {DOCTOR}
        step both {DOCTOR}
    """

    def test_each_core_type_in_reach_works(self):
        for step, pmu in ("p", "cpu_core"), ("e", "cpu_atom"), ("both", "cpu_core"), ("both", "cpu_atom"):
            outcomes = self.outcomes(step, pmu)
            self.assertEqual([outcomes[name] for name in ("core cycles", "sampling cycles", "sampling cycles:p")], ["works"] * 3)
            self.assertEqual([cause for cause in self.obstacles(step) if "uncore" not in cause], [])


class DoctorOnZen4WithLinux61(Doctor, RigTest):
    MACHINE = "zen4"
    LINUX = Linux.V6_1
    JOB = f"""
        step doctor {DOCTOR}
        step thread perf record -e cycles:p -o /tmp/data true
        step system perf record -a -e cycles:p -o /tmp/data true
    """

    def test_ibs_needs_system_wide_mode(self):
        self.assertEqual((self.guest["thread"].exit != 0, self.guest["system"].exit), (True, 0))
        self.assertIn("IBS needs system-wide mode on this kernel", self.obstacles("doctor"))
        self.assertEqual(self.outcomes("doctor", "cpu")["sampling cycles:p with -a"], "works")
        self.assertNotIn("cannot be precise", self.guest["doctor"].output)


class DoctorWithoutIbs(Doctor, RigTest):
    MACHINE = "zen4,no_ibs"
    JOB = f"step doctor {DOCTOR}"

    def test_it_is_an_obstacle(self):
        self.assertEqual(self.obstacles("doctor"), ["IBS is missing on this machine"])
        self.assertEqual(self.outcomes("doctor", "cpu")["sampling cycles:ppp"], "beyond-cpu")


class DoctorWithOldMicrocode(Doctor, RigTest):
    MACHINE = "sandybridge-ep,old_microcode"
    JOB = f"step doctor {DOCTOR}"

    def test_it_agrees_with_the_kernels_log(self):
        self.assertIn("PEBS disabled due to CPU errata", (self.guest.folder / "dmesg.txt").read_text())
        self.assertRegex(" | ".join(self.obstacles("doctor")), r"^[^|]*PEBS off[^|]*microcode[^|]*$")


class DoctorForAUser(Doctor, RigTest):
    MACHINE = "broadwell-ep"
    JOB = f"""
        step root {DOCTOR}
        for level in 2 1 0; do
            echo $level >/proc/sys/kernel/perf_event_paranoid
            step level$level as_user {DOCTOR}
        done
        echo 2 >/proc/sys/kernel/perf_event_paranoid
        step perfmon as_user --perfmon {DOCTOR}
    """

    def test_each_level_lifts_one_obstacle(self):
        self.assertEqual([len(self.obstacles(step)) for step in ("level2", "level1", "level0", "perfmon", "root")],
                         [2, 1, 0, 0, 0])


if __name__ == "__main__":
    unittest.main()
