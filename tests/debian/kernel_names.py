"""The events that Linux's x86 drivers name, for each model, read from the drivers' source."""

import re
from collections.abc import Iterator
from pathlib import Path

Config = tuple[int, int]
# The names of one core PMU: a config and a config1, or the terms of a file in sysfs.
Names = dict[str, Config | str]

CACHES = {"L1D": "L1-dcache", "L1I": "L1-icache", "LL": "LLC", "DTLB": "dTLB", "ITLB": "iTLB",
          "BPU": "branch", "NODE": "node"}
OPERATIONS = {"OP_READ": ("loads", "load"), "OP_WRITE": ("stores", "store"),
              "OP_PREFETCH": ("prefetches", "prefetch")}
SELECT_SHIFTS = {"event": 0, "umask": 8, "inv": 23, "cmask": 24}


def cache_name(cache: str, operation: str, result: str) -> str:
    plural, singular = OPERATIONS[operation]
    return f"{CACHES[cache]}-{plural if result == 'RESULT_ACCESS' else singular + '-misses'}"


def generic_name(constant: str) -> str:
    return constant.lower().replace("_", "-").replace("ref-cpu-", "ref-")


class Driver:
    def __init__(self, *files: Path) -> None:
        text = "".join(file.read_text() for file in files).replace("\\\n", " ")
        self.text = re.sub(r"/\*.*?\*/|//[^\n]*", "", text, flags=re.S)
        self.macros = dict(re.findall(r"^#define[ \t]+(\w+)[ \t]+(.+)$", self.text, re.M))

    def value(self, expression: str) -> int:
        if "X86_CONFIG" in expression:
            fields = re.findall(r"\.(\w+)=(\w+)", expression)
            return sum(int(number, 0) << SELECT_SHIFTS[field] for field, number in fields)
        plain = re.sub(r"BIT(?:_ULL)?\((\d+)\)", r"(1<<\1)", " ".join(expression.split()))
        plain = re.sub(r"\b(0x[0-9a-fA-F]+|\d+)ULL", r"\1", plain)
        plain = re.sub(r"\b[A-Za-z_]\w*", lambda name: str(self.value(self.macros[name[0]])), plain)
        assert re.fullmatch(r"[-0-9a-fA-Fx()|&~<, ]+", plain), plain
        return int(eval(plain))

    def body(self, start: str) -> str:
        found = re.search(start + r"[^;{]*\{(.*?)^\};?$", self.text, re.S | re.M)
        assert found, start
        return found[1]

    def cache_table(self, table: str) -> dict[str, int]:
        entries, place = {}, {}
        for label, expression in re.findall(r"\[\s*C\((\w+)\s*\)\s*\]\s*=\s*([^,{}]*)", self.body(rf"\b{table}\s*\[")):
            place[label.split("_")[0] if "_" in label else "CACHE"] = label
            if label.startswith("RESULT"):
                entries[cache_name(place["CACHE"], place["OP"], label)] = self.value(expression)
        return entries

    def generic_table(self, table: str) -> dict[str, int]:
        rows = re.findall(r"\[PERF_COUNT_HW_(\w+)\]\s*=\s*(\w+)", self.body(rf"\b{table}\["))
        return {generic_name(name): int(number, 0) for name, number in rows}

    def aliases(self, array: str, is_small: bool) -> dict[str, str]:
        found = {}
        for attribute in re.findall(r"EVENT_PTR\((\w+)\)", self.body(rf"\*{array}\[\]")):
            row = re.search(rf"EVENT_ATTR_STR\w*\(([\w.-]+),\s*{attribute},(.*?)\)", self.text, re.S)
            assert row, attribute
            # Of two strings the second is for SMT; of two parts the first is the small core's.
            parts = re.findall(r'"(.*?)"', row[2])[-1].split(";")
            if "." not in row[1] and not (is_small and row[2].endswith("hybrid_big")):
                found[row[1]] = parts[0 if is_small else -1]
        return found


def supported(generic: dict[str, int], codes: dict[str, int], masks: dict[str, int]) -> Names:
    return {name: (code, masks.get(name, 0)) for name, code in (generic | codes).items() if code > 0}


