#!/usr/bin/env python3
"""lookup_speed.py BUILD_FOLDER INTEL_PERFMON_FOLDER: one lookup against libpfm4's check_events.

Whole processes, run in turn; each figure is the median of the ratios within a round.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

ROUNDS = 400
EVENT = "L2_RQSTS:MISS"


def seconds(command: list[str], environment: dict[str, str]) -> float:
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    _, status = os.waitpid(os.posix_spawn(command[0], command, environment, file_actions=quiet), 0)
    elapsed = time.perf_counter() - start
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return elapsed


def peak_megabytes(command: list[str], environment: dict[str, str]) -> float:
    """Through GNU time: a child of this script would inherit Python's own peak."""
    timed = ["/usr/bin/time", "--quiet", "-f", "%M", *command]
    return int(subprocess.run(timed, env=environment, capture_output=True).stderr) / 1000


def main(build: str, tables: str, empty_home: str) -> None:
    peer = [f"{build}/tests/check_events", EVENT]
    alone = [f"{build}/evcheck", "encode", EVENT, "--cpu", "CLX"]
    cases = {"libpfm4 alone": alone, "with Intel's tables": [*alone, "--tables", tables],
             "an empty program with the same libraries": [f"{build}/bench/libraries_alone"]}
    environment = {"XDG_DATA_HOME": empty_home}
    peer_times: list[float] = []
    ratios: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(ROUNDS):
        peer_times.append(seconds(peer, {"LIBPFM_FORCE_PMU": "clx"}))
        for name, command in cases.items():
            ratios[name].append(seconds(command, environment) / peer_times[-1])
    print(f"check_events: {statistics.median(peer_times) * 1000:.2f} ms")
    for name, command in cases.items():
        peak = peak_megabytes(command, environment)
        print(f"{name}: {statistics.median(ratios[name]):.2f}x, {peak:.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], sys.argv[2], folder)
