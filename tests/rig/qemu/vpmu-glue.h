/* The calls that hooks.py inserts into QEMU. */
#ifndef VPMU_GLUE_H
#define VPMU_GLUE_H

#include "interface.h"

#define VPMU_PREDICTOR_ENTRIES 4096

/* Part of each CPU's state, where translated code can reach it. */
struct VpmuCpu {
    uint64_t tallies[2][VPMU_TALLIES]; /* kernel mode, user mode */
    uint8_t was_taken[VPMU_PREDICTOR_ENTRIES];
    bool poll_is_due;
};

struct CPUArchState;
struct DeviceState;

void vpmu_cpuid(struct CPUArchState* env, uint32_t* eax, uint32_t* ebx, uint32_t* ecx,
                uint32_t* edx);
bool vpmu_read_msr(struct CPUArchState* env);
bool vpmu_write_msr(struct CPUArchState* env, uint64_t value);
void vpmu_tlb_fill(struct CPUArchState* env, uint64_t physical_address);
/* For functions that QEMU has no device for. */
uint32_t vpmu_read_pci(uint32_t bus_and_function, uint32_t offset, unsigned bytes);
void vpmu_write_pci(uint32_t bus_and_function, uint32_t offset, uint32_t value, unsigned bytes);
/* Defined inside the APIC. */
void vpmu_deliver_overflow(struct DeviceState* apic);

#endif
