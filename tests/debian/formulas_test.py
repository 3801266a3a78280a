"""formulas_test.py PROGRAM [UNITTEST ARGUMENT...]: each loader of formulas against its own tool.

PAPI and LIKWID are Debian's builds, and read Debian's files and those under ../shared if they are
there. perf's reader is pmu-events/metric.py in Debian's kernel source.
"""

import ctypes
import ctypes.util
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv[1]
ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared" / "derived"


def derived(source, cpu, *paths):
    tables = [word for path in paths for word in ("--tables", str(path))]
    done = subprocess.run([PROGRAM, "list", "--json", "--cpu", cpu, "--source", source, *tables],
                          text=True, capture_output=True, env={})
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)["derived"]


class Papi(unittest.TestCase):
    TABLES = """core atom nhm nhm_ex wsm wsm_dp snb snb_ep ivb ivb_ep hsw hsw_ep bdw bdw_ep skl skx clx icl
        icx spr slm knl knm amd64_fam15h_interlagos amd64_fam16h amd64_fam17h_zen1 amd64_fam17h_zen2
        amd64_fam19h_zen3 amd64_fam19h_zen4""".split()
    ODD_LINES = """CPU,hsw
        cpu , SKX
        # a comment does not end the heading
        CPU,bdw
        PRESET,PAPI_L1_DCM,,NOT_DERIVED,,, L1D:REPLACEMENT ,NOTE,text
        preset,PAPI_L2_TCA,derived_add,L2_RQSTS:ALL_RFO,L2_RQSTS:ALL_CODE_RD
        PRESET,PAPI_L2_TCA,DERIVED_SUB,L2_RQSTS:REFERENCES,L2_RQSTS:MISS:c=1
        PRESET,PAPI_FP_OPS,DERIVED_INFIX,N0+(N1*2),FP_ARITH:SCALAR_DOUBLE,FP_ARITH:128B_PACKED_DOUBLE
        PRESET,PAPI_BR_INS,NOT_DERIVED,BR_INST_RETIRED:NO_SUCH_MASK
        CPU,icx
        PRESET,PAPI_LD_INS,NOT_DERIVED,MEM_INST_RETIRED:ALL_LOADS
        CPU,skx
        PRESET,PAPI_SR_INS,DERIVED_POSTFIX,N1|N0|3|-|-|,MEM_INST_RETIRED:ALL_LOADS,MEM_INST_RETIRED:ALL_STORES
        """

    def setUp(self):
        if not shutil.which("papi_avail"):
            self.skipTest("papi_avail is not installed")

    @staticmethod
    def in_papi(file, table):
        """The type, formula and events of each preset; no events if PAPI has dropped it."""
        done = subprocess.run(["papi_avail", "-d"], text=True, capture_output=True, env={
            **os.environ, "LIBPFM_FORCE_PMU": table, "PAPI_CSV_EVENT_FILE": str(file)})
        presets = {}
        for block in re.split(r"\n(?=PAPI_\w+\t)", done.stdout)[1:]:
            kind = re.search(r"\|((?:NOT_)?DERIVED\w*)\|\n \|(.*)\|", block)
            presets[block.split()[0]] = (*(kind.groups() if kind else ("", "")),
                                         re.findall(r"Native Code.* \|(.*)\|", block))
        dropped = re.findall(r"used in derived event (\w+)", done.stderr)
        return {name: ("", "", []) if name in dropped else preset for name, preset in presets.items()}

    @staticmethod
    def value_in_papi(kind, postfix, counts):
        if kind != "DERIVED_POSTFIX":
            sign = {"DERIVED_ADD": 1, "DERIVED_SUB": -1}.get(kind, 0)
            return counts[0] + sign * sum(counts[1:])
        stack = []
        for word in filter(None, postfix.split("|")):
            if word in "+-*/":
                stack[-2:] = [eval(f"({stack[-2]}){word}({stack[-1]})")]
            else:
                stack.append(counts[int(word[1:])] if word[0] == "N" else int(word))
        return stack[0]

    def compare(self, file, table):
        theirs = self.in_papi(file, table)
        ours = {item["name"]: item for item in derived("papi,libpfm", table, file)}
        compared = 0
        for name, (kind, postfix, events) in theirs.items():
            with self.subTest(table=table, preset=name):
                known = name in ours and all(event["config"] for event in ours[name]["events"])
                # With one PMU forced, libpfm4 has no architectural one.
                if known and not events and re.search("ix86arch|LLC_|INSTRUCTIONS?_RETIRED", ours[name]["formula"]):
                    continue
                self.assertEqual(known, bool(events))
                if known:
                    counts = {event: 1009 ** (place + 1) for place, event in enumerate(dict.fromkeys(events))}
                    self.assertEqual([event["name"] for event in ours[name]["events"]], list(counts))
                    formula = re.sub(r"\d*[A-Za-z_][\w:=.]*", lambda word: str(counts[word[0]]), ours[name]["formula"])
                    self.assertEqual(eval(formula), self.value_in_papi(kind, postfix, [counts[e] for e in events]))
                    compared += 1
        return compared

    def test_odd_lines(self):
        with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
            file.write(self.ODD_LINES)
            file.flush()
            self.assertEqual(self.compare(file.name, "skx"), 4)

    def test_published_presets(self):
        files = [*Path("/usr/share/papi").rglob("papi_events.csv"), *SHARED.glob("papi/papi_events.csv")]
        self.assertTrue(files)
        for file in files:
            compared = sum(self.compare(file, table) for table in self.TABLES)
            print(f"{compared} presets of {file.name} agree", file=sys.stderr)
            self.assertGreater(compared, 800)


