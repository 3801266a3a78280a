"""Opens events and groups under Linux's drivers, and finds where `evcheck explain` predicts otherwise."""

import json
import random
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import boot
from core_events import INTEL_TABLES, PERF_TABLES
from machines import Machine, parse_machine

# In the order of the kernel's numbers.
GENERIC = """cycles instructions cache-references cache-misses branches branch-misses bus-cycles
    stalled-cycles-frontend stalled-cycles-backend ref-cycles""".split()
CACHES = "L1-dcache L1-icache LLC dTLB iTLB branch node".split()
OPERATIONS = [("loads", "load-misses"), ("stores", "store-misses"), ("prefetches", "prefetch-misses")]
# The operations that perf has no name for.
UNNAMED = {"L1-icache": [1], "iTLB": [1, 2], "branch": [1, 2]}
OFFCORE_CODES = (0xB7, 0xBB, 0x2A)
LONG_PERIOD = 1000003
# The rules whose errors say that the kernel refuses an event, or never runs it.
REFUSALS = {"group-fit", "watchdog", "no-pebs", "precise-level", "refused-bits", "topdown", "ibs", "load-helper",
            "sample-period", "unknown-event"}

# For each config, the values of its extra register.
Codes = dict[int, list[int]]


@dataclass(frozen=True)
class Event:
    spec: str
    request: str  # for guest/opener.cpp
    period: int = 0


@dataclass(frozen=True)
class Core:
    pmu: str
    cpu: int
    table: str


@dataclass(frozen=True)
class Difference:
    command: str
    kernel: str
    explain: str


@dataclass(frozen=True)
class Comparison:
    cases: int
    refused: int  # by the kernel, or never run
    differences: list[Difference]


Group = tuple[Event, ...]


def cores_of(spec: str) -> list[Core]:
    if spec.startswith("alderlake"):
        return [Core("cpu_core", 0, "*_goldencove_core.json"), Core("cpu_atom", 2, "*_gracemont_core.json")]
    return [Core("cpu", 0, "*_core.json")]


def listed_codes(machine: Machine, core: Core) -> Codes:
    """Those of Intel's table. Without one, every event code with umasks 0 and 1."""
    codes: Codes = defaultdict(list)
    places = {"EventCode": 0, "UMask": 8, "EdgeDetect": 18, "AnyThread": 21, "Invert": 23, "CounterMask": 24}
    for file in sorted(file for folder in machine.tables for file in folder.glob(f"events/{core.table}")):
        for entry in json.loads(file.read_text())["Events"]:
            number = {key: int(entry.get(key, "0").split(",")[0], 0) for key in [*places, "MSRValue"]}
            config = sum(number[key] << shift for key, shift in places.items())
            if "Fixed" not in entry["Counter"] and config & 255 and (number["MSRValue"] or config & 255 not in OFFCORE_CODES):
                codes[config].append(number["MSRValue"])
    return codes or {code | umask << 8: [0] for code in range(1, 256) for umask in (0, 1)}


def raw(core: Core, config: int, config1: int = 0, precise: int = 0, period: int = 0) -> Event:
    extra = f",config1={config1:#x}" if config1 else ""
    return Event(f"{core.pmu}/config={config:#x}{extra}/{'p' * precise}",
                 f"{core.pmu} {config} {config1} {precise} {period}", period)


def generic(name: str) -> Event:
    return Event(name, f"0 {GENERIC.index(name)} 0 0 0")


def single_events(core: Core, codes: Codes) -> Iterator[Event]:
    for config, values in codes.items():
        yield raw(core, config, values[0])
        for precise in 1, 3:
            yield raw(core, config, values[0], precise, LONG_PERIOD)
        if values[0]:
            yield from (raw(core, config, 1 << bit | values[0]) for bit in range(64))
    yield from (raw(core, 0xC4 | 1 << bit) for bit in range(16, 64))
    for config in 0x3C, 0xC0, 0x1C0, 0x1C2, 0x100, 0x300, 0x400:
        for precise in range(4):
            yield from (raw(core, config, 0, precise, period) for period in (16, 100, 128, LONG_PERIOD))
    if core.pmu == "cpu":
        yield from map(generic, GENERIC)
        for number, cache in enumerate(CACHES):
            for operation, names in enumerate(OPERATIONS):
                if operation not in UNNAMED.get(cache, []):
                    for result, name in enumerate(names):
                        yield Event(f"{cache}-{name}", f"3 {number | operation << 8 | result << 16} 0 0 0")


