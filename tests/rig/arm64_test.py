"""evcheck on arm64. QEMU's PMU counts cycles, instructions with -icount, and nothing else."""

import collections
import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

import arm64
from boot import EVCHECK
from support import RigTest

KERNELS = """load store copy scale add triad store-nt copy-nt scale-nt add-nt triad-nt chase instructions branches
    mispredictions l1-loads l1-stores scalar-flops vector-flops jumps""".split()
RUN = "evcheck run --repeats 2 --json"
# Numbers from the Arm Architecture Reference Manual.
RIGHT_CODES = {"INST_RETIRED": 0x08, "BR_RETIRED": 0x21, "LD_SPEC": 0x70, "L1D_CACHE_REFILL": 0x03}
CPU_CYCLES, INST_SPEC = 0x11, 0x1B


def write_table(name, codes):
    """A shell command. The table is in perf's format, and its folder says which core it is for."""
    events = [{"EventName": event, "EventCode": hex(code), "BriefDescription": event} for event, code in codes.items()]
    return f"mkdir -p neoverse-n1; echo '{json.dumps(events)}' >neoverse-n1/{name}"


def on_host(*arguments):
    done = subprocess.run([EVCHECK, *arguments, "--json"], capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)


class InGuest:
    @classmethod
    def setUpClass(cls):
        cls.guest = arm64.boot(cls.MACHINE, cls.JOB, Path(cls.enterClassContext(tempfile.TemporaryDirectory())))

    def outcomes(self, step):
        return {probe["name"]: probe["outcome"] for probe in self.guest[step].document["probes"]}

    def verdicts_on_bare_metal(self, step):
        """Of the same counts, had the firmware not told of a hypervisor, by quantity and event number."""
        result = json.loads((self.guest.folder / self.guest[step].document["file"]).read_text())
        self.assertTrue([trial.pop("may_fall_short") for trial in result["trials"] if "may_fall_short" in trial])
        file = self.guest.folder / "bare.json"
        file.write_text(json.dumps(result))
        return {(check["quantity"], int(check["config"], 16) & 0xFFFF): check["verdict"]
                for check in on_host("judge", file)["checks"]
                if check["experiment"] == "core-events" and check["verdict"] != "skipped"}

    def test_the_self_checks_pass(self):
        for experiment in "page-faults", "breakpoint", "placement":
            self.assert_verdicts(self.checks("run", experiment=experiment), "pass")

    def test_the_experiments_on_memory_say_why_they_are_skipped(self):
        self.assert_verdicts(self.checks("run", experiment="offcore-uncore"), "skipped", "no identity .* Neoverse")
        self.assert_verdicts(self.checks("run", experiment="bit-sweep"), "skipped", "no offcore response register")

    def test_doctor_counts_and_samples_and_calls_nothing_precise(self):
        outcomes = self.outcomes("doctor")
        self.assertEqual((outcomes["core cycles"], outcomes["sampling cycles"]), ("works", "works"))
        self.assertEqual({outcomes[f"sampling cycles:{'p' * level}"] for level in (1, 2, 3)}, {"beyond-cpu"})
        self.assertRegex(self.guest["doctor"].document["cpu"], "^0x41.fd0c.$")
        self.assertEqual(self.guest["doctor"].document["hypervisor"], "QEMU")


class Arm64Counting(InGuest, RigTest):
    MACHINE = "arm64-counting"
    JOB = f"""
        {write_table("right.json", RIGHT_CODES)}
        {write_table("cycles.json", {"INST_RETIRED": CPU_CYCLES})}
        {write_table("silent.json", {"INST_RETIRED": INST_SPEC})}
        step doctor evcheck doctor --json
        step run {RUN} --tables neoverse-n1/right.json
        step wrong {RUN} --only core-events --source perf --tables neoverse-n1 --out wrong
        step plan evcheck run --plan --json --source perf,sysfs --tables neoverse-n1/right.json
        step bench evcheck bench triad --size 3MiB --passes 2 --pin 0 --node 1 --json
        step avx evcheck bench triad --isa avx2
        step sysfs save-sysfs
        step refused su user -c 'evcheck run --only core-events --json --out /tmp'
    """

    def test_instructions_are_counted_and_each_tables_entry_passes(self):
        checks = self.checks("run", quantity="instructions")
        self.assert_verdicts(checks, "pass", "loads that miss the L1")
        self.assertEqual({source for check in checks for source in check["sources"]}, {"libpfm", "perf", "sysfs"})
        for check in checks:
            self.assertAlmostEqual(check["ratio"], 1, delta=0.001)
        self.assertEqual(self.guest["run"].exit, 0)

    def test_silent_events_neither_pass_nor_fail(self):
        for quantity in "branches", "loads", "L1 misses":
            self.assert_verdicts(self.checks("run", quantity=quantity), "inconclusive", "^counted 0 .* opens and counts zero")
        decided = {key: verdict for key, verdict in self.verdicts_on_bare_metal("run").items() if verdict != "inconclusive"}
        self.assertEqual(decided, {("instructions", 0x08): "pass"})

    def test_a_code_that_counts_something_else_fails(self):
        self.assert_verdicts(self.checks("wrong", config=hex(CPU_CYCLES)), "fail", "refutes perf's INST_RETIRED")
        self.assertEqual(self.guest["wrong"].exit, 1)

    def test_a_silent_code_fails_on_bare_metal_where_another_of_that_name_counts(self):
        self.assert_verdicts(self.checks("wrong", config=hex(INST_SPEC)), "inconclusive")
        self.assertEqual(self.verdicts_on_bare_metal("wrong")["instructions", INST_SPEC], "fail")

    def test_x86_makes_the_same_plan_from_the_machines_sysfs(self):
        plan = on_host("run", "--plan", "--sysfs", self.guest.sysfs("sysfs"), "--source", "perf,sysfs",
                       "--tables", self.guest.folder / "neoverse-n1/right.json")
        self.assertIn("armv8_pmuv3/event=0x8/", json.dumps(plan["counters"]))
        self.assertEqual(plan["counters"], self.guest["plan"].document["counters"])

    def test_bench_uses_neon_and_the_node_asked_for(self):
        (run,) = self.guest["bench"].document["runs"]
        self.assertEqual((run["isa"], run["correct"], run["node"], run["share_on_node"]), ("neon", True, 1, 1))
        self.assertIn("this CPU has no avx2", self.guest["avx"].messages)

    def test_a_user_is_told_which_setting_forbids_counting(self):
        self.assert_verdicts(self.checks("refused", quantity="instructions"), "skipped", "perf_event_paranoid is 3")


