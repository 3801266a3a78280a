"""Where the virtual PMU hooks into QEMU 7.2: our lines, and the names in QEMU that they go next to."""

import shutil
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

HERE = Path(__file__).resolve().parent
GLUE = [*sorted((HERE / "qemu").iterdir()), HERE / "vpmu/interface.h"]


class Side(Enum):
    BEFORE = 0
    AFTER = 1


@dataclass(frozen=True)
class Hook:
    """`code` goes beside the line with the last anchor. Each anchor is sought from the one before."""

    file: str
    anchors: tuple[str, ...]
    side: Side
    code: str


APIC = "hw/intc/apic.c"
PCI = "hw/pci/pci_host.c"
PCIE = "hw/pci/pcie_host.c"
MSRS = "target/i386/tcg/sysemu/misc_helper.c"
TRANSLATOR = "target/i386/tcg/translate.c"
INCLUDE = '#include "target/i386/vpmu-glue.h"'
PCIE_PLACE = "mmcfg_addr >> 12 & 0xffff, mmcfg_addr & 0xfff"
# AMD's extended interrupt entries, which the IBS driver wants to find masked.
EXTENDED_LVT = "case 0x50 ... 0x53:"

HOOKS = [
    Hook("target/i386/meson.build", ("i386_softmmu_ss =",), Side.AFTER,
         "i386_softmmu_ss.add(files('vpmu-glue.c'))"),
    Hook("target/i386/cpu.h", ("#include",), Side.AFTER, INCLUDE),
    Hook("target/i386/cpu.h", ("end_reset_fields;",), Side.AFTER, "struct VpmuCpu vpmu;"),
    Hook("target/i386/helper.h", ("rdpmc",), Side.AFTER,
         "DEF_HELPER_1(vpmu_rdpmc, void, env)\n"
         "DEF_HELPER_FLAGS_2(vpmu_user_load, TCG_CALL_NO_RWG, void, env, tl)"),
    Hook("target/i386/tcg/misc_helper.c", ("helper_cpuid(", "= eax"), Side.BEFORE,
         "vpmu_cpuid(env, &eax, &ebx, &ecx, &edx);"),
    Hook(MSRS, ("helper_wrmsr(", "switch"), Side.BEFORE, "if (vpmu_write_msr(env, val)) return;"),
    Hook(MSRS, ("helper_rdmsr(", "switch"), Side.BEFORE, "if (vpmu_read_msr(env)) return;"),
    # Reads from memory are seen at TLB fills, so the TLB must be smaller than the arrays.
    Hook("include/exec/cpu-defs.h", ("struct CPUTLBEntry {",), Side.BEFORE,
         "#undef CPU_TLB_DYN_MAX_BITS\n#define CPU_TLB_DYN_MAX_BITS 9"),
    Hook("target/i386/tcg/sysemu/excp_helper.c", ("x86_cpu_tlb_fill(", "tlb_set_page"), Side.BEFORE,
         "vpmu_tlb_fill(env, out.paddr);"),
    # As on Intel's hardware, the interrupt masks its own entry.
    Hook(APIC, ("apic_external_nmi(",), Side.BEFORE,
         "void vpmu_deliver_overflow(DeviceState *device) {\n"
         "    APICCommonState *apic = APIC(device);\n"
         "    apic_local_deliver(apic, APIC_LVT_PERFORM);\n"
         "    if (IS_INTEL_CPU(&apic->cpu->env)) apic->lvt[APIC_LVT_PERFORM] |= APIC_LVT_MASKED;\n"
         "}"),
    Hook(APIC, ("apic_mem_read(", "0x3e"), Side.BEFORE, f"{EXTENDED_LVT} return APIC_LVT_MASKED;"),
    Hook(APIC, ("apic_mem_write(", "0x3e"), Side.BEFORE, f"{EXTENDED_LVT} return;"),
    Hook(PCI, ("osdep.h",), Side.AFTER, INCLUDE),
    Hook(PCI, ("void pci_data_write(", "!pci_dev"), Side.BEFORE,
         "if (!pci_dev) vpmu_write_pci(addr >> 8 & 0xffff, config_addr, val, len);"),
    Hook(PCI, ("uint32_t pci_data_read(", "!pci_dev"), Side.BEFORE,
         "if (!pci_dev) return vpmu_read_pci(addr >> 8 & 0xffff, config_addr, len);"),
    Hook(PCIE, ("osdep.h",), Side.AFTER, INCLUDE),
    Hook(PCIE, ("pcie_mmcfg_data_write(", "!pci_dev"), Side.BEFORE,
         f"if (!pci_dev) vpmu_write_pci({PCIE_PLACE}, val, len);"),
    Hook(PCIE, ("pcie_mmcfg_data_read(", "!pci_dev"), Side.BEFORE,
         f"if (!pci_dev) return vpmu_read_pci({PCIE_PLACE}, len);"),
    Hook(TRANSLATOR, ("void gen_op_ld_v(",), Side.BEFORE, '#include "target/i386/vpmu-translate.h"'),
    Hook(TRANSLATOR, ("void gen_op_ld_v(", "{"), Side.AFTER, "vpmu_emit_load(s, a0);"),
    Hook(TRANSLATOR, ("void gen_ldo_env_A0(", "qemu_ld"), Side.BEFORE, "vpmu_emit_load(s, s->A0);"),
    Hook(TRANSLATOR, ("void gen_jcc(", "gen_jcc1("), Side.AFTER,
         "vpmu_emit_branch_outcome(s, false);"),
    Hook(TRANSLATOR, ("void gen_jcc(", "gen_set_label("), Side.AFTER,
         "vpmu_emit_branch_outcome(s, true);"),
    Hook(TRANSLATOR, ("gen_helper_rdpmc(",), Side.BEFORE, "gen_helper_vpmu_rdpmc(cpu_env); break;"),
    Hook(TRANSLATOR, ("void i386_tr_tb_start(", "{"), Side.AFTER,
         "vpmu_begin_block(container_of(db, DisasContext, base));"),
    Hook(TRANSLATOR, ("void i386_tr_translate_insn(", "disas_insn("), Side.BEFORE,
         "TCGOp *vpmu_before = tcg_last_op();"),
    Hook(TRANSLATOR, ("void i386_tr_translate_insn(", "disas_insn("), Side.AFTER,
         "vpmu_tally_instruction(dc, cpu->env_ptr, vpmu_before);"),
    Hook(TRANSLATOR, ("void i386_tr_tb_stop(", "switch"), Side.BEFORE, "vpmu_end_block();"),
]


def insert_hooks(qemu: Path) -> None:
    """Changes the source tree `qemu` in place."""
    for file in GLUE:
        shutil.copy(file, qemu / "target/i386")
    for hook in HOOKS:
        lines = (qemu / hook.file).read_text().splitlines()
        at = 0
        for anchor in hook.anchors:
            found = [number for number in range(at, len(lines)) if anchor in lines[number]]
            if not found:
                raise SystemExit(f"{hook.file} has no '{anchor}'; the rig's hooks fit QEMU 7.2")
            at = found[0]
        lines.insert(at + hook.side.value, hook.code)
        (qemu / hook.file).write_text("\n".join(lines) + "\n")
