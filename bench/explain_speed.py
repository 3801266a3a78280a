#!/usr/bin/env python3
"""explain_speed.py PROGRAM EARLIER_PROGRAM TABLES...: explain of wrong codes, against an earlier build.

Whole processes, run in turn; each ratio is the median of the ratios within a round.
"""

import os
import statistics
import subprocess
import sys
import time

from lookup_speed import peak_megabytes

ROUNDS = 11
CASES = [("BDX", "r243f,r24ff"), ("HSX", "r530cd3"), ("zen2", "r5302c7"), ("SPR", "r0cd3"),
         ("ICX", "uncore_imc/event=0x04,umask=0x0c/")]


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    done = subprocess.run(command, stdout=subprocess.PIPE, env={"LC_ALL": "C"})
    elapsed = time.perf_counter() - start
    if b"warning: [" not in done.stdout and b"error: [" not in done.stdout:
        sys.exit(f"{' '.join(command)} found no fault")
    return elapsed


def main(program: str, earlier: str, tables: list[str]) -> None:
    for cpu, events in CASES:
        arguments = ["explain", "--cpu", cpu, *(f"--tables={path}" for path in tables), f"perf stat -a -e {events}"]
        own, peer = [os.path.abspath(program), *arguments], [os.path.abspath(earlier), *arguments]
        rounds = [(seconds(own), seconds(peer)) for _ in range(ROUNDS)]
        print(f"{events} on {cpu}: {statistics.median(a / b for a, b in rounds):.2f}x of "
              f"{statistics.median(b for _, b in rounds):.2f} s; "
              f"{peak_megabytes(own, {}):.0f} MB against {peak_megabytes(peer, {}):.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    main(sys.argv[1], sys.argv[2], sys.argv[3:])
