"""perf_grammar_test.py PROGRAM [UNITTEST ARGUMENT...]: explain against real perf, on generated event lists.

Both get a small made-up sysfs. perf stops at an unknown option after the list, so nothing is opened.
Options are tried on the real sysfs, with a timer as the event and `true` as the workload.
"""

import itertools
import json
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "rig"))
import toolchain  # noqa: E402

PROGRAM = sys.argv[1]
SEED = int(os.environ.get("EVCHECK_SEED", 1))
RANDOM_LISTS = int(os.environ.get("EVCHECK_LISTS", 400))

FORMAT = {"format/event": "config:0-7", "format/umask": "config:8-15", "format/edge": "config:18"}
IMC = FORMAT | {"cpumask": "0", "format/thresh": "config:24-31", "events/cas_count_read": "event=0x04,umask=0x03"}
PMUS = {
    "cpu": FORMAT | {"type": "4", "format/cmask": "config:24-31", "events/cpu-cycles": "event=0x3c",
                     "events/instructions": "event=0xc0", "events/mem-stores": "event=0xd0,umask=0x82"},
    "software": {"type": "1"},
    "uncore_imc_0": IMC | {"type": "100"},
    "uncore_imc_1": IMC | {"type": "101"},
}

# Sound pieces, and pieces that one version of perf or both refuse.
NAMES = "cycles instructions cs L1-dcache-loads rc0 r00c0 rC0 4:0xc0 4:192 0:1 1:2 mem-stores duration_time".split()
ODD_NAMES = "r0xc0 Rc0 0xc0 4:c0 r000000000000000c0 l1d-read-miss cpu::cycles".split()
PMU_NAMES = "cpu uncore_imc uncore_imc_0 imc uncore_imc_*".split()
ODD_PMU_NAMES = "CPU uncore_imc_[0-1] uncore_imc_? imc_0 UNCORE_IMC".split()
CODES = "event=4,umask=3 event=0x04,umask=0x3 config=0x304 umask=3,event=4".split()
ODD_CODES = "EVENT=4,umask=3 event=0X4 event=4h event=256 r304 r0x304 event=4, event= event==4 event=4,Umask=3".split()
TERMS = "name=x name=a.b period=100003 config1=0 percore=1 metric-id=m name='a,b=c'".split()
ODD_TERMS = """freq=100 call-graph=fp no-inherit inherit aux-output time=0 max-stack=4 nr=1 overwrite stack-size=64
    branch_type=any cmask=1 edge edge=1 edge=2 period period=x name name=1 name=1x name=a+b name=a-b name=a:b name=r1
    name=cycles name=period name=LLC name='1x' percore percore=2 time=2 config3=0 config=x cpu=0 Period=5 nosuch=1
    name=x,name=y""".split()
MODIFIERS = "u k uk h D W H G I".split()
ODD_MODIFIERS = "uu u:k pppp R U x ukuk e b S P".split()


# Sound options, and values and pairs that perf refuses.
OPTIONS = {
    "stat": """-a|-C 0|-r 2|-r 2x|-I 1000|-I 0.5|--interval-count 1|--timeout 900|--timeout 1s|-D 1|-D 1ms|--table|-B|-x,
        |--per-thread|-G /|-p perf|-o /dev/null|--log-fd 2|--all-user|--all-kernel|--td-level x""",
    "record": """-a|-C 0|-c 100000|-c 1e6|-c 0x10000|-F 99|-F max|-F fast|-G /|--call-graph fp|--call-graph dwarf,64
        |--call-graph dwarff|--call-graph FP|-j anyy|-j any,user|--all-user|--all-kernel|-t x""",
}


