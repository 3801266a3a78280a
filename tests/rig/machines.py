"""The rig's 21 machines. Offcore bits are those of Intel's tables."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from core_events import ARCHITECTURAL, CORE_2, INTEL_TABLES, PERF_TABLES, add_events
from description import ALL, KIB, MIB, Description, OffcoreEvent, Transaction, Work
from options import Options
from uncore import Function, Uncore

# The lines of a page's 64 by offcore request bit, so that an incomplete request mask counts too few.
Requests = dict[int, int]
NEHALEM_READS: Requests = {0: 24, 1: 12, 4: 20, 5: 8}
SANDY_BRIDGE_READS: Requests = {0: 16, 1: 8, 4: 20, 5: 8, 7: 8, 8: 4}
DISTANCES = (Work.LINES_FROM_OWN_NODE, Work.LINES_FROM_OWN_SOCKET, Work.LINES_FROM_OTHER_SOCKET)
SNOOP_NONE, SNOOP_NOT_NEEDED, SNOOP_MISS = 31, 32, 33
L3_HITS = range(18, 22)

OFFCORE_B7_BB = [OffcoreEvent(0x1B7, 0x1A6), OffcoreEvent(0x1BB, 0x1A7)]
OFFCORE_2A_2B = [OffcoreEvent(0x12A, 0x1A6), OffcoreEvent(0x12B, 0x1A7)]
OFFCORE_ATOM = [OffcoreEvent(0x1B7, 0x1A6), OffcoreEvent(0x2B7, 0x1A7)]
# In IA32_PERF_CAPABILITIES.
FULL_WIDTH_WRITES, PEBS_BASELINE, TOPDOWN_METRICS = 1 << 13, 1 << 14, 1 << 15


@dataclass
class Machine:
    options: Options
    qemu_cpu: str
    # The folders of Intel's or perf's tables that describe it.
    tables: list[Path] = field(default_factory=list)

    def __post_init__(self) -> None:
        options = self.options
        self.pmu = Description(options.sockets, options.snc, options.cores * options.threads // options.snc,
                               options.node_mib * MIB)
        self.uncore = Uncore(self.pmu, options)

    def read_from_dram(self, requests: Requests, suppliers: tuple[int, int, int],
                       snoops: tuple[int, int, int] | None = None) -> None:
        """The supplier and snoop bits for the core's own node, its own socket, and another socket."""
        for distance, work in enumerate(DISTANCES):
            supplier = suppliers[distance]
            if self.options.moved_offcore_bit and work is Work.LINES_FROM_OWN_NODE:
                supplier = next(bit for bit in (supplier - 1, supplier - 2, supplier + 1)
                                if bit not in suppliers and bit not in L3_HITS)
            self.pmu.transactions += [
                Transaction(work, 1 << request, 1 << supplier, 1 << snoops[distance] if snoops else 0, lines / 64)
                for request, lines in requests.items()]


def qemu_cpu(options: Options, family: int, model: int, stepping: int, more: str = "") -> str:
    # Intel's revision is the upper half.
    microcode = 0x100000001 if options.old_microcode else 0x7FFFFF007FFFFF00
    return (f"Westmere,family={family},model={model},stepping={stepping},ucode-rev={microcode:#x},"
            f"{'+' if options.hypervisor else '-'}hypervisor{more}")


def core_file(table: str, pattern: str = "*_core.json") -> list[Path]:
    return sorted((INTEL_TABLES / table / "events").glob(pattern))


