"""What the virtual cores' events count. A meaning is tied to a name here, and the name's code and counters
are read from the vendor's table. Any other code counts nothing."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from description import ALL, EVENT_BITS, CoreEvent, Description, Work

SHARED = Path(os.environ.get("EVCHECK_SHARED_DIR") or Path(__file__).resolve().parents[3] / "shared")
INTEL_TABLES = SHARED / "tables/intel-perfmon"
PERF_TABLES = SHARED / "tables/perf-pmu-events"
AMD_EVENT_BITS = EVENT_BITS | 0xF << 32

# How much an event gains for each kind of work.
Meaning = dict[Work, int]

CYCLES: Meaning = {Work.INSTRUCTIONS: 2}
# A store takes two, and a conditional branch fuses with the instruction before it.
MICRO_OPERATIONS: Meaning = {Work.INSTRUCTIONS: 1, Work.STORES: 1, Work.CONDITIONAL_BRANCHES: -1}
TAKEN: Meaning = {Work.BRANCHES: 1, Work.CONDITIONAL_BRANCHES: -1, Work.CONDITIONALS_TAKEN: 1}
LOAD = r"MEM_LOAD(_UOPS)?_RETIRED\."

MEANINGS: dict[str, Meaning] = {
    r"INST_RETIRED\.(ANY_P|PREC_DIST)|ex_ret_instr": {Work.INSTRUCTIONS: 1},
    r"CPU_CLK_UNHALTED\.(THREAD_P|CORE_P)|ls_not_halted_cyc": CYCLES,
    r"UOPS_RETIRED\.(ALL|ANY|SLOTS|RETIRE_SLOTS)|ex_ret_ops": MICRO_OPERATIONS,
    r"BR_INST_RETIRED\.ALL_BRANCHES(_PEBS)?|ex_ret_brn": {Work.BRANCHES: 1},
    r"BR_INST_RETIRED\.(CONDITIONAL|COND)|ex_ret_cond": {Work.CONDITIONAL_BRANCHES: 1},
    r"BR_INST_RETIRED\.COND_TAKEN": {Work.CONDITIONALS_TAKEN: 1},
    r"BR_INST_RETIRED\.(NOT_TAKEN|COND_NTAKEN)": {Work.CONDITIONAL_BRANCHES: 1, Work.CONDITIONALS_TAKEN: -1},
    r"BR_INST_RETIRED\.NEAR_TAKEN|ex_ret_brn_tkn": TAKEN,
    r"BR_MISP_RETIRED\.(ALL_BRANCHES(_PEBS)?|CONDITIONAL|COND)|ex_ret_brn_misp": {Work.MISPREDICTIONS: 1},
    r"MEM_(INST|UOPS)_RETIRED\.(ALL_)?LOADS|ls_dispatch\.ld_dispatch": {Work.LOADS: 1},
    r"MEM_(INST|UOPS)_RETIRED\.(ALL_)?STORES|ls_dispatch\.store_dispatch": {Work.STORES: 1},
    r"MEM_INST_RETIRED\.ANY|ls_dispatch\.all": {Work.LOADS: 1, Work.STORES: 1},
    r"(FP_ARITH_INST_RETIRED|SSEX_UOPS_RETIRED)\.SCALAR(_DOUBLE)?|FP_COMP_OPS_EXE\.SSE_SCALAR_DOUBLE":
        {Work.SCALAR_DOUBLES: 1},
    r"FP_ARITH_INST_RETIRED\.(128B_PACKED_DOUBLE|VECTOR)|(SSEX_UOPS_RETIRED\.|FP_COMP_OPS_EXE\.SSE_)PACKED_DOUBLE":
        {Work.PACKED_DOUBLES: 1},
    r"fp_ret_sse_avx_ops\.(all|add_sub_flops)": {Work.SCALAR_DOUBLES: 1, Work.PACKED_DOUBLES: 2},
    LOAD + r"L1D?_HIT": {Work.LOADS: 1, Work.L1_MISSES: -1},
    LOAD + r"L1D?_MISS|ls_dmnd_fills_from_sys\.all|ls_mab_alloc\.(load_store|all)_allocations":
        {Work.L1_MISSES: 1},
    LOAD + r"L2_HIT|ls_dmnd_fills_from_sys\.local_l2": {Work.L1_MISSES: 1, Work.L2_MISSES: -1},
    LOAD + r"L2_MISS|LONGEST_LAT_CACHE\.REFERENCE|l2_cache_req_stat\.ls_rd_blk_c": {Work.L2_MISSES: 1},
    LOAD + r"(L3|LLC|LLC_UNSHARED)_HIT|ls_dmnd_fills_from_sys\.local_ccx": {Work.L2_MISSES: 1, Work.L3_MISSES: -1},
    LOAD + r"(L3|LLC)_MISS|LONGEST_LAT_CACHE\.MISS|ls_dmnd_fills_from_sys\.dram_io_near": {Work.L3_MISSES: 1},
    r"(ls_any_fills_from_sys|l2_fill_rsp_src)\.dram_io_near": {Work.LINES_FROM_OWN_NODE: 1},
    r"(ls_any_fills_from_sys|l2_fill_rsp_src)\.dram_io_far":
        {Work.LINES_FROM_OWN_SOCKET: 1, Work.LINES_FROM_OTHER_SOCKET: 1},
}

# Intel's manual, volume 3, "Pre-defined Architectural Performance Events"; then the codes that Linux
# uses for precise instructions and precise cycles.
ARCHITECTURAL: dict[int, Meaning] = {
    0x003C: CYCLES, 0x00C0: {Work.INSTRUCTIONS: 1}, 0x00C4: {Work.BRANCHES: 1}, 0x00C5: {Work.MISPREDICTIONS: 1},
    0x4F2E: {Work.L2_MISSES: 1}, 0x412E: {Work.L3_MISSES: 1},
    0x01C0: {Work.INSTRUCTIONS: 1}, 0x108000C0: CYCLES, 0x108001C0: CYCLES, 0x108001C2: CYCLES,
}

# Intel publishes no table for Core 2. These are the codes of its manual, volume 3.
CORE_2: dict[int, Meaning] = {
    0x01C0: {Work.LOADS: 1}, 0x02C0: {Work.STORES: 1}, 0x08CA: {Work.SCALAR_DOUBLES: 1},
    0x04CA: {Work.PACKED_DOUBLES: 1}, 0x01CB: {Work.L1_MISSES: 1}, 0x04CB: {Work.L2_MISSES: 1},
}


@dataclass(frozen=True)
class Entry:
    name: str
    code: int
    counters: int


def entries_of(files: list[Path]) -> Iterator[Entry]:
    """The plain core events of Intel's or perf's JSON."""
    for file in files:
        document = json.loads(file.read_text())
        for event in document["Events"] if isinstance(document, dict) else document:
            counters = event.get("CounterHTOff", event.get("Counter", "0,1,2,3,4,5"))
            if "EventCode" in event and "," not in event["EventCode"] + event.get("UMask", "") \
                    and "Unit" not in event and "Fixed" not in counters:
                number = int(event["EventCode"], 16)
                code = number & 0xFF | int(event.get("UMask", "0"), 16) << 8 | number >> 8 << 32
                yield Entry(event["EventName"], code, sum(1 << int(counter) for counter in counters.split(",")))


def meaning_of(name: str) -> Meaning | None:
    return next((meaning for pattern, meaning in MEANINGS.items() if re.fullmatch(pattern, name)), None)


def add_events(machine: Description, by_code: dict[int, Meaning], files: list[Path], cpus: int = ALL) -> None:
    events = {code: (meaning, 0xFF) for code, meaning in by_code.items()}
    for entry in entries_of(files):
        if meaning := meaning_of(entry.name):
            events.setdefault(entry.code, (meaning, entry.counters))
    mask = AMD_EVENT_BITS if machine.amd else EVENT_BITS
    machine.core_events += [CoreEvent(cpus, code, mask, counters, work, weight)
                            for code, (meaning, counters) in events.items() for work, weight in meaning.items()]
