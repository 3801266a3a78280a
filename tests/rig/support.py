"""What the tests on the rig share."""

import os
import shutil
import sys
import unittest
from pathlib import Path
from typing import Any

from boot import BUILD, Outcome, boot
from core_events import INTEL_TABLES
from toolchain import Linux

# Three times the guests' caches, and a million lines.
RUN = "evcheck run --size 76MiB --repeats 3"


def skip_without_tables() -> None:
    if not INTEL_TABLES.is_dir() and not os.environ.get("EVCHECK_NO_SKIPS"):
        print(f"SKIPPED: the rig takes its events from {INTEL_TABLES}", file=sys.stderr)
        raise unittest.SkipTest("no tables")


class RigTest(unittest.TestCase):
    """Runs JOB on MACHINE once; its tests read `self.guest`. CMake makes a test of each subclass."""

    MACHINE: str
    JOB: str
    LINUX = Linux.V6_12
    FILES: list[Path] = []
    guest: Outcome

    @classmethod
    def setUpClass(cls) -> None:
        skip_without_tables()
        # It is kept for whoever looks into a failure, and for the tests of the report's page.
        folder = BUILD / "tests/rig-output" / cls.__name__
        shutil.rmtree(folder, ignore_errors=True)
        cls.guest = boot(cls.MACHINE, cls.JOB, folder, cls.LINUX, cls.FILES)

    def checks(self, step: str, **wanted: Any) -> list[dict[str, Any]]:
        """Those of the step's JSON that have these values; at least one."""
        checks = self.guest[step].document["checks"]
        found = [check for check in checks if wanted.items() <= check.items()]
        self.assertTrue(found, f"no check has {wanted}")
        return found

    def assert_verdicts(self, checks: list[dict[str, Any]], verdict: str, reason: str = "") -> None:
        self.assertTrue(checks)
        for check in checks:
            self.assertEqual(check["verdict"], verdict, check)
            self.assertRegex(check["reason"], reason or ".")
