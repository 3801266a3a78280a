#!/usr/bin/env python3
"""seeded_formulas.py PROGRAM SEED PATH...: how many faults in formulas does lint find?

The paths are tables, groups, presets and metrics, as for --tables. Each round copies them, puts one
fault of one kind into each of a random sample of definitions, and lints the copy. A fault is caught
if a warning or error that the unaltered files do not draw names the definition in that file. The
faults are made in the text, with no regard to whether a rule could know better.
"""

import json
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

SAMPLE = 60
RULES = ("broken-formula,undefined-variable,formula-event,metric-event,refused-counter,counted-twice,"
         "incomplete-sum,name-contradiction,wrong-scale,flop-weight,redefinition")
Change = Callable[[str, random.Random], str]
Mark = tuple[str, str, str, str]


@dataclass(frozen=True)
class Site:
    """The lines of a file that hold one definition."""

    file: Path
    name: str
    first: int
    end: int


def once(pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Change:
    """Replaces one match, chosen at random."""
    def change(text: str, chance: random.Random) -> str:
        matches = list(re.finditer(pattern, text, re.MULTILINE))
        if not matches:
            return text
        match = chance.choice(matches)
        new = match.expand(replacement) if isinstance(replacement, str) else replacement(match)
        return text[:match.start()] + new + text[match.end():]
    return change


def within(pattern: str, inner: Change) -> Change:
    """Applies `inner` to the pattern's first group, in one of the matches that it alters."""
    def change(text: str, chance: random.Random) -> str:
        matches = list(re.finditer(pattern, text, re.MULTILINE))
        chance.shuffle(matches)
        for match in matches:
            if (new := inner(match[1], chance)) != match[1]:
                return text[:match.start(1)] + new + text[match.end(1):]
        return text
    return change


def in_group_formula(inner: Change) -> Change:
    return within(r"^METRICS\n((?:.+\n)+)", within(r" (\S+) *$", inner))


def in_event_set(inner: Change) -> Change:
    return within(r"^EVENTSET\n((?:.+\n)+)", inner)


def in_json(key: str, inner: Change) -> Change:
    return within(rf'^ {{4,8}}"{key}": "(.*)",$', inner)


def doubled(match: re.Match[str]) -> str:
    return str(2 * int(match[0]))


COUNTER = r"[A-Z][A-Z0-9]*\d"
WEIGHT = r"(?<![\w.-])(?:[2-9]|[1-9]\d)(?=\.0\b|[^\w.]|$)"
EVENT = r"\b[A-Za-z]\w*\.[A-Za-z][\w.]*"
FAULTS: dict[str, dict[str, Change]] = {
    "LIKWID": {
        "misspelt event": in_event_set(once(r"(?<=\w)(\w)(\w *)$", r"\1\1\2")),
        "event line lost": in_event_set(once(r"^(?:PMC|.BOX).*\n", "")),
        "event on another kind of counter": lambda text, _: re.sub(r"\bPMC0\b", "FIXC3", text),
        "counter given twice": in_event_set(once(r"^PMC1 ", "PMC0 ")),
        "two events exchanged": in_event_set(once(r"^(\S+ +)(\S+)\n(\S+ +)(?!\2\n)(\S+)$", r"\1\4\n\3\2")),
        "term repeated": in_group_formula(once(rf"\+{COUNTER}(?=[+)])", r"\g<0>\g<0>")),
        "box left out": in_group_formula(once(r"\+[A-Z]+\d+C\d(?=[+)])", "")),
        "core term left out": in_group_formula(once(r"\+PMC\d(?=[+)])", "")),
        "wrong prefix": in_group_formula(once(r"E-0?([69])", lambda m: f"E-0{15 - int(m[1])}")),
        "weight doubled": in_group_formula(once(WEIGHT, doubled)),
        "time left out": in_group_formula(once(r"/time$", "")),
        "ratio inverted": in_group_formula(once(rf"^({COUNTER})/({COUNTER})$", r"\2/\1")),
        "blank in a formula": in_group_formula(once(r"[+*/]", r" \g<0> ")),
        "bracket lost": in_group_formula(once(r"[()]", "")),
    },
    "PAPI": {
        "misspelt event": once(r"^((?:[^,]*,){3}(?:[^,]*\|,)?\w+?)(\w)\b", r"\1\2\2"),
        "term repeated": once(r"(DERIVED_ADD,)([^,]+),[^,\n]+", r"\1\2,\2"),
        "operator lost": once(r"[+*-]\|", ""),
        "event lost from a formula": once(r"(POSTFIX,[^,]+),[^,\n]+", r"\1"),
        "weight doubled": once(r"(?<=\|)\d+(?=\|)", doubled),
        "defined again": once(r"^(PRESET,\w+),.*_.*,(?!NOTE)([A-Z]\w+:\w+)$", r"\1,DERIVED_SUB,\2,\2\n\g<0>"),
        "sum for a difference": once("DERIVED_SUB", "DERIVED_ADD"),
    },
    "perf": {
        "misspelt event": in_json("MetricExpr", once(EVENT, r"\g<0>X")),
        "misspelt metric": in_json("MetricExpr", once(r"\btma_\w+", r"\g<0>x")),
        "term repeated": in_json("MetricExpr", once(rf" \+ {EVENT}(?= \+|\))", r"\g<0>\g<0>")),
        "weight doubled": in_json("MetricExpr", once(WEIGHT, doubled)),
        "wrong prefix": in_json("MetricExpr", once(r"1e([69])", lambda m: f"1e{15 - int(m[1])}")),
        "bracket lost": in_json("MetricExpr", once(r"[()]", "")),
    },
    "Intel": {
        "alias undefined": in_json("Formula", once(r"\b[a-z]\b", "zz")),
        "term repeated": in_json("Formula", once(r" \+ [a-z](?= \+| ?\))", r"\g<0>\g<0>")),
        "weight doubled": in_json("Formula", once(WEIGHT, doubled)),
        "wrong prefix": in_json("Formula", once(r"\b1000000\b", "1000")),
        "bracket lost": in_json("Formula", once(r"[()]", "")),
    },
}
# These have no event list among LIKWID's x86 lists, or are for no CPU that evcheck knows.
OTHER_GROUPS = re.compile(r"arm|apple|power|gpu|nvidia|pentiumm|phi|k8|k10|interlagos|kabini")
X86_PRESETS = re.compile(r"^CPU,(nhm|wsm|snb|ivb|hsw|bdw|skl|skx|icx|spr|knl|slm|core|atom|amd64_fam1[0-9]h\w*)$")


def sites_in(file: Path) -> Iterator[tuple[str, Site]]:
    if file.suffix not in (".txt", ".csv", ".json"):
        return
    lines = file.read_text(errors="replace").splitlines(keepends=True)
    if "EVENTSET\n" in lines and not OTHER_GROUPS.search(file.parent.name):
        yield "LIKWID", Site(file, file.stem, 0, len(lines))
    is_x86 = is_in_heading = False
    start = 0
    for number, line in enumerate(lines):
        if line.startswith("CPU,"):
            is_x86 = (is_x86 and is_in_heading) or X86_PRESETS.match(line.strip()) is not None
            is_in_heading = True
        elif line.startswith("PRESET,"):
            is_in_heading = False
            if is_x86:
                yield "PAPI", Site(file, line.split(",")[1], number, number + 1)
        elif line == "    {\n":
            start = number
        elif line.rstrip(",\n") == "    }":
            entry = "".join(lines[start:number])
            if name := re.search(r'"MetricName": "(.*)"', entry):
                yield "perf" if "MetricExpr" in entry else "Intel", Site(file, name[1], start, number)


def marks(program: str, paths: list[Path]) -> set[Mark]:
    tables = [word for path in paths for word in ("--tables", str(path))]
    done = subprocess.run([program, "lint", "--json", "--severity", "warning", "--rule", RULES, *tables],
                          capture_output=True, text=True, check=False)
    if done.returncode > 1:
        sys.exit(done.stderr)
    return {(item["file"], item["event"], finding["rule"], re.sub(r"ine \d+", "", item["text"]))
            for finding in json.loads(done.stdout)["findings"]
            for item in finding["evidence"] if item.get("faulty") and "event" in item}


def seed_faults(sites: list[Site], change: Change, chance: random.Random, texts: dict[Path, list[str]]) -> list[Site]:
    """Alters `texts`, and keeps the numbers of its lines."""
    seeded: list[Site] = []
    for site in chance.sample(sites, len(sites)):
        if site.file not in texts:
            texts[site.file] = site.file.read_text(errors="replace").splitlines(keepends=True)
        lines = texts[site.file]
        old = "".join(lines[site.first:site.end])
        if all((site.file, site.name) != (other.file, other.name) for other in seeded) and \
                (new := change(old, chance)) != old:
            lines[site.first:site.end] = [new] + [""] * (site.end - site.first - 1)
            seeded.append(site)
        if len(seeded) == SAMPLE:
            break
    return seeded


def main() -> None:
    if len(sys.argv) < 4:
        sys.exit(__doc__)
    program, chance = sys.argv[1], random.Random(int(sys.argv[2]))
    results: dict[tuple[str, str], tuple[int, int]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(shutil.copytree(path, f"{scratch}/{number}")) for number, path in enumerate(sys.argv[3:])]
        sites: dict[str, list[Site]] = {source: [] for source in FAULTS}
        for file in sorted(filter(Path.is_file, Path(scratch).rglob("*"))):
            for source, site in sites_in(file):
                sites[source].append(site)
        known = marks(program, paths)
        # The sources do not refer to each other, so a round takes one kind of fault for each.
        for round_number in range(max(map(len, FAULTS.values()))):
            texts: dict[Path, list[str]] = {}
            seeded = {(source, kind): seed_faults(sites[source], change, chance, texts)
                      for source, faults in FAULTS.items()
                      for kind, change in list(faults.items())[round_number:round_number + 1]}
            saved = {site.file: site.file.read_bytes() for own in seeded.values() for site in own}
            for file in saved:
                file.write_text("".join(texts[file]))
            named = {mark[:2] for mark in marks(program, paths) - known}
            for key, own in seeded.items():
                results[key] = sum((str(site.file), site.name) in named for site in own), len(own)
            for file, content in saved.items():
                file.write_bytes(content)
    for source, faults in FAULTS.items():
        rows = {kind: results[source, kind] for kind in faults}
        rows["all"] = sum(row[0] for row in rows.values()), sum(row[1] for row in rows.values())
        for kind, (caught, total) in rows.items():
            if total > 0:
                print(f"{source:<8}{kind:<34}{caught:>4} of {total:<4}{caught / total:>7.1%}")


if __name__ == "__main__":
    main()
