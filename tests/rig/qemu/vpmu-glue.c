/* Built into QEMU: loads the library $VPMU_LIBRARY, and passes calls both ways. */
#include "qemu/osdep.h"

#include "cpu.h"
#include "exec/address-spaces.h"
#include "exec/helper-proto.h"
#include "qemu/main-loop.h"
#include "qemu/timer.h"

#include <dlfcn.h>

#define POLL_MILLISECONDS 2

static const struct VpmuHooks* hooks;
static QEMUTimer* poll_timer;
static MemoryRegion mmio;

static CPUX86State* env_of(int cpu) {
    return qemu_get_cpu(cpu)->env_ptr;
}

static int index_of(CPUX86State* env) {
    return env_cpu(env)->cpu_index;
}

static uint64_t tally(int cpu, bool user_mode, enum VpmuTally which) {
    return env_of(cpu)->vpmu.tallies[user_mode][which];
}

static struct VpmuCpuState state(int cpu) {
    CPUX86State* env = env_of(cpu);
    return (struct VpmuCpuState){env->eflags, env->eip, cpu_get_tsc(env)};
}

static bool copy(int cpu, uint64_t address, void* data, uint64_t bytes, bool to_guest) {
    return cpu_memory_rw_debug(qemu_get_cpu(cpu), address, data, bytes, to_guest) == 0;
}

static void raise_overflow_interrupt(int cpu) {
    const bool was_locked = qemu_mutex_iothread_locked();
    if (!was_locked) {
        qemu_mutex_lock_iothread();
    }
    vpmu_deliver_overflow(env_archcpu(env_of(cpu))->apic_state);
    if (!was_locked) {
        qemu_mutex_unlock_iothread();
    }
}

static void raise_nmi(int cpu) {
    cpu_interrupt(qemu_get_cpu(cpu), CPU_INTERRUPT_NMI);
}

static uint64_t nanoseconds(void) {
    return qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
}

static uint64_t read_mmio(void* unused, hwaddr offset, unsigned bytes) {
    uint64_t value = 0;
    hooks->mmio(offset, &value, false);
    return value;
}

static void write_mmio(void* unused, hwaddr offset, uint64_t value, unsigned bytes) {
    hooks->mmio(offset, &value, true);
}

static void poll_cpu(CPUState* cpu, run_on_cpu_data unused) {
    qatomic_set(&env_of(cpu->cpu_index)->vpmu.poll_is_due, false);
    hooks->poll(cpu->cpu_index);
}

/* Runs on QEMU's main thread, and so only asks the emulation thread to look. */
static void ask_for_polls(void* unused) {
    CPUState* cpu;
    CPU_FOREACH(cpu) {
        if (!cpu->halted && !qatomic_xchg(&env_of(cpu->cpu_index)->vpmu.poll_is_due, true)) {
            async_run_on_cpu(cpu, poll_cpu, RUN_ON_CPU_NULL);
        }
    }
    timer_mod(poll_timer, qemu_clock_get_ms(QEMU_CLOCK_VIRTUAL) + POLL_MILLISECONDS);
}

static void start(void) {
    static const struct VpmuHost host = {tally,     state,      copy, raise_overflow_interrupt,
                                         raise_nmi, nanoseconds};
    static const MemoryRegionOps mmio_operations = {.read = read_mmio,
                                                    .write = write_mmio,
                                                    .valid.max_access_size = 8,
                                                    .impl.max_access_size = 4,
                                                    .endianness = DEVICE_LITTLE_ENDIAN};
    void* library = dlopen(getenv("VPMU_LIBRARY"), RTLD_NOW);
    typeof(vpmu_start)* entry = library ? dlsym(library, "vpmu_start") : NULL;
    if (!entry) {
        fprintf(stderr, "cannot load $VPMU_LIBRARY: %s\n", dlerror());
        abort();
    }
    hooks = entry(&host);

    qemu_mutex_lock_iothread();
    memory_region_init_io(&mmio, NULL, &mmio_operations, NULL, "vpmu",
                          VPMU_MOST_SOCKETS * VPMU_MMIO_BYTES_PER_SOCKET);
    memory_region_add_subregion_overlap(get_system_memory(), VPMU_MMIO_BASE, &mmio, 1);
    poll_timer = timer_new_ms(QEMU_CLOCK_VIRTUAL, ask_for_polls, NULL);
    ask_for_polls(NULL);
    qemu_mutex_unlock_iothread();
}

void vpmu_cpuid(CPUX86State* env, uint32_t* eax, uint32_t* ebx, uint32_t* ecx, uint32_t* edx) {
    uint32_t registers[] = {*eax, *ebx, *ecx, *edx};
    if (!hooks) { /* the firmware's first CPUID, long before Linux starts */
        start();
    }
    hooks->cpuid(index_of(env), env->regs[R_EAX], env->regs[R_ECX], registers);
    *eax = registers[0];
    *ebx = registers[1];
    *ecx = registers[2];
    *edx = registers[3];
}

static void return_in_edx_eax(CPUX86State* env, uint64_t value) {
    env->regs[R_EAX] = (uint32_t)value;
    env->regs[R_EDX] = value >> 32;
}

bool vpmu_read_msr(CPUX86State* env) {
    uint64_t value = 0;
    if (!hooks || !hooks->msr(index_of(env), env->regs[R_ECX], &value, false)) {
        return false;
    }
    return_in_edx_eax(env, value);
    return true;
}

bool vpmu_write_msr(CPUX86State* env, uint64_t value) {
    return hooks && hooks->msr(index_of(env), env->regs[R_ECX], &value, true);
}

void helper_vpmu_rdpmc(CPUX86State* env) {
    return_in_edx_eax(env, hooks->rdpmc(index_of(env), env->regs[R_ECX]));
}

void helper_vpmu_user_load(CPUX86State* env, target_ulong address) {
    hooks->user_load(index_of(env), address);
}

void vpmu_tlb_fill(CPUX86State* env, uint64_t physical_address) {
    if (hooks) {
        hooks->tlb_fill(index_of(env), physical_address, (env->hflags & HF_CPL_MASK) == 3);
    }
}

uint32_t vpmu_read_pci(uint32_t bus_and_function, uint32_t offset, unsigned bytes) {
    uint32_t value = 0;
    return hooks && hooks->pci(bus_and_function, offset, &value, bytes, false) ? value : UINT32_MAX;
}

void vpmu_write_pci(uint32_t bus_and_function, uint32_t offset, uint32_t value, unsigned bytes) {
    if (hooks) {
        hooks->pci(bus_and_function, offset, &value, bytes, true);
    }
}