class GroupInfo(ctypes.Structure):
    STRINGS = ctypes.POINTER(ctypes.c_char_p)
    _fields_ = [("name", ctypes.c_char_p), ("short", ctypes.c_char_p), ("nevents", ctypes.c_int),
                ("events", STRINGS), ("counters", STRINGS), ("nmetrics", ctypes.c_int),
                ("names", STRINGS), ("formulas", STRINGS), ("long", ctypes.c_char_p)]


class Likwid(unittest.TestCase):
    def setUp(self):
        if not (library := ctypes.util.find_library("likwid")):
            self.skipTest("LIKWID's library is not installed")
        self.library = ctypes.CDLL(library)

    def in_likwid(self, file):
        info = GroupInfo()
        self.assertEqual(self.library.perfgroup_readGroup(
            bytes(file.parent.parent), file.parent.name.encode(), file.stem.encode(), ctypes.byref(info)), 0)
        return ([(info.counters[i].decode(), info.events[i].decode()) for i in range(info.nevents)],
                [(info.names[i].decode(), info.formulas[i].decode()) for i in range(info.nmetrics)])

    def compare(self, file, ours):
        events, metrics = self.in_likwid(file)
        self.assertCountEqual(
            [(counter, event["name"].split(":")[0]) for event in ours["events"] for counter in event["counters"]],
            [(counter.split(":")[0], event) for counter, event in events])
        if any(finding["rule"] in ("broken-formula", "undefined-variable") for finding in ours["findings"]):
            return 0
        # LIKWID replaces text, the longest name first.
        names = {counter: event + counter[len(counter.split(":")[0]):] for counter, event in reversed(events)}
        pattern = "|".join(sorted(names, key=len, reverse=True))
        self.assertEqual(
            [(re.sub(r"[ \[\]]", "", figure["name"] + figure["unit"]), re.sub(r"\[\w+\]", "", figure["formula"]))
             for figure in ours["figures"]],
            [(re.sub(r"[ \[\]]", "", name), re.sub(pattern, lambda word: names[word[0]], formula))
             for name, formula in metrics])
        return len(metrics)

    def test_published_groups(self):
        for root in filter(Path.is_dir, [Path("/usr/share/likwid/perfgroups"), SHARED / "likwid/groups"]):
            files, compared = set(), 0
            facts = (ROOT / "eventdb/hardware/x86/data/likwid_groups.txt").read_text()
            for cpu in re.findall(r"^([A-Z]\S*)", facts, re.MULTILINE):
                for group in derived("likwid", cpu, root):
                    file = Path(group["location"].rsplit(":", 1)[0])
                    # Debian's LIKWID takes shorter lines than today's.
                    if file not in files and max(map(len, file.read_bytes().splitlines())) < 1000:
                        files.add(file)
                        with self.subTest(file=file):
                            compared += self.compare(file, group)
            print(f"{compared} figures of {len(files)} groups agree", file=sys.stderr)
            self.assertGreater(compared, 4000)


class Perf(unittest.TestCase):
    def test_published_metrics(self):
        done = subprocess.run([ROOT / "scripts/debian-source", "linux-source-6.12", "tools/perf/pmu-events"],
                              text=True, capture_output=True)
        if done.returncode != 0:
            self.skipTest(f"cannot get the kernel's source: {done.stderr}")
        folder = Path(done.stdout.strip()) / "tools/perf/pmu-events"
        sys.path.insert(0, str(folder))
        metric = importlib.import_module("metric")

        def leaves(node):
            if isinstance(node, metric.Event):
                return {node.ToPerfJson().replace("\\", "").replace("@", "/")}
            return set().union(*(leaves(part) for part in vars(node).values() if isinstance(part, metric.Expression)))

        compared = 0
        for cpu, name in {"SNB": "sandybridge", "BDX": "broadwellx", "CLX": "cascadelakex", "ICX": "icelakex",
                          "SPR": "sapphirerapids", "SRF": "sierraforest", "zen2": "amdzen2", "zen4": "amdzen4"}.items():
            theirs = {entry["MetricName"].lower(): leaves(metric.ParsePerfJson(entry["MetricExpr"]))
                      for file in (folder / "arch/x86" / name).glob("*.json")
                      for entry in json.loads(file.read_text()) if "MetricExpr" in entry}

            def events_of(name):
                return set().union(*(events_of(leaf.lower()) if leaf.lower() in theirs else {leaf}
                                     for leaf in theirs[name])) - {"duration_time"}

            ours = {item["name"].lower(): {event["name"] for event in item["events"]}
                    for item in derived("perf", cpu, folder / "arch/x86")}
            self.assertEqual(ours, {name: events_of(name) for name in theirs})
            compared += len(ours)
        print(f"{compared} metrics agree", file=sys.stderr)
        self.assertGreater(compared, 900)


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
