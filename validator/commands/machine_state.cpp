#include "validator/commands/machine_state.hpp"

#include "eventdb/support/text_file.hpp"
#include "eventdb/sysfs_cpus.hpp"

namespace evcheck::commands {

MachineState read_machine_state(const std::string& sysfs) {
    MachineState state;
    const auto smt = read_kernel_value(sysfs + "/devices/system/cpu/smt/active");
    if (smt == "0" || smt == "1") {
        state.smt = smt == "1";
    }
    for (const SysfsCpu& cpu : read_online_cpus(sysfs)) {
        if (!cpu.socket) {
            state.online_cpus.clear(); // a partial list would make CPUs look offline
            break;
        }
        state.online_cpus[cpu.id] = {*cpu.socket, cpu.die};
    }
    return state;
}

} // namespace evcheck::commands
