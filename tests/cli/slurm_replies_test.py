"""slurm_replies_test.py EVCHECK: scripts/evcheck-slurm against the replies of Slurm releases.

The stand-ins print what src/squeue/print.c and the manual pages of Slurm 22.05 and 26.11 give.
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/evcheck-slurm"
RESULT = {"format": 1, "command": "run", "host": "n1", "cpu": "GenuineIntel-6-4F", "counts": [],
          "checks": [{"experiment": "core-events", "verdict": "pass", "reason": "made up"}]}
CLIENTS = {
    "sinfo": 'echo "CLUSTER: one"; echo "n1|main*|up|$NODE_STATE|alpha|2:8:2|none"',
    "sbatch": '[ -z "$SBATCH_WAIT" ] || exit 1; mkdir -p out/nodes/n1; printf "%s" "$SUBMITTED"\n'
              '[ -z "$RESULT" ] || echo "$RESULT" >out/nodes/n1/result.json',
    "squeue": '[ -z "$SQUEUE_PARTITION" ] || exit 0; echo "CLUSTER: one"\n'
              '[ -e polled ] && echo "$ENDED" || echo "7|PENDING|||None|"; touch polled',
    "scancel": "",
}


class RepliesTest(unittest.TestCase):
    def fleet(self, ended, verdict="pass", **variables):
        """The exit status, and the state and reason in the node's record."""
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            for client, body in CLIENTS.items():
                (folder / client).write_text(f"#!/bin/sh\n{body}\n")
                (folder / client).chmod(0o755)
            result = json.dumps(RESULT).replace("pass", verdict) if verdict else ""
            environment = {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}", "ENDED": ended,
                           "RESULT": result, "NODE_STATE": "idle", "SUBMITTED": "7;one\n",
                           **variables}
            done = subprocess.run([SCRIPT, "--out", "out", "--evcheck", evcheck], cwd=folder,
                                  env=environment, capture_output=True, check=False, timeout=50)
            records = [json.loads(path.read_text()) for path in folder.glob("out/nodes/n1/attempt*")]
            return done.returncode, *(f"{item['state']} {item['reason']}" for item in records)

    def test_a_finished_job_in_each_spelling(self):
        for ended in ("7|COMPLETED|n1|0|None|", "7|COMPLETED|n1|0:0|None|", "7|COMPLETED|n1||None|", ""):
            with self.subTest(ended):
                self.assertEqual(self.fleet(ended), (0, "done "))
        for status in ("256", "1:0"):
            with self.subTest(status):
                self.assertEqual(self.fleet(f"7|FAILED|n1|{status}|NonZeroExitCode|", "fail"),
                                 (1, "done "))

    def test_a_broken_job_is_no_failed_check(self):
        for fields, record in [("FAILED|n1|124:0", "timeout the run"), ("FAILED|n1|31744", "timeout"),
                               ("FAILED|n1|0:11", "error status 139"), ("CANCELLED||", "cancelled"),
                               ("OUT_OF_MEMORY|n1|0:125", "error the job ran out of memory")]:
            with self.subTest(fields):
                status, found = self.fleet(f"7|{fields}|None|", verdict="")
                self.assertEqual(status, 3)
                self.assertTrue(found.startswith(record), found)

    def test_the_users_defaults_hide_no_job(self):
        self.assertEqual(self.fleet("7|FAILED|n1|127:0|None|", SQUEUE_PARTITION="other",
                                    SBATCH_WAIT="1"), (3, "error status 127: it left no log"))

    def test_a_blocked_node_will_be_free_again(self):
        self.assertEqual(self.fleet("7|COMPLETED|n1|0:0|None|", NODE_STATE="blocked"), (0, "done "))

    def test_a_quiet_sbatch_is_bad_usage(self):
        self.assertEqual(self.fleet("", SUBMITTED=""), (2,))


if __name__ == "__main__":
    evcheck = str(Path(sys.argv.pop(1)).resolve())
    unittest.main()
