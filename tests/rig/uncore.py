"""The boxes of each uncore, at the addresses where Linux 6.12's arch/x86/events looks for them."""

from collections.abc import Iterable
from dataclasses import dataclass

from description import (ALL, EVENT_BITS, MMIO_BASE, MMIO_BYTES_PER_SOCKET, MMIO_SPACE, PCI_SPACE, AddressRange,
                         Condition, Description, SocketValue, UncoreCounter, bit_is_set)
from options import Options

ENABLE_BIT = 22
COUNTERS_IN_A_BOX = 4
PERFORMANCE_COUNTERS_CLASS = 0x110100
HOST_BRIDGE_CLASS = 0x060000
MISSES_OF_HBM_CACHE = 0.001


@dataclass(frozen=True)
class Function:
    """A PCI function. Without a slot it takes the first free one."""

    device: int
    slot: int | None = None
    number: int = 0


@dataclass(frozen=True)
class BoxLayout:
    """Offsets from a box's base."""

    control: int
    selects: int
    counters: int
    fixed_select: int
    fixed_counter: int
    freeze_bit: int
    selects_have_enable_bit: bool = True


PCI_BOX = BoxLayout(control=0xF4, selects=0xD8, counters=0xA0, fixed_select=0xF0, fixed_counter=0xD0, freeze_bit=8)
MMIO_BOX = BoxLayout(control=0, selects=0x40, counters=8, fixed_select=0x54, fixed_counter=0x38, freeze_bit=8)
DISCOVERED_BOX = BoxLayout(0, 0x40, 8, 0x54, 0x38, freeze_bit=0, selects_have_enable_bit=False)


def mmio_base_of(socket: int) -> int:
    return MMIO_BASE + socket * MMIO_BYTES_PER_SOCKET