class Arm64Silent(InGuest, RigTest):
    MACHINE = "arm64-silent"
    JOB = f"""
        {write_table("right.json", RIGHT_CODES)}
        mv neoverse-n1/right.json .
        step doctor evcheck doctor --json
        step run {RUN} --cpu graviton2 --tables right.json
        step pages grep -m1 KernelPageSize /proc/self/smaps
    """

    def test_where_nothing_counts_nothing_is_decided(self):
        self.assertEqual(self.guest["run"].exit, 3)
        self.assertEqual(self.guest["run"].document["entries_tested"], 0)
        self.assert_verdicts(self.checks("run", quantity="instructions", event="armv8_pmuv3_0/event=0x8/"), "inconclusive")
        self.assertEqual(set(self.verdicts_on_bare_metal("run").values()), {"inconclusive"})

    def test_large_pages_are_counted_on_both_sockets(self):
        self.assertIn("16 kB", self.guest["pages"].output)
        self.assert_verdicts(self.checks("run", experiment="socket-counting"), "pass")


def cost_of_instruction(mnemonic, operands):
    arithmetic = mnemonic in ("fadd", "fmul")
    return {"instructions": 1, "jumps": mnemonic == "b", "branches": bool(re.match(r"b\.|[ct]bn?z", mnemonic)),
            "loads": mnemonic.startswith("ld"), "stores": mnemonic.startswith("st"), "fp_instructions": arithmetic,
            "flops": arithmetic * (2 if ".2d" in operands else 1)}


class Arm64Costs(unittest.TestCase):
    """QEMU lists each instruction that the assembly routines execute, and objdump says what it is."""

    @classmethod
    def setUpClass(cls):
        symbols = subprocess.check_output([f"{arm64.TRIPLE}-nm", "-S", arm64.EVCHECK], text=True)
        routines = [(int(start, 16), int(size, 16)) for start, size in
                    re.findall(r"^(\w+) (\w+) t _ZN7evcheck8assembly12_GLOBAL__N_1(?!16instruction_sets)", symbols, re.M)]
        cls.ranges = ",".join(f"{start}+{size}" for start, size in routines)
        listing = subprocess.check_output([f"{arm64.TRIPLE}-objdump", "-d", "--no-show-raw-insn", arm64.EVCHECK,
                                           f"--start-address={min(routines)[0]}", f"--stop-address={sum(max(routines))}"],
                                          text=True)
        cls.costs = {int(address, 16): cost_of_instruction(mnemonic, operands)
                     for address, mnemonic, operands in re.findall(r"^ +(\w+):\t(\S+)(.*)", listing, re.M)}

    def traced(self, kernel, passes):
        """The stated cost, and how often each instruction ran."""
        done = subprocess.run(["qemu-aarch64", "-L", arm64.sysroot(), "-singlestep", "-d", "exec,nochain", "-dfilter",
                               self.ranges, arm64.EVCHECK, "bench", kernel, "--size", "6KiB",
                               "--passes", str(passes), "--json"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stderr[-500:])
        addresses = re.findall(r"^Trace .*?\[\w+/(\w+)/", done.stderr, re.M)
        return json.loads(done.stdout)["runs"][0]["cost"], collections.Counter(int(address, 16) for address in addresses)

    def test_each_benchmark_is_correct_and_executes_what_its_cost_states(self):
        for kernel in KERNELS:
            with self.subTest(kernel):
                stated, profile = self.traced(kernel, 2)
                # What leads into the loop and out of it runs once.
                loop = {address: times for address, times in profile.items() if times > 1}
                seen = {key: sum(self.costs[address][key] * times for address, times in loop.items())
                        for key in cost_of_instruction("", "")}
                self.assertEqual(seen, {key: stated[key] for key in seen})


if __name__ == "__main__":
    unittest.main()
