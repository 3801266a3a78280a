/* What QEMU and the virtual PMU know of each other. QEMU loads the PMU as a shared library, so the
 * PMU can change without a new build of QEMU. Every call comes from QEMU's one emulation thread. */
#ifndef VPMU_INTERFACE_H
#define VPMU_INTERFACE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What the translated code counts by itself. */
enum VpmuTally {
    VPMU_INSTRUCTIONS,
    VPMU_BRANCHES,
    VPMU_CONDITIONAL_BRANCHES,
    VPMU_LOADS,
    VPMU_STORES,
    VPMU_SCALAR_DOUBLES,
    VPMU_PACKED_DOUBLES,
    /* The ones above are known for a whole block when it is translated. */
    VPMU_TALLIES_PER_BLOCK,
    VPMU_CONDITIONALS_TAKEN = VPMU_TALLIES_PER_BLOCK,
    VPMU_MISPREDICTIONS,
    VPMU_TALLIES
};

#define VPMU_MMIO_BASE 0xd0000000u
#define VPMU_MMIO_BYTES_PER_SOCKET 0x800000u
#define VPMU_MOST_SOCKETS 4

struct VpmuCpuState {
    uint64_t flags;
    uint64_t instruction_pointer;
    uint64_t time_stamp;
};

struct VpmuHost {
    uint64_t (*tally)(int cpu, bool user_mode, enum VpmuTally tally);
    struct VpmuCpuState (*state)(int cpu);
    /* By virtual address. False if it is not mapped. */
    bool (*copy)(int cpu, uint64_t address, void* data, uint64_t bytes, bool to_guest);
    void (*raise_overflow_interrupt)(int cpu);
    void (*raise_nmi)(int cpu);
    uint64_t (*nanoseconds)(void);
};

/* Those that return bool say whether the register is the PMU's. */
struct VpmuHooks {
    void (*cpuid)(int cpu, uint32_t leaf, uint32_t subleaf, uint32_t* registers);
    bool (*msr)(int cpu, uint32_t address, uint64_t* value, bool write);
    uint64_t (*rdpmc)(int cpu, uint32_t index);
    bool (*pci)(uint32_t bus_and_function, uint32_t offset, uint32_t* value, unsigned bytes,
                bool write);
    void (*mmio)(uint64_t offset, uint64_t* value, bool write);
    void (*user_load)(int cpu, uint64_t virtual_address);
    void (*tlb_fill)(int cpu, uint64_t physical_address, bool user_mode);
    void (*poll)(int cpu);
};

/* Reads the machine from the JSON file $VPMU_MACHINE. */
const struct VpmuHooks* vpmu_start(const struct VpmuHost* host);

#ifdef __cplusplus
}
#endif

#endif