def generated_options():
    chance = random.Random(SEED)
    for mode, text in OPTIONS.items():
        options = [option.strip() for option in text.split("|")]
        pairs = list(itertools.combinations(options, 2))
        for chosen in [(option,) for option in options] + chance.sample(pairs, RANDOM_LISTS // 20):
            yield f"{mode} -e cpu-clock {' '.join(chosen)}"
    yield from ["stat -a -G / -e cpu-clock", "stat -e cpu-clock -I 1000 --timeout 900", "stat -e cpu-clock -x, -B",
                "stat -e cpu-clock -o /dev/null --log-fd 2", "record -e cpu-clock -F 99 -c 100000"]


def generated_lists():
    chance = random.Random(SEED)

    def one(sound, odd, odds=0.08):
        return chance.choice(odd if chance.random() < odds else sound)

    def event():
        terms = [one(TERMS, ODD_TERMS, 0.25) for _ in range(chance.choice((0, 0, 1, 2)))]
        modifiers = one(MODIFIERS, ODD_MODIFIERS) if chance.random() < 0.4 else ""
        if chance.random() < 0.5:
            head, terms = one(PMU_NAMES, ODD_PMU_NAMES), [one(CODES, ODD_CODES), *terms]
        else:
            head = one(NAMES, ODD_NAMES)
        if terms:
            return f"{head}/{','.join(terms)}/{one([''], [':'])}{modifiers}"
        return head + (":" + modifiers if modifiers else one([""], [":", "//"]))

    def group():
        if chance.random() < 0.7:
            return event()
        return "{" + ",".join(event() for _ in range(chance.randint(1, 2))) + "}" + one(["", ":u"], [":", "u", ":uu", ":pppp"])

    yield from NAMES + ODD_NAMES
    yield from (f"{pmu}/event=4,umask=3/" for pmu in PMU_NAMES + ODD_PMU_NAMES)
    yield from (f"cpu/{terms}/" for terms in CODES + ODD_CODES + ["cycles", "instructions", "L1-dcache-loads", ""])
    yield from (f"{head}/{term}/" for term in TERMS + ODD_TERMS for head in ("cycles", "cpu"))
    yield from (f"{name}{ending}" for name in NAMES for ending in ("/period=9/", "/cmask=1/", "//", ":", "//u", ":u"))
    yield from (f"{head}{letters}" for letters in MODIFIERS + ODD_MODIFIERS for head in ("cycles:", "cpu/event=4/", "{cs}:"))
    yield from ["cycles,", ",cycles", "cycles,,cs", "cycles, cs", "cycles cs", "cycles}", "{{cs}}",
                "a{cs}", "{cs},{cs}", "{cs}{cs}", "cpu/event=4", "cpu/event=4/:u", "cpu/event=4, umask=3/", "cycles;cs",
                "\u201ccycles\u201d", "cycles:u,cs:k", "cpu/event=4 umask=3/"]
    for _ in range(RANDOM_LISTS):
        yield ",".join(group() for _ in range(chance.choice((1, 1, 2))))


class Grammar:
    VERSION: str

    def perf_takes(self, perf, sysfs, mode, events):
        done = subprocess.run([perf, mode, "-e", events, "--no-such-option"], capture_output=True, text=True,
                              errors="replace", env={"SYSFS_PATH": sysfs, "PERF_CPUID": "none", "PATH": ""})
        return "no-such-option" in done.stderr

    def explain_refuses(self, finding):
        if finding["rule"] == "perf-version":
            return finding["message"].startswith(f"perf {self.VERSION} cannot")
        return finding["rule"] in ("syntax", "bad-term", "missing-pmu", "unknown-event", "foreign-name")

    def test_explain_refuses_what_perf_refuses(self):
        perf = self.perf()
        sysfs = self.enterContext(tempfile.TemporaryDirectory())
        files = {f"bus/event_source/devices/{pmu}/{name}": text for pmu in PMUS for name, text in PMUS[pmu].items()}
        for name, text in (files | {"devices/system/cpu/online": "0"}).items():
            Path(sysfs, name).parent.mkdir(parents=True, exist_ok=True)
            Path(sysfs, name).write_text(text + "\n")
        cases = [(mode, events) for events in dict.fromkeys(generated_lists()) for mode in ("stat", "record")]
        script = "".join(f"perf {mode} -a -e {shlex.quote(events)}\n" for mode, events in cases)
        done = subprocess.run([PROGRAM, "explain", "--json", "--cpu", "SKX", "--sysfs", sysfs, "--script", "-"],
                              input=script, stdout=subprocess.PIPE, text=True, env={})
        findings = json.loads(done.stdout)["findings"]
        refusals = {finding["line"]: finding["message"] for finding in findings if self.explain_refuses(finding)}
        taken = [self.perf_takes(perf, sysfs, *case) for case in cases]
        differences = [f"{mode} {events}: {refusals.get(line, 'perf refuses it')}"
                       for line, ((mode, events), takes) in enumerate(zip(cases, taken), 1) if takes == (line in refusals)]
        print(f"perf {self.VERSION}: {len(cases)} cases, {taken.count(False)} refused, {len(differences)} differ")
        self.assertTrue(100 < taken.count(True) < len(cases) - 100)
        self.assertFalse(differences, "\n" + "\n".join(differences))

        # A corrected command must work, unless explain has said that this version refuses something in it.
        warned = {each["line"] for each in findings if each["rule"] == "perf-version" and self.explain_refuses(each)}
        fixes = {each["fix"] for each in findings if each.get("fix") and each["severity"] == "error" and each["line"] not in warned}
        self.assertGreater(len(fixes), 20)
        for words in map(shlex.split, sorted(fixes)):
            self.assertTrue(self.perf_takes(perf, sysfs, words[1], words[words.index("-e") + 1]), words)

    def perf_takes_options(self, perf, line, folder):
        """Whether perf gets as far as opening its event, which the machine may then refuse."""
        mode, *options = line.split()
        quick = ["--no-buildid", "--no-bpf-event", "--synth=no", "-o", f"{folder}/data"] if mode == "record" else []
        done = subprocess.run([perf, mode, "-vv", *quick, *options, "true"], capture_output=True, text=True, errors="replace")
        return done.returncode == 0 or "sys_perf_event_open" in done.stderr

    def test_explain_refuses_the_options_that_perf_refuses(self):
        perf = self.perf()
        folder = self.enterContext(tempfile.TemporaryDirectory())
        lines = list(generated_options())
        done = subprocess.run([PROGRAM, "explain", "--json", "--cpu", "SKX", "--script", "-"], env={}, text=True,
                              input="".join(f"perf {line} true\n" for line in lines), stdout=subprocess.PIPE)
        refusals = {each["line"]: each["message"] for each in json.loads(done.stdout)["findings"] if each["severity"] == "error"}
        taken = [self.perf_takes_options(perf, line, folder) for line in lines]
        differences = [f"{line}: {refusals.get(number, 'perf refuses it')}"
                       for number, (line, takes) in enumerate(zip(lines, taken), 1) if takes == (number in refusals)]
        print(f"perf {self.VERSION}: {len(lines)} sets of options, {taken.count(False)} refused, {len(differences)} differ")
        self.assertTrue(20 < taken.count(True) < len(lines) - 20)
        self.assertFalse(differences, "\n" + "\n".join(differences))


class Perf61(Grammar, unittest.TestCase):
    VERSION = "6.1"

    def perf(self):
        perf = shutil.which("perf")
        if not perf or "version 6.1." not in subprocess.run([perf, "version"], capture_output=True, text=True).stdout:
            self.skipTest("perf 6.1 is not installed")
        return perf


class Perf612(Grammar, unittest.TestCase):
    VERSION = "6.12"

    def perf(self):
        return toolchain.perf_6_12()


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
