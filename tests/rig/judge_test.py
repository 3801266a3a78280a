"""evcheck judge on what perf stat prints under Linux's own drivers."""

import itertools
import json
import subprocess
import unittest

from boot import EVCHECK
from support import RigTest

LOCAL = "cpu/event=0xb7,umask=1,offcore_rsp=0x6040007f7/"
REMOTE = "cpu/event=0xb7,umask=1,offcore_rsp=0x63bc007f7/"
EVENTS = f"-e uncore_imc/cas_count_read/ -e {LOCAL} -e {REMOTE} -e duration_time"
# The virtual PMU counts a whole page for each page that a load misses, so a chase reads the fastest.
WORK = "evcheck bench chase --size 16MiB --pin 1"
REMOTE_WORK = "evcheck bench chase --size 16MiB --pin 3 --node 0"

FORMATS = {"text": "", "csv": "-x,", "json": "-j"}
SUMMING = {"machine": "", "socket": "--per-socket", "die": "--per-die", "core": "--per-core",
           "node": "--per-node", "cpu": "-A", "boxes": "--no-merge", "intervals": "-I 200"}


def record(name, options, events=EVENTS, work=WORK):
    return f"step {name} perf stat {options} {events} {work}\n"


def shapes(pairs):
    return {f"{summing}-{layout}": f"-a {SUMMING[summing]} {FORMATS[layout]}" for summing, layout in pairs}


EVERY_SHAPE = shapes(itertools.product(SUMMING, FORMATS))
SOME_SHAPES = shapes(zip(SUMMING, itertools.cycle(FORMATS)))


def job_for(options_by_name):
    return "".join(record(name, options) for name, options in options_by_name.items())


class Judging:
    def judge(self, step, *options):
        """The verdicts on the step's standard output and error, as `2>&1` would have saved them."""
        saved = self.guest[step]
        self.assertEqual(saved.exit, 0, saved.messages)
        done = subprocess.run([EVCHECK, "judge", "-", "--cpu", "broadwell-ep", "--json", *options],
                              input=saved.output + saved.messages, capture_output=True, text=True)
        self.assertNotEqual(done.returncode, 2, done.stderr)
        document = json.loads(done.stdout)
        self.assertEqual(sum(count["event"].count(LOCAL) for count in document["counts"]), saved.messages.count(LOCAL))
        return {check["verdict"] for check in document["checks"]}, document["checks"]


class JudgeHealthy(Judging, RigTest):
    MACHINE = "broadwell-ep,cores=2"
    PARTIAL = {"one-cpu": "-C 0", "one-cpu-csv": "-C 0 -x,", "one-cpu-of-each": "-C 0,2 --per-socket -j",
               "one-socket": "-C 0-1 -A -x,"}
    JOB = (job_for(EVERY_SHAPE) + job_for(PARTIAL)
           + record("remote", "-a --per-socket", work=REMOTE_WORK)
           + record("repeated", "-a -r 2 '-x#'")
           + record("kernel-only", "-a", EVENTS.replace("7f7/", "7f7/k"))
           + record("one-box", "-a", EVENTS.replace("imc/", "imc_0/"))
           + record("idle", "-a", work="sleep 1"))

    def test_every_aggregation_and_format_passes(self):
        for step in *EVERY_SHAPE, "remote", "repeated":
            with self.subTest(step):
                verdicts, checks = self.judge(step)
                self.assertIn("pass", verdicts, checks)
                self.assertNotIn("fail", verdicts, checks)

    def test_a_part_of_the_machine_decides_nothing(self):
        for step in *self.PARTIAL, "kernel-only", "one-box", "idle":
            with self.subTest(step):
                verdicts, checks = self.judge(step)
                self.assertEqual(verdicts, {"inconclusive"}, checks)


class JudgeFaulty(Judging, RigTest):
    """Socket 0's memory has the dead channel. Local reads also meet the moved bit."""

    MACHINE = "broadwell-ep,cores=2,moved_offcore_bit,dead_channel"
    JOB = "".join(record(name, options, work=REMOTE_WORK) for name, options in SOME_SHAPES.items()) + record(
        "local", "-a --per-socket")

    def test_a_dead_channel_never_passes_and_fails_where_the_file_is_known_to_be_whole(self):
        for step in SOME_SHAPES:
            with self.subTest(step):
                verdicts, checks = self.judge(step)
                self.assertNotIn("pass", verdicts, checks)
                if step != "machine-text":
                    verdicts, checks = self.judge(step, "--whole-machine")
                self.assertIn("fail", verdicts, checks)

    def test_local_reads_on_a_bit_of_the_remote_event_do_not_pass(self):
        # Sub-NUMA clusters look the same, so they do not fail either.
        verdicts, checks = self.judge("local")
        self.assertEqual(verdicts, {"inconclusive"})
        self.assertEqual(checks[0]["measured"], 0)


if __name__ == "__main__":
    unittest.main()
