#!/usr/bin/env python3
"""Draws a random sample of lint's errors and warnings about event tables, for someone to label.

    evcheck lint --tables ... --json | sample_findings.py SEED [COUNT]

Prints COUNT findings of each severity (40 by default), each with the first entry at fault and the
first entries that speak against it. The same findings and seed give the same sample.
"""

import json
import random
import sys
from typing import Any

MOST_EVIDENCE = 3


def show(number: int, finding: dict[str, Any]) -> None:
    print(f"{finding['severity']} {number}: {finding['id']}, against {finding['source']}, "
          f"on {' '.join(finding['cpus'][:MOST_EVIDENCE])}")
    print(f"  {finding['message']} {finding.get('fix', '')}")
    faulty = [item for item in finding["evidence"] if item.get("faulty")]
    others = [item for item in finding["evidence"] if not item.get("faulty")]
    for item in faulty[:1] + others[:MOST_EVIDENCE]:
        print(f"  {item.get('location', item['source'])}: {item['text']}")


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    count = int(sys.argv[2]) if len(sys.argv) == 3 else 40
    findings = sorted((each for each in json.load(sys.stdin)["findings"] if each["aspect"] != "metric"),
                      key=lambda each: str(each["id"]))
    generator = random.Random(int(sys.argv[1]))
    for severity in ("error", "warning"):
        pool = [each for each in findings if each["severity"] == severity]
        drawn = generator.sample(pool, min(count, len(pool)))
        print(f"{len(drawn)} of {len(pool)} {severity}s")
        for number, finding in enumerate(drawn, 1):
            show(number, finding)


main()
