"""Every experiment on every healthy machine, as a table of verdicts."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from boot import boot
from machines import parse_machine
from support import RUN
from toolchain import Linux

EXPERIMENTS = ["offcore-uncore", "bit-sweep", "core-events"]
VERDICTS = ["pass", "fail", "inconclusive", "skipped"]


def tally(checks: list[Any]) -> str:
    verdicts = Counter(check["verdict"] for check in checks)
    return ", ".join(f"{verdicts[verdict]} {verdict}" for verdict in VERDICTS if verdicts[verdict])


def survey(machines: list[str], out: Path, linux: Linux) -> None:
    """Prints the table as Markdown, and then each failed check."""

    def result_of(machine: str) -> Any:
        tables = "--tables /tables" if parse_machine(machine).tables else ""
        job = f"step run {RUN} {tables} --json --only {','.join(EXPERIMENTS)}"
        return boot(machine, job, out / machine, linux)["run"].document

    print(f"| Machine | {' | '.join(EXPERIMENTS)} | Entries tested |\n{'|---' * (len(EXPERIMENTS) + 2)}|")
    failures = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for machine, result in zip(machines, pool.map(result_of, machines)):
            cells = [tally([check for check in result["checks"] if check["experiment"] == experiment])
                     for experiment in EXPERIMENTS]
            print(f"| {machine} | {' | '.join(cells)} | {result['entries_tested']} |", flush=True)
            failures += [f"{machine}: {check['reason']}" for check in result["checks"] if check["verdict"] == "fail"]
    print("", *failures, sep="\n")
