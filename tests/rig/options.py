"""What can be chosen about a machine, as in `sapphirerapids,cores=2,snc=2,dead_channel`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    sockets: int = 2
    cores: int = 1  # in a socket
    threads: int = 1  # in a core
    snc: int = 1  # nodes in a socket
    node_mib: int = 512  # Past 2.75 GiB in all, QEMU splits the memory and addresses map to the wrong node.

    # Faults, which a run must find.
    moved_offcore_bit: bool = False  # local DRAM responds on a neighbouring supplier bit
    dead_channel: bool = False  # the first memory controller counts nothing

    # Healthy machines that could be mistaken for faulty ones.
    l3_prefetch: bool = False  # Ice Lake-SP and later: nine in ten lines are prefetched into the L3
    hbm_cache: bool = False  # Xeon Max: HBM answers the reads, and the controllers see next to none
    no_snoop: bool = False  # Skylake-SP: reads of local DRAM report that no snoop was needed

    # Machines that can do less.
    hypervisor: bool = False  # Linux then loads no uncore driver
    old_microcode: bool = False  # Linux then turns Sandy Bridge's PEBS off
    no_ibs: bool = False