class Uncore:
    def __init__(self, machine: Description, options: Options) -> None:
        self.machine = machine
        self.options = options
        self.functions: set[tuple[int, int]] = set()

    def add_msrs(self, *ranges: tuple[int, int]) -> None:
        self.machine.socket_msrs += [AddressRange(*pair) for pair in ranges]

    def add_function(self, function: Function, registers: dict[int, SocketValue] | None = None,
                     device_class: int = PERFORMANCE_COUNTERS_CLASS) -> int:
        """Returns the address of its configuration space."""
        slot = function.slot
        if slot is None:
            slot = min(set(range(32)) - {taken for taken, _ in self.functions})
        # Linux scans a slot only if it has a function 0.
        if function.number and (slot, 0) not in self.functions:
            self.add_function(Function(0xFFF0, slot))
        self.functions.add((slot, function.number))
        base = PCI_SPACE | (slot << 3 | function.number) << 12
        header: dict[int, SocketValue] = {0: function.device << 16 | 0x8086, 8: device_class << 8, 0xC: 0x800000}
        for offset, value in (header | (registers or {})).items():
            self.machine.set_socket_register(base | offset, value)
        return base

    def add_ubox(self, device: int, node_id: int, node_map: int) -> None:
        """It tells Linux which socket a bus belongs to."""
        self.add_function(Function(device), {node_id: lambda socket: socket,
                                             node_map: sum(node << 3 * node for node in range(8))})

    def add_controller_pointer(self, device: int) -> None:
        registers: dict[int, SocketValue] = {0xD8 + 4 * index: 0x100 * index for index in range(4)}
        self.add_function(Function(device), registers | {0xD0: lambda socket: mmio_base_of(socket) >> 23})

    def count_reads(self, address: int, conditions: list[Condition], channel: int, channels: int,
                    share: float = 1) -> None:
        """The channels of a node share its reads evenly."""
        per_node = channels // self.machine.nodes_per_socket
        if channel > 0 or not self.options.dead_channel:
            self.machine.uncore_counters.append(
                UncoreCounter(address, conditions, share / per_node, channel // per_node))

    def add_channels(self, bases: list[int], layout: BoxLayout, read_codes: list[int], share: float = 1) -> None:
        for channel, base in enumerate(bases):
            running = Condition(base + layout.control, 1 << layout.freeze_bit, 0)
            for counter in range(COUNTERS_IN_A_BOX):
                select = base + layout.selects + 4 * counter
                enabled = [bit_is_set(select, ENABLE_BIT)] if layout.selects_have_enable_bit else []
                for code in read_codes:
                    self.count_reads(base + layout.counters + 8 * counter,
                                     [Condition(select, EVENT_BITS, code), running, *enabled],
                                     channel, len(bases), share / len(read_codes))
            self.machine.uncore_counters.append(UncoreCounter(
                base + layout.fixed_counter, [bit_is_set(base + layout.fixed_select, ENABLE_BIT), running],
                counts_time=True))

    def nehalem_ep(self) -> None:
        """One box; the umask chooses among three channels."""
        self.add_msrs((0x391, 0x3C7))
        for counter in range(8):
            for channel in range(3):
                chosen = 1 << ENABLE_BIT | 0x100 << channel
                self.count_reads(0x3B0 + counter, [bit_is_set(0x391, counter),
                                                   Condition(0x3C0 + counter, chosen | 0xFF, chosen | 0x2C)], channel, 3)

    def nehalem_ex(self, selector_shift: int) -> None:
        """Two mboxes and two bboxes. Westmere-EX has its selectors one bit higher."""
        self.add_msrs((0xC00, 0xFDF), (0x394, 0x395))
        all_enabled = bit_is_set(0xC00, 28)
        for channel, box in enumerate((0, 0x40)):
            for counter in range(6):
                # The driver moves an event among four selectors of one register.
                for selector in range(4):
                    at = 11 + selector_shift + 3 * selector
                    self.count_reads(0xCB1 + box + 2 * counter, [
                        Condition(0xCB0 + box + 2 * counter, 0x3E81, (0xD + selector) << 9 | 1),
                        Condition(0xCAB + box, 7 << at | 7 << 5 + selector_shift, 5 << at),
                        bit_is_set(0xCA0 + box, counter), all_enabled], channel, 2)
            self.machine.uncore_counters.append(UncoreCounter(
                0xC33 + box, [all_enabled, bit_is_set(0xC20 + box, 1), Condition(0xC32 + box, 0x3F, 0x1D << 1 | 1)], 0.5))

    def on_pci(self, controllers: Iterable[Function], others: Iterable[Function]) -> None:
        """Sandy Bridge-EP to Cascade Lake."""
        self.add_msrs((0x700, 0x7FF), (0xA00, 0xFFF))
        self.add_channels([self.add_function(function) for function in controllers], PCI_BOX, [0x304])
        for function in others:
            self.add_function(function)

    def icelake(self) -> None:
        self.add_msrs((0x700, 0x7FF), (0xA00, 0xFFF))
        self.add_ubox(0x3450, 0xC0, 0xD4)
        self.add_function(Function(0x345B), {0x9C: 3})  # two CHAs
        self.add_controller_pointer(0x3451)
        self.add_channels([MMIO_SPACE | 0x100000 * controller + 0x22800 + 0x4000 * channel
                           for controller in range(4) for channel in range(2)], MMIO_BOX, [0xF04])

    def discovered(self, channels: int, read_codes: list[int]) -> None:
        """Sapphire Rapids and later: a PCI function points to a table of boxes (uncore_discovery.h)."""
        table, cha, imc, hbm = 0x700000, 0, 6, 14
        self.add_msrs((0x2000, 0x2FFF))
        self.add_ubox(0x3250, 0xC0, 0xD4)
        self.add_controller_pointer(0x3251)
        self.add_function(Function(0x09A7), {0x10: lambda socket: mmio_base_of(socket) + table, 0x100: 0x10023, 0x108: 1},
                          HOST_BRIDGE_CLASS)

        def in_mmio(offset: int) -> SocketValue:
            return lambda socket: mmio_base_of(socket) + offset

        # Each row has a shape, the address of the control register, and the box's kind and number.
        msr_shape = COUNTERS_IN_A_BOX | 2 << 8 | 48 << 16 | 8 << 24
        mmio_shape = COUNTERS_IN_A_BOX | 0x40 << 8 | 48 << 16 | 8 << 24 | 1 << 62
        rows: list[tuple[int, SocketValue, int]] = [(msr_shape, 0x2000 + 16 * box, cha | box << 16) for box in range(2)]
        offsets = [0x100000 * (channel // 4) + 0x22800 + 0x8000 * (channel % 4) for channel in range(channels)]
        rows += [(mmio_shape, in_mmio(offset), imc | box << 16) for box, offset in enumerate(offsets)]
        if self.options.hbm_cache:
            rows += [(mmio_shape, in_mmio(0x600000 + 0x8000 * box), hbm | box << 16) for box in range(2)]
        rows.insert(0, (1 | 4 << 8 | len(rows) << 16, 0x2FF0, 1))
        for number, (shape, control, kind) in enumerate(rows):
            for offset, value in {0: shape & ALL, 4: shape >> 32, 8: control, 16: kind}.items():
                self.machine.set_socket_register(MMIO_SPACE | table + 32 * number + offset, value)
        self.add_channels([MMIO_SPACE | offset for offset in offsets], DISCOVERED_BOX, read_codes,
                          MISSES_OF_HBM_CACHE if self.options.hbm_cache else 1)

    def zen(self) -> None:
        """Twelve memory controllers."""
        self.add_msrs((0xC0010230, 0xC001025F), (0xC0010800, 0xC00108FF))
        for counter in range(12 * COUNTERS_IN_A_BOX):
            select = 0xC0010800 + 2 * counter
            self.count_reads(select + 1, [Condition(select, 0x800003FF, 0x8000010A)], counter // COUNTERS_IN_A_BOX, 12)
