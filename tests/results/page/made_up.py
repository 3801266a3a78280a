"""Made-up documents. No figure here is a measurement."""

BROADWELL, HASWELL, ICE_LAKE = "GenuineIntel-6-4F", "GenuineIntel-6-3F", "GenuineIntel-6-6A"
TABLE = "/srv/alice smith/tables/BDX/events/demo_core.json"
HOSTILE = "</script><img src=x onerror=document.title='pwned'><a href=javascript:x>]]>\r\n\u2028 __proto__ &amp; #a=b"


def finding(event, config=0x124, config1=0, corrections=(("umask", 1, 2),), cpu=BROADWELL, pmu="cpu", **others):
    entry = {"table": "demo_core.json", "event": event, "pmu": pmu, "file": TABLE, "line": 12}
    return {"id": f"demo-{event}", "rule": "demo", "severity": "error", "source": "intel", "cpus": [cpu],
            "events": [event], "message": event, "file": TABLE, "line": 12,
            "corrections": [entry | {"field": field, "old": hex(old), "new": hex(new), "cpus": [cpu]}
                            for field, old, new in corrections],
            "evidence": [entry | {"source": "intel", "text": "It is made up.", "config": hex(config),
                                  "config1": hex(config1), "faulty": True}]} | others


def lint(*findings):
    return {"format": 1, "command": "lint", "findings": findings}


def check(verdict, experiment="offcore-uncore", **others):
    ratio = 0.5 if verdict == "fail" else 1
    figures = {"ratio": ratio, "measured": ratio * 1e6, "reference": 1e6, "tolerance": 0.05,
               "against": "controllers" if experiment == "offcore-uncore" else "workload"}
    return {"experiment": experiment, "verdict": verdict, "reason": f"a made-up reason to {verdict} {experiment}",
            "quantity": "local DRAM reads", "event": "cpu/event=0xb7/", "socket": 0, "node": 0,
            **(figures if verdict != "skipped" else {}), **others}


def run(host, *checks, cpu=BROADWELL, time="2026-01-01T00:00:00Z"):
    return {"format": 1, "command": "run", "host": host, "cpu": cpu, "time": time, "kernel": "6.1.0",
            "checks": checks, "counts": []}
