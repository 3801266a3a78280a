#!/usr/bin/env python3
"""report_speed.py PROGRAM PEER RESULT [HOSTS]: report on a fleet, against another build of evcheck.

RESULT is one saved run. The fleet is HOSTS (10,000) copies of it, each under its own host name, and
on every hundredth host the last passed check is turned into a failure. Whole processes, run in turn;
each figure is the median of the ratios within a round.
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

ROUNDS = 3
FORMATS = ["markdown", "html,markdown", "bugs,html,markdown,junit,sarif"]
HOST = "HOST-NAME"


@dataclass
class Cost:
    seconds: float
    megabytes: float


def write_fleet(result: Path, hosts: int, folder: Path) -> None:
    document = json.loads(result.read_text()) | {"host": HOST}
    healthy = json.dumps(document, indent=2)
    [check for check in document["checks"] if check["verdict"] == "pass"][-1]["verdict"] = "fail"
    faulty = json.dumps(document, indent=2)
    folder.mkdir()
    for number in range(hosts):
        text = healthy if number % 100 else faulty
        (folder / f"node{number}.json").write_text(text.replace(HOST, f"node{number}", 1))


def cost_of(program: str, folder: Path, formats: str) -> Cost:
    command = [program, "report", f"{folder}/fleet", "--format", formats, "--out", f"{folder}/out"]
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    process = os.posix_spawn(program, command, os.environ, file_actions=quiet)
    _, status, usage = os.wait4(process, 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return Cost(time.perf_counter() - start, usage.ru_maxrss / 1000)


def seconds_to_read(fleet: Path) -> float:
    """With one cat for each core: no report that reads its input can be quicker."""
    files = sorted(os.listdir(fleet))
    cores = len(os.sched_getaffinity(0))
    start = time.perf_counter()
    readers = [subprocess.Popen(["cat", *files[first::cores]], cwd=fleet, stdout=subprocess.DEVNULL)
               for first in range(min(cores, len(files)))]
    if any([reader.wait() for reader in readers]):
        sys.exit("cat failed")
    return time.perf_counter() - start


def main(program: str, peer: str, result: str, hosts: str = "10000") -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_fleet(Path(result), int(hosts), folder / "fleet")
        os.sync()
        floor = statistics.median(
            seconds_to_read(folder / "fleet") / cost_of(peer, folder, FORMATS[0]).seconds
            for _ in range(ROUNDS))
        print(f"cat alone, against the peer's {FORMATS[0]}: {floor:.2f}x", flush=True)
        for formats in FORMATS:
            rounds = [(cost_of(program, folder, formats), cost_of(peer, folder, formats))
                      for _ in range(ROUNDS)]
            ratio = statistics.median(own.seconds / theirs.seconds for own, theirs in rounds)
            own, theirs = rounds[-1]
            print(f"{formats}: {ratio:.2f}x; in the last round {own.seconds:.1f} s and "
                  f"{own.megabytes:.0f} MB, against {theirs.seconds:.1f} s and "
                  f"{theirs.megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    main(*sys.argv[1:])