def intel(options: Options, model: int, stepping: int, table: str | None, *, version: int, general: int, fixed: int,
          pebs: int, offcore: list[OffcoreEvent], capabilities: int = 0, lbr: int = 3, bits: int = 48) -> Machine:
    machine = Machine(options, qemu_cpu(options, 6, model, stepping), [INTEL_TABLES / table] if table else [])
    pmu = machine.pmu
    pmu.general_counters, pmu.fixed_counters, pmu.counter_bits, pmu.pebs_format = general, fixed, bits, pebs
    pmu.any_response_bit = 1 << 16 if capabilities & FULL_WIDTH_WRITES else 0
    pmu.offcore_events = offcore
    describe_counters(pmu, version, general, fixed)
    pmu.add_cpuid_bits(1, ecx=1 << 2 | 1 << 15, edx=1 << 21)  # DTES64, PDCM, DS
    pmu.set_cpuid(4, ecx=pmu.cache_bytes[1] // (16 * 64) - 1, subleaf=2)  # the L2's sets
    pmu.add_core_msr(0x345, lbr | 0xC0 | pebs << 8 | capabilities)
    for address in 0x1A6, 0x1A7, 0x1C8, 0x1C9, 0x329, 0x3F6, 0x3F7:
        pmu.add_core_msr(address)
    add_events(pmu, ARCHITECTURAL if table else ARCHITECTURAL | CORE_2, core_file(table) if table else [])
    return machine


def describe_counters(pmu: Description, version: int, general: int, fixed: int) -> None:
    bits, has_bitmap = pmu.counter_bits, version > 4
    pmu.set_cpuid(0xA, version | general << 8 | bits << 16 | (8 if fixed > 3 else 7) << 24, 0,
                  (1 << fixed) - 1 if has_bitmap else 0, fixed | bits << 5 | has_bitmap << 15)


def core_2(options: Options, model: int, stepping: int) -> Machine:
    return intel(options, model, stepping, None, version=2, general=2, fixed=3, pebs=0, offcore=[], lbr=1, bits=40)


def nehalem(options: Options, model: int, table: str, local: int, remote: int) -> Machine:
    is_westmere = table.startswith("WSM")
    machine = intel(options, model, 2, table, version=3, general=4, fixed=3, pebs=1,
                    offcore=OFFCORE_B7_BB[:1 + is_westmere])
    machine.read_from_dram(NEHALEM_READS, (local, local, remote))
    if table.endswith("EX"):
        machine.uncore.nehalem_ex(selector_shift=is_westmere)
    else:
        machine.uncore.nehalem_ep()
    return machine


def ring_server(options: Options, model: int, table: str, local: int, remote: int, pebs: int, ubox: int,
                controllers: list[int], others: list[int]) -> Machine:
    machine = intel(options, model, 7, table, version=3, general=8 // options.threads, fixed=3, pebs=pebs,
                    offcore=OFFCORE_B7_BB, capabilities=FULL_WIDTH_WRITES)
    machine.read_from_dram(SANDY_BRIDGE_READS, (local, remote, remote), (SNOOP_MISS,) * 3)
    machine.uncore.on_pci(map(Function, controllers), map(Function, others))
    machine.uncore.add_ubox(ubox, 0x40, 0x54)
    return machine


def skylake(options: Options, table: str, stepping: int) -> Machine:
    machine = intel(options, 0x55, stepping, table, version=4, general=8 // options.threads, fixed=3, pebs=3,
                    offcore=OFFCORE_B7_BB, capabilities=FULL_WIDTH_WRITES, lbr=5)
    machine.read_from_dram(SANDY_BRIDGE_READS, (26, 28, 28),
                           (SNOOP_NONE if options.no_snoop else SNOOP_MISS, SNOOP_MISS, SNOOP_MISS))
    machine.uncore.on_pci(
        [Function(*place) for first in (10, 12) for place in ((0x2042, first, 2), (0x2046, first, 6), (0x204A, first + 1, 2))],
        [Function(0x2066, 8), Function(0x2066, 9), Function(0x2058, 14), Function(0x2058, 15), Function(0x2088, 21, 1),
         Function(0x204D, 18, 1)])
    machine.uncore.add_function(Function(0x2083, 30, 3), {0x9C: 3})  # two CHAs
    machine.uncore.add_ubox(0x2014, 0xC0, 0xD4)
    return machine


def mesh_server(options: Options, model: int, stepping: int, table: str, offcore: list[OffcoreEvent], lbr: int,
                prefetches: Requests) -> Machine:
    """`prefetches` go into the L3, and the core later finds those lines there."""
    machine = intel(options, model, stepping, table, version=5, general=8, fixed=4, pebs=4, offcore=offcore,
                    capabilities=FULL_WIDTH_WRITES | PEBS_BASELINE | TOPDOWN_METRICS, lbr=lbr)
    if options.l3_prefetch:
        prefetches = {7: 40, 8: 18}
    prefetched = sum(prefetches.values())
    direct = 64 - prefetched
    machine.read_from_dram({0: direct - direct // 2 - direct // 6, 1: direct // 6, 4: direct // 3, 5: direct // 2 - direct // 3},
                           (26, 27, 28), (SNOOP_NOT_NEEDED, SNOOP_MISS, SNOOP_MISS))
    machine.read_from_dram(prefetches, (26, 26, 28), (SNOOP_NONE,) * 3)
    machine.pmu.transactions += [Transaction(work, 1, 1 << L3_HITS[0], 1 << SNOOP_NOT_NEEDED, prefetched / 64)
                                 for work in DISTANCES]
    return machine


def icelake(options: Options) -> Machine:
    machine = mesh_server(options, 0x6A, 6, "ICX", OFFCORE_B7_BB, 5, {7: 8, 8: 4})
    machine.uncore.icelake()
    return machine


def rapids(options: Options, model: int, table: str, channels: int, read_codes: list[int], prefetches: Requests) -> Machine:
    machine = mesh_server(options, model, 8, table, OFFCORE_2A_2B, 0, prefetches)
    machine.uncore.discovered(channels, read_codes)
    return machine


def sierra_forest(options: Options) -> Machine:
    machine = intel(options, 0xAF, 3, "SRF", version=5, general=8, fixed=3, pebs=4, offcore=OFFCORE_ATOM,
                    capabilities=FULL_WIDTH_WRITES | PEBS_BASELINE, lbr=0)
    machine.read_from_dram({0: 28, 1: 12, 4: 24}, (26, 26, 28), (SNOOP_NOT_NEEDED,) * 3)
    machine.uncore.discovered(8, [0xCF05, 0xCF06])
    return machine


def alder_lake(options: Options) -> Machine:
    """CPUs 0 and 1 are P-cores, and the rest E-cores."""
    machine = intel(options, 0x97, 2, "ADL", version=5, general=8, fixed=4, pebs=4, offcore=OFFCORE_2A_2B + OFFCORE_ATOM,
                    capabilities=FULL_WIDTH_WRITES | PEBS_BASELINE, lbr=0)
    machine.qemu_cpu += ",level=0x1a"
    pmu = machine.pmu
    describe_counters(pmu, 5, 6, 3)  # what both types have
    pmu.add_cpuid_bits(7, edx=1 << 15, subleaf=0)  # hybrid
    pmu.core_events.clear()
    for cpus, core_type, design in (3, 0x40, "goldencove"), (ALL & ~3, 0x20, "gracemont"):
        pmu.set_cpuid(0x1A, core_type << 24 | 1, cpus=cpus)
        add_events(pmu, ARCHITECTURAL, core_file("ADL", f"*_{design}_core.json"), cpus)
    return machine


def zen(options: Options, family: int, model: int, table: str) -> Machine:
    machine = Machine(options, qemu_cpu(options, family, model, 1, ",vendor=AuthenticAMD,xlevel=0x80000022"),
                      [PERF_TABLES / table])
    pmu = machine.pmu
    pmu.amd, pmu.general_counters = True, 6
    pmu.cache_bytes = (64 * KIB, 512 * KIB, 16 * MIB)  # QEMU's
    pmu.add_cpuid_bits(0x80000001, ecx=1 << 22 | 1 << 23 | 1 << 24 | 1 << 28)  # topology; core, fabric and L3 counters
    pmu.set_cpuid(0x80000022, 1, 6 | 16 << 10 | 48 << 16, 0xFFF, 0)  # how many of each
    if not options.no_ibs:
        pmu.add_cpuid_bits(0x80000001, ecx=1 << 10)
        pmu.set_cpuid(0x8000001B, 0xBFF)
        pmu.add_core_msr(0xC001103A, 0x100)
    add_events(pmu, {}, sorted((PERF_TABLES / table).glob("*.json")))
    machine.uncore.zen()
    return machine


MACHINES: dict[str, Callable[[Options], Machine]] = {
    "merom": lambda options: core_2(options, 0x0F, 11),
    "penryn": lambda options: core_2(options, 0x17, 10),
    "nehalem-ep": lambda options: nehalem(options, 0x1A, "NHM-EP", local=14, remote=13),
    "nehalem-ex": lambda options: nehalem(options, 0x2E, "NHM-EX", local=14, remote=13),
    "westmere": lambda options: nehalem(options, 0x25, "WSM-EP-SP", local=13, remote=14),
    "westmere-ep": lambda options: nehalem(options, 0x2C, "WSM-EP-DP", local=12, remote=13),
    "westmere-ex": lambda options: nehalem(options, 0x2F, "WSM-EX", local=14, remote=13),
    "sandybridge-ep": lambda options: ring_server(
        options, 0x2D, "JKT", local=22, remote=24, pebs=1, ubox=0x3CE0,
        controllers=[0x3CB0, 0x3CB1, 0x3CB4, 0x3CB5], others=[0x3C46, 0x3C41, 0x3C42, 0x3C43, 0x3C44]),
    "ivybridge-ep": lambda options: ring_server(
        options, 0x3E, "IVT", local=22, remote=24, pebs=1, ubox=0x0E1E,
        controllers=[0x0EB4, 0x0EB5, 0x0EB0, 0x0EB1], others=[0x0E30, 0x0E32]),
    "haswell-ep": lambda options: ring_server(
        options, 0x3F, "HSX", local=22, remote=27, pebs=2, ubox=0x2F1E,
        controllers=[0x2FB0, 0x2FB1, 0x2FD0, 0x2FD1], others=[0x2F30, 0x2F38]),
    "broadwell-ep": lambda options: ring_server(
        options, 0x4F, "BDX", local=26, remote=27, pebs=2, ubox=0x6F1E,
        controllers=[0x6FB0, 0x6FB1, 0x6FB4, 0x6FB5, 0x6FD0, 0x6FD1, 0x6FD4, 0x6FD5],
        others=[0x6F30, 0x6F38, 0x6F39, 0x6F32, 0x6F33, 0x6F3A, 0x6F34, 0x6F36, 0x6F37, 0x6F3E]),
    "skylake-sp": lambda options: skylake(options, "SKX", 4),
    "cascadelake": lambda options: skylake(options, "CLX", 7),
    "icelake-sp": icelake,
    "sapphirerapids": lambda options: rapids(options, 0x8F, "SPR", 8, [0xCF05], {7: 8, 8: 4}),
    "emeraldrapids": lambda options: rapids(options, 0xCF, "EMR", 8, [0xCF05], {7: 8, 8: 4}),
    "graniterapids": lambda options: rapids(options, 0xAD, "GNR", 12, [0xCF05, 0xCF06], {}),
    "sierraforest": sierra_forest,
    "alderlake": alder_lake,
    "zen4": lambda options: zen(options, 0x19, 0x11, "amdzen4"),
    "zen5": lambda options: zen(options, 0x1A, 0x02, "amdzen5"),
}

DESKTOP = Options(sockets=1, cores=2, node_mib=1024)
DEFAULTS = {"merom": DESKTOP, "penryn": DESKTOP, "westmere": DESKTOP, "alderlake": replace(DESKTOP, cores=4)}


def parse_machine(spec: str) -> Machine:
    """NAME[,OPTION=NUMBER][,SWITCH]..."""
    name, *words = spec.split(",")
    if name not in MACHINES:
        raise SystemExit(f"unknown machine '{name}'; choose from {', '.join(MACHINES)}")
    chosen: dict[str, Any] = {key: int(value or 1) for key, _, value in (word.partition("=") for word in words)}
    return MACHINES[name](replace(DEFAULTS.get(name, Options()), **chosen))
