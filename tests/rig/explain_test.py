"""evcheck explain predicts which events and groups Linux's drivers refuse, or never run."""

import tempfile
import unittest
from pathlib import Path

from explain_vs_open import compare
from support import skip_without_tables


class Agreement:
    def test_explain_and_the_driver_agree(self):
        skip_without_tables()
        comparison = compare(self.MACHINE, Path(self.enterContext(tempfile.TemporaryDirectory())), groups=200, seed=2)
        self.assertTrue(100 < comparison.refused < comparison.cases - 100, comparison.refused)
        self.assertEqual(comparison.differences, [])


class ExplainOnHaswellWithSmt(Agreement, unittest.TestCase):
    MACHINE = "haswell-ep,sockets=1,threads=2"


class ExplainOnAHybrid(Agreement, unittest.TestCase):
    MACHINE = "alderlake"


class ExplainOnZen4(Agreement, unittest.TestCase):
    MACHINE = "zen4,sockets=1"


if __name__ == "__main__":
    unittest.main()
