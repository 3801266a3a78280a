"""How many wrong codes in the vendor's table does `evcheck run --only core-events` fail?

Each entry that the unaltered run tests gets wrong codes of two kinds: the code of another event that the
virtual PMU counts, and a typing error. A guest run has one wrong code in each entry. A code that counts
just what the right one does on the virtual PMU is not drawn.
"""

import json
import random
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from boot import boot, install_tables
from description import Description, Work
from machines import parse_machine

RUN = "evcheck run --size 76MiB --repeats 2 --only core-events --json"
VENDOR_SOURCES = ("intel", "perf")


@dataclass(frozen=True)
class Entry:
    file: str
    name: str
    code: int


@dataclass(frozen=True)
class Seed:
    entry: Entry
    kind: str
    code: int


def verdicts_by_entry(result: Any) -> dict[Entry, str]:
    return {Entry(claim["table"], claim["event"], int(claim["config"], 16)): check["verdict"]
            for check in result["checks"] for claim in check.get("claims", [])
            if claim["source"] in VENDOR_SOURCES}


def meanings(pmu: Description) -> dict[int, set[tuple[Work, int]]]:
    found: dict[int, set[tuple[Work, int]]] = {}
    for event in pmu.core_events:
        if event.code >> 16 & 0xFFFF == 0:
            found.setdefault(event.code, set()).add((event.work, event.weight))
    return found


def typing_errors(code: int) -> list[int]:
    event, umask = code & 0xFF, code >> 8 & 0xFF
    swapped = [code & ~0xFFFF | event << 8 | umask, code & ~0xFF | event >> 4 | event << 4 & 0xF0]
    return [*swapped, code + 1, code - 1, *(code ^ 1 << bit for bit in range(16))]


def draw(entry: Entry, number: int, counted: dict[int, set[tuple[Work, int]]], generator: random.Random) -> Seed:
    kind, codes = ("typing error", typing_errors(entry.code)) if number % 2 else ("another event", sorted(counted))
    return Seed(entry, kind, generator.choice(
        [code for code in codes if code & 0xFF and code != entry.code and counted.get(code) != counted.get(entry.code)]))


def write_code(tables: Path, name: str, code: int) -> None:
    for file in tables.glob("**/*.json"):
        text = file.read_text()
        if f'"{name}"' in text:
            document = json.loads(text)
            for event in document["Events"] if isinstance(document, dict) else document:
                if event.get("EventName") == name:
                    event.update(EventCode=hex(code & 0xFF | code >> 32 << 8), UMask=hex(code >> 8 & 0xFF))
            file.write_text(json.dumps(document))


def measure(spec: str, rounds: int, generator: random.Random) -> tuple[list[str], list[tuple[Seed, str]]]:
    """The verdicts on the unaltered entries, and the verdict on each wrong code."""
    machine = parse_machine(spec)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        unaltered = verdicts_by_entry(boot(spec, f"step run {RUN} --tables /tables", scratch / "first")["run"].document)
        # A fixed counter's entry has no code to get wrong.
        entries = [entry for entry in unaltered if entry.name != "INST_RETIRED.ANY"]
        seeds = [[draw(entry, number, meanings(machine.pmu), generator) for entry in entries] for number in range(rounds)]
        for number, round_of_seeds in enumerate(seeds):
            install_tables(machine, scratch / f"seeded/{number}")
            for seed in round_of_seeds:
                write_code(scratch / f"seeded/{number}", seed.entry.name, seed.code)
        job = "".join(f"step run{number} {RUN} --tables /seeded/{number}\n" for number in range(rounds))
        guest = boot(spec, job, scratch / "second", files=[scratch / "seeded"])
        found = []
        for number, round_of_seeds in enumerate(seeds):
            verdicts = verdicts_by_entry(guest[f"run{number}"].document)
            found += [(seed, verdicts.get(Entry(seed.entry.file, seed.entry.name, seed.code), "not measured"))
                      for seed in round_of_seeds]
    return list(unaltered.values()), found


def report(machines: list[str], rounds: int, seed: int) -> None:
    generator = random.Random(seed)
    healthy: Counter[str] = Counter()
    drawn: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    for machine in machines:
        unaltered, found = measure(machine, rounds, generator)
        healthy.update(unaltered)
        for wrong, verdict in found:
            drawn.update([machine, wrong.kind, "all"])
            if verdict == "fail":
                failed.update([machine, wrong.kind, "all"])
            else:
                print(f"{machine}: {wrong.entry.name} as {wrong.code:#x}: {verdict}", flush=True)
    for group in [*machines, "another event", "typing error", "all"]:
        print(f"{group:20} {failed[group]:4} of {drawn[group]:4} failed, {failed[group] / drawn[group]:.1%}")
    print(f"Unaltered entries: {healthy['fail']} of {healthy.total()} failed, {healthy['pass']} passed")