def random_groups(core: Core, codes: Codes, count: int, seed: int) -> Iterator[Group]:
    """From few event codes at a time, so that they compete. One in four samples."""
    chance = random.Random(seed)
    families = defaultdict(list)
    for config in codes:
        families[config & 255].append(config)
    with_register = [config & 255 for config, values in codes.items() if values[0]]
    for number in range(count):
        pool = chance.sample(list(families), chance.choice((2, 4, 20))) + (with_register if number % 3 == 0 else [])
        samples = number % 4 == 3
        members = []
        for _ in range(chance.randint(2, 4 if samples else 9)):
            config = chance.choice(families[chance.choice(pool)])
            value = chance.choice(codes[config])
            if config & 255 in (0xB7, 0x2A) and chance.random() < 0.25:  # the second offcore code, or a near miss
                config += chance.choice((1, 4, 0x100))
            precise = chance.choice((0, 0, 0, 0, 0, 1, 2, 3)) if samples else 0
            members.append(raw(core, config, value, precise, LONG_PERIOD if samples else 0))
        if not samples and core.pmu == "cpu":
            members += [generic(name) for name in ("cycles", "instructions", "ref-cycles") if chance.random() < 0.3]
        yield tuple(members)


def command_of(group: Group) -> str:
    specs = ",".join(event.spec for event in group)
    mode = f"record -c {group[0].period}" if group[0].period else "stat"
    return f"perf {mode} -e '{{{specs}}}' ls" if len(group) > 1 else f"perf {mode} -e {specs} ls"


def ask_kernel(spec: str, cases: dict[tuple[Core, str], list[Group]], out: Path) -> boot.Outcome:
    """Boots only if `out` lacks the answers to these cases."""
    requests = {f"{core.pmu}-{watchdog}": "".join(" ".join(event.request for event in group) + "\n" for group in groups)
                for (core, watchdog), groups in cases.items()}
    folder = out / "cases"
    if all((out / f"{name}.out").exists() and (folder / name).read_text() == text for name, text in requests.items()):
        return boot.Outcome(out)
    folder.mkdir(parents=True, exist_ok=True)
    job = "step sysfs save-sysfs\n"
    for (core, watchdog), (name, text) in zip(cases, requests.items()):
        (out / f"{name}.out").unlink(missing_ok=True)
        (folder / name).write_text(text)
        job += (f"echo {int(watchdog == 'on')} >/proc/sys/kernel/nmi_watchdog\n"
                f"step {name} taskset -c {core.cpu} opener </cases/{name}\n")
    return boot.boot(spec, job, out, files=[folder])


def predicts_refusal(finding: dict[str, Any]) -> bool:
    return bool(finding["rule"] in REFUSALS and finding["severity"] == "error" or finding["rule"] == "generic-unsupported")


def ask_explain(spec: str, machine: Machine, sysfs: Path, watchdog: str, commands: list[str]) -> list[list[dict[str, Any]]]:
    """The findings of each command."""
    tables = INTEL_TABLES if machine.tables and machine.tables[0].parent == INTEL_TABLES else PERF_TABLES
    done = subprocess.run([str(boot.EVCHECK), "explain", "--json", "--cpu", spec.split(",")[0], "--sysfs", str(sysfs),
                           "--nmi-watchdog", watchdog, "--tables", str(tables), "--script", "-"],
                          input="\n".join(commands), stdout=subprocess.PIPE, text=True)
    findings: list[list[dict[str, Any]]] = [[] for _ in commands]
    for finding in json.loads(done.stdout)["findings"]:
        findings[finding["line"] - 1].append(finding)
    return findings


def make_cases(spec: str, groups: int, seed: int) -> dict[tuple[Core, str], list[Group]]:
    """By core type and state of the NMI watchdog."""
    cases: dict[tuple[Core, str], list[Group]] = {}
    for core in cores_of(spec):
        codes = listed_codes(parse_machine(spec), core)
        together = list(random_groups(core, codes, groups, seed))
        cases[core, "on"] = [*((event,) for event in dict.fromkeys(single_events(core, codes))), *together]
        cases[core, "off"] = together
    return cases


def compare(spec: str, out: Path, groups: int = 150, seed: int = 1) -> Comparison:
    cases = make_cases(spec, groups, seed)
    guest = ask_kernel(spec, cases, out)
    sysfs = guest.sysfs("sysfs")
    refused, differences = 0, []
    for (core, watchdog), tried in cases.items():
        commands = list(map(command_of, tried))
        answers = guest[f"{core.pmu}-{watchdog}"].output.split()
        predictions = ask_explain(spec, parse_machine(spec), sysfs, watchdog, commands)
        for command, answer, findings in zip(commands, answers, predictions, strict=True):
            refused += answer != "ok"
            if any(map(predicts_refusal, findings)) != (answer != "ok"):
                said = ", ".join(sorted({f"{finding['severity']} {finding['rule']}" for finding in findings}))
                differences.append(Difference(f"[watchdog {watchdog}] {command}", answer, said or "nothing"))
    return Comparison(sum(map(len, cases.values())), refused, differences)


def report(specs: list[str], out: Path, groups: int, seed: int) -> bool:
    """Whether all agree."""
    agree = True
    for spec in specs:
        comparison = compare(spec, out.resolve() / f"{spec}-{seed}", groups, seed)
        for difference in comparison.differences:
            print(spec, difference.command, difference.kernel, difference.explain, sep="\t")
        print(f"{spec}: {comparison.cases} cases, {comparison.refused} refused or never run, "
              f"{len(comparison.differences)} differ", flush=True)
        agree = agree and not comparison.differences
    return agree
