"""manual_test.py PROGRAM SOURCE_DIR SHARED_DIR: run the console examples of the README and docs.

Each shown output line must appear, in order; "..." stands for any text.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

program, source, shared = (Path(argument).resolve() for argument in sys.argv[1:])
tables = shared / "tables" / "intel-perfmon"


def examples(page):
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for example in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.M)[1:]:
            command, *shown = example.splitlines()
            yield command, [line for line in shown if line.strip()]


def first_missing(shown, output):
    lines = iter(output.splitlines())
    for line in shown:
        pattern = ".*".join(re.escape(part.strip()) for part in line.split("..."))
        if line.strip() != "..." and not any(re.fullmatch(pattern, own.strip()) for own in lines):
            return line
    return None


def check_page(page, folder):
    for name in ("results", "docs", "tests", "scripts", "experiments"):
        (folder / name).symlink_to(source / name)
    environment = {
        "PATH": f"{program.parent}:{os.environ['PATH']}",
        "HOME": str(folder),
        "TABLES": str(tables),
        "PAPI": str(shared / "derived" / "papi"),
    }
    for command, shown in examples(page):
        result = subprocess.run(
            ["bash", "-c", command], cwd=folder, env=environment, text=True,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
        )
        missing = first_missing(shown, result.stdout)
        broke = result.returncode not in (0, 1, 3) and not (result.returncode == 2 and shown)
        if missing or broke:
            print(f"{page.name}: {command}\nstatus {result.returncode}; missing: {missing}")
            print(result.stdout[:3000])
        yield not (missing or broke)


def broken_links(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text())
    return [target for target in targets if not (page.parent / target).exists()]


if not tables.exists():
    print(f"needs the public tables in {tables}")
    sys.exit(1 if "EVCHECK_NO_SKIPS" in os.environ else 77)
outcomes = []
for page in [source / "README.md", *sorted((source / "docs").glob("*.md"))]:
    with tempfile.TemporaryDirectory() as folder:
        outcomes += check_page(page, Path(folder))
    for target in broken_links(page):
        print(f"{page.name}: no such file: {target}")
        outcomes.append(False)
print(f"{outcomes.count(True)} examples ran as shown, {outcomes.count(False)} did not")
sys.exit(0 if outcomes and all(outcomes) else 1)
