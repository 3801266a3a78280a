"""A machine for the virtual PMU. vpmu/description.hpp says what the fields mean."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import IntEnum

ALL = 0xFFFFFFFF
PCI_SPACE = 1 << 32
MMIO_SPACE = 2 << 32
MMIO_BASE = 0xD0000000
MMIO_BYTES_PER_SOCKET = 0x800000
KIB = 1 << 10
MIB = 1 << 20
# Event, umask, edge, invert and cmask.
EVENT_BITS = 0xFF84FFFF


class Work(IntEnum):
    INSTRUCTIONS = 0
    BRANCHES = 1
    CONDITIONAL_BRANCHES = 2
    LOADS = 3
    STORES = 4
    SCALAR_DOUBLES = 5
    PACKED_DOUBLES = 6
    CONDITIONALS_TAKEN = 7
    MISPREDICTIONS = 8
    L1_MISSES = 9
    L2_MISSES = 10
    L3_MISSES = 11
    LINES_FROM_OWN_NODE = 12
    LINES_FROM_OWN_SOCKET = 13
    LINES_FROM_OTHER_SOCKET = 14


@dataclass
class CpuidRule:
    cpus: int
    leaf: int
    subleaf: int
    keep: list[int]
    set: list[int]


@dataclass
class CoreEvent:
    cpus: int
    code: int
    mask: int
    counters: int
    work: Work
    weight: int


@dataclass
class OffcoreEvent:
    code: int
    msr: int


@dataclass
class Transaction:
    work: Work
    request: int
    supplier: int
    snoop: int
    share: float


@dataclass
class Condition:
    address: int
    mask: int
    value: int


def bit_is_set(address: int, bit: int) -> Condition:
    return Condition(address, 1 << bit, 1 << bit)


@dataclass
class UncoreCounter:
    address: int
    conditions: list[Condition]
    share: float = 0
    cluster: int = 0
    counts_time: bool = False


@dataclass
class InitialValue:
    owner: int
    address: int
    value: int


@dataclass
class AddressRange:
    first: int
    last: int


# The same in each socket, or a function of the socket's number.
SocketValue = int | Callable[[int], int]


@dataclass
class Description:
    sockets: int
    nodes_per_socket: int
    cpus_per_node: int
    node_bytes: int
    cache_bytes: tuple[int, int, int] = (32 * KIB, 512 * KIB, 16 * MIB)

    amd: bool = False
    general_counters: int = 0
    fixed_counters: int = 0
    counter_bits: int = 48
    pebs_format: int = 0
    any_response_bit: int = 0

    cpuid: list[CpuidRule] = field(default_factory=list)
    core_events: list[CoreEvent] = field(default_factory=list)
    offcore_events: list[OffcoreEvent] = field(default_factory=list)
    transactions: list[Transaction] = field(default_factory=list)
    uncore_counters: list[UncoreCounter] = field(default_factory=list)
    core_msrs: list[AddressRange] = field(default_factory=list)
    socket_msrs: list[AddressRange] = field(default_factory=list)
    core_values: list[InitialValue] = field(default_factory=list)
    socket_values: list[InitialValue] = field(default_factory=list)

    @property
    def nodes(self) -> int:
        return self.sockets * self.nodes_per_socket

    @property
    def cpus(self) -> int:
        return self.nodes * self.cpus_per_node

    def set_cpuid(self, leaf: int, eax: int | None = None, ebx: int | None = None, ecx: int | None = None,
                  edx: int | None = None, subleaf: int = -1, cpus: int = ALL) -> None:
        values = [eax, ebx, ecx, edx]
        self.cpuid.append(CpuidRule(cpus, leaf, subleaf, [ALL if value is None else 0 for value in values],
                                    [value or 0 for value in values]))

    def add_cpuid_bits(self, leaf: int, ecx: int = 0, edx: int = 0, subleaf: int = -1) -> None:
        self.cpuid.append(CpuidRule(ALL, leaf, subleaf, [ALL] * 4, [0, 0, ecx, edx]))

    def add_core_msr(self, address: int, value: int = 0) -> None:
        self.core_msrs.append(AddressRange(address, address))
        self.core_values += [InitialValue(cpu, address, value) for cpu in range(self.cpus)]

    def set_socket_register(self, address: int, value: SocketValue) -> None:
        self.socket_values += [InitialValue(socket, address, value(socket) if callable(value) else value)
                               for socket in range(self.sockets)]