class IntelCore:
    """Follows the statements of intel_pmu_init that concern names, for one core PMU."""

    def __init__(self, driver: Driver, statements: str, is_small: bool) -> None:
        self.driver, self.is_small = driver, is_small
        self.generic = driver.generic_table("intel_perfmon_event_map")
        self.tables: dict[str, dict[str, int]] = {"event_ids": {}, "extra_regs": {}}
        self.aliases: dict[str, str] = {}
        self.rewritten: dict[str, str] = {}
        self.follow(statements)
        if "PMU_FL_MEM_LOADS_AUX" not in statements:
            self.aliases.pop("mem-loads-aux", None)

    def follow(self, statements: str) -> None:
        for statement in statements.split(";"):
            if found := re.search(r"memcpy\(.*?hw_cache_(\w+)\)?,\s*(\w+),", statement, re.S):
                self.tables[found[1]] = self.driver.cache_table(found[2])
            elif found := re.search(r"hw_cache_(\w+)\)?" + r"\[C\((\w+)\)\]" * 3 + " =(.*)", statement, re.S):
                self.tables[found[1]][cache_name(found[2], found[3], found[4])] = self.driver.value(found[5])
            elif found := re.search(r"event_map\[PERF_COUNT_HW_(\w+)\] =(.*)", statement, re.S):
                self.generic[generic_name(found[1])] = self.driver.value(found[2])
            elif found := re.search(r"\b(?:td|mem|tsx)_attr\s*= (\w+)", statement):
                self.aliases |= self.driver.aliases(found[1], self.is_small)
            elif found := re.search(r'td_recovery_bubbles.event_str_ht =\s*"(.*)"', statement):
                self.rewritten["topdown-recovery-bubbles"] = found[1]
            elif found := re.search(r"(intel_pmu_(?:init_(?:glc|grt|lnc|skt)|ref_cycles_ext))\((&?)", statement):
                if not found[2] or self.is_small == found[1].endswith(("grt", "skt")):
                    self.follow(self.driver.body(rf"void {found[1]}\("))

    def names(self) -> Names:
        names = supported(self.generic, self.tables["event_ids"], self.tables["extra_regs"])
        return names | self.aliases | self.rewritten


def intel_models(x86: Path) -> dict[str, str]:
    rows = re.findall(r"#define INTEL_(\w+)\s+IFM\(6, 0x(\w+)\)", (x86 / "include/asm/intel-family.h").read_text())
    return {name: f"GenuineIntel-6-{int(model, 16):X}" for name, model in rows}


def intel_cores(x86: Path) -> Iterator[tuple[str, str, Names]]:
    driver = Driver(x86 / "events/intel/core.c")
    start = driver.body(r"__init int intel_pmu_init\(").split("switch (boot_cpu_data.x86_vfm)")[1]
    for model, cpu in intel_models(x86).items():
        if f"case INTEL_{model}:" not in start:
            continue
        statements = start.split(f"case INTEL_{model}:")[1].split("\n\t\tbreak;")[0]
        statements = re.sub(r"goto (\w+);.*?\1:", "", statements, flags=re.S)
        for pmu in ["cpu_core", "cpu_atom"] if "intel_pmu_init_hybrid" in statements else ["cpu"]:
            yield cpu, pmu, IntelCore(driver, statements, pmu == "cpu_atom").names()


def cores(x86: Path) -> Iterator[tuple[str, str, Names]]:
    """Each CPU, core PMU and its names. The Pentium 4's codes have a format of their own."""
    yield from intel_cores(x86)
    knc = Driver(x86 / "events/intel/knc.c", x86 / "include/asm/perf_event.h")
    yield "GenuineIntel-11-1", "cpu", supported(
        knc.generic_table("knc_perfmon_event_map"), knc.cache_table("knc_hw_cache_event_ids"), {})
    amd = Driver(x86 / "events/amd/core.c")
    maps = {"6-8": "", "15-5": "", "16-2": "", "17-3": "", "18-1": "", "20-1": "", "21-1": "", "22-0": "",
            "23-1": "zen1_", "23-31": "zen2_", "25-1": "zen2_", "25-11": "zen4_", "25-A0": "zen4_", "26-2": "zen4_"}
    for cpu, zen in maps.items():
        yield f"AuthenticAMD-{cpu}", "cpu", supported(
            amd.generic_table(f"amd_{zen}perfmon_event_map"),
            amd.cache_table("amd_hw_cache_event_ids" + ("_f17h" if zen else "")), {})


def package_events(x86: Path) -> Iterator[tuple[str, str, set[str]]]:
    """Each Intel CPU, PMU of energy or sleep states, and the names that the driver probes for."""
    models = intel_models(x86)
    rapl = Driver(x86 / "events/rapl.c")
    domains = {"PP0": "cores", "PKG": "pkg", "RAM": "ram", "PP1": "gpu", "PSYS": "psys"}
    for model, table in re.findall(r"X86_MATCH_VFM\(INTEL_(\w+),\s*&(\w+)\)", rapl.text):
        bits = re.findall(r"BIT\(PERF_RAPL_(\w+)\)", rapl.body(rf"rapl_model {table} "))
        yield models[model], "power", {f"energy-{domains[bit]}" for bit in bits}
    cstate = Driver(x86 / "events/intel/cstate.c")
    for model, table in re.findall(r"X86_MATCH_VFM\(INTEL_(\w+),\s*&(\w+)\)", cstate.text):
        for scope in ("CORE", "PKG", "MODULE"):
            states = re.findall(rf"PERF_CSTATE_{scope}_(\w+)_RES", cstate.body(rf"cstate_model {table} "))
            yield models[model], f"cstate_{scope.lower()}", {f"{state.lower()}-residency" for state in states}
