#!/usr/bin/env python3
"""Times `evcheck lint` against jq over the same files, and on ten times the entries.

usage: lint_speed.py EVCHECK PERFMON
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

RUNS = 7
SCALED_FILES = ("SPR/events/sapphirerapids_core.json", "EMR/events/emeraldrapids_core.json",
                "SPR/events/sapphirerapids_uncore_experimental.json",
                "EMR/events/emeraldrapids_uncore_experimental.json")


@dataclass
class Cost:
    seconds: float
    megabytes: float


def run(command: list[str]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    # lint exits with 1 when it finds an error.
    if os.waitstatus_to_exitcode(status) not in (0, 1):
        sys.exit(f"{command[0]} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1024)


def compare(first: list[str], second: list[str]) -> tuple[Cost, Cost]:
    """Runs the two in turn, so that both meet the same load; gives median time and peak memory."""
    pairs = [(run(first), run(second)) for _ in range(RUNS)]
    one, other = (Cost(statistics.median(cost.seconds for cost in costs),
                       max(cost.megabytes for cost in costs)) for costs in zip(*pairs))
    return one, other


def write_copies(perfmon: Path, folder: Path, copies: int) -> list[str]:
    """Repeats each entry under new family names, and returns the options that load the result."""
    options = []
    for name in SCALED_FILES:
        table = json.loads((perfmon / name).read_text(encoding="utf-8"))
        table["Events"] = [
            {**event, "EventName": event["EventName"].replace(".", f"_COPY{chr(65 + copy)}.", 1)}
            for copy in range(copies) for event in table["Events"] if "." in event["EventName"]]
        path = folder / str(copies) / Path(name).name
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(table), encoding="utf-8")
        options += ["--tables", str(path)]
    return options


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    evcheck, perfmon = sys.argv[1], Path(sys.argv[2])
    event_files = sorted(str(path) for path in perfmon.glob("*/events/*.json"))
    lint, jq = compare([evcheck, "lint", "--tables", str(perfmon)],
                       ["jq", ".Events|length", *event_files])
    print(f"lint {lint.seconds:.2f} s, jq {jq.seconds:.2f} s over {len(event_files)} files: "
          f"ratio {lint.seconds / jq.seconds:.2f}; lint's peak memory {lint.megabytes:.0f} MB")

    with tempfile.TemporaryDirectory() as folder:
        command = [evcheck, "lint", "--source", "intel"]
        small, large = compare(command + write_copies(perfmon, Path(folder), 1),
                               command + write_copies(perfmon, Path(folder), 10))
    print(f"ten times the entries: {small.seconds:.3f} s to {large.seconds:.3f} s, "
          f"ratio {large.seconds / small.seconds:.1f}")


if __name__ == "__main__":
    main()
