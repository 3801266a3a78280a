"""slurm_test.py EVCHECK: scripts/evcheck-slurm against real Slurm daemons."""

import json
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from slurm_cluster import enter_namespaces, slurm, start_cluster, wait_until

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/evcheck-slurm"
# The two nodes share this machine's cores, where hardware checks would disturb each other.
SELF_CHECK = ["--", "--only", "page-faults"]


class FleetTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.out = self.folder / "it's 100% $HOME"

    def start(self, *arguments, program=None):
        return subprocess.Popen(
            [SCRIPT, "--out", self.out, "--evcheck", program or evcheck, *arguments],
            cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def fleet(self, *arguments, program=None, status=(3,)):
        process = self.start(*arguments, program=program)
        output = process.communicate()[0]
        self.assertIn(process.returncode, status, output)
        return output

    def results(self):
        return {path: path.read_bytes() for path in self.out.glob("nodes/*/*.json")
                if "checks" in json.loads(path.read_bytes())}

    def nodes_with_results(self):
        return sorted(path.parent.name for path in self.results())

    def row_of(self, host):
        """Its line under "Hosts without a hardware verdict"."""
        rows = [line for line in (self.out / "report.md").read_text().splitlines()
                if line.startswith("| ") and host in line.split("|")[1].replace(",", " ").split()]
        self.assertEqual(len(rows), 1, rows)
        return rows[0]

    def stand_in(self, body):
        """A program that does this instead of `evcheck run`."""
        path = self.folder / "stand-in"
        path.write_text(f'#!/bin/sh\n[ "$1" = run ] || exec "{evcheck}" "$@"\n{body}\n')
        path.chmod(0o755)
        return path

    def test_one_node_of_each_model_runs_exclusively(self):
        output = self.fleet("--features", "alpha,beta,gamma", *SELF_CHECK)
        self.assertEqual(self.nodes_with_results(), ["n1", "n2"], output)
        self.assertIn("| down | Slurm lists it as down", self.row_of("n4"))
        self.assertIn("feature gamma", self.row_of("n4"))
        self.assertTrue((self.out / "report.html").exists())
        for log in (self.out / "logs").iterdir():
            job = slurm("scontrol", "show", "job", log.stem)
            self.assertIn("OverSubscribe=NO", job)
            self.assertIn("NumCPUs=2", job)

    def test_a_node_without_a_pmu_appears_as_such(self):
        self.fleet("--nodes", "n1", status=(0, 1, 3))
        checks = json.loads(*self.results().values())["checks"]
        core = [check for check in checks if check["experiment"] == "core-events"]
        if all(check["verdict"] == "skipped" for check in core):
            self.assertRegex(self.row_of("n1"), r"\| skipped \|.*PMU")
        else:
            self.assertIn("core-events", (self.out / "report.md").read_text())

    def test_concurrent_runs_keep_every_result(self):
        runs = [self.start("--all", *SELF_CHECK) for _ in range(2)]
        outputs = [run.communicate()[0] for run in runs]
        self.assertEqual(self.nodes_with_results(), ["n1", "n1", "n2", "n2"], outputs)
        self.assertIn("| down |", self.row_of("n3"))

    def test_a_rerun_does_only_what_is_missing(self):
        slurm("scontrol", "update", "node=n2", "state=drain", "reason=new fan")
        try:
            self.fleet("--all", "--nodes", "n[1-2]", *SELF_CHECK)
        finally:
            slurm("scontrol", "update", "node=n2", "state=undrain")
            wait_until(lambda: slurm("sinfo", "-Nhn", "n2", "-o", "%T") == "idle", "n2 stays out")
        self.assertIn("drained: new fan", self.row_of("n2"))
        before = self.results()
        self.fleet("--all", "--nodes", "n[1-2]", "--missing", *SELF_CHECK)
        self.assertEqual(self.nodes_with_results(), ["n1", "n2"])
        self.assertLess(before.items(), self.results().items())
        self.assertNotIn("drained", self.row_of("n2"))
        self.assertIn("Nothing is missing", self.fleet("--features", "alpha,beta", "--missing"))

    def test_a_run_that_hangs_or_breaks_appears_as_such(self):
        program = self.stand_in('[ "$SLURMD_NODENAME" = n1 ] && exec sleep 600\n'
                                'echo "no libpfm here"; exit 127')
        self.fleet("--features", "alpha,beta", "--timeout", "2", program=program)
        self.assertIn("| timeout | the run did not end within 2 s", self.row_of("n1"))
        self.assertIn("| error | status 127: no libpfm here", self.row_of("n2"))

    def test_a_job_that_never_starts_is_withdrawn(self):
        self.fleet("--nodes", "n1", "--wait", "1", "--sbatch=--hold")
        self.assertIn("| timeout | the job did not start", self.row_of("n1"))
        self.assertEqual(slurm("squeue", "-h", "-t", "pending"), "")

    def test_an_interrupt_cancels_the_jobs(self):
        run = self.start("--nodes", "n2", program=self.stand_in("exec sleep 600"))
        wait_until(lambda: slurm("squeue", "-h", "-t", "running"), "the job did not start")
        run.send_signal(signal.SIGTERM)
        run.communicate()
        self.assertIn("| cancelled |", self.row_of("n2"))
        wait_until(lambda: not slurm("squeue", "-h"), "the job still runs")

    def test_mistakes_are_named(self):
        self.assertIn("there are: alpha, beta, gamma, ib",
                      self.fleet("--features", "alfa", status=(2,)))
        self.assertIn("lists no node", self.fleet("--partition", "none", status=(2,)))
        self.assertEqual(self.fleet("--dry-run", status=(0,)).count("sbatch "), 2)
        self.assertFalse(self.out.exists())
        self.fleet("--nodes", "n1", "--sbatch=--reservation=none")
        self.assertIn("| refused |", self.row_of("n1"))


if __name__ == "__main__":
    enter_namespaces()
    evcheck = str(Path(sys.argv.pop(1)).resolve())
    with tempfile.TemporaryDirectory() as scratch:
        start_cluster(Path(scratch))
        passed = unittest.main(exit=False).result.wasSuccessful()
        slurm("scontrol", "shutdown")
        wait_until(lambda: not list(Path(scratch).glob("slurm*.pid")), "Slurm did not stop")
    sys.exit(0 if passed else 1)
