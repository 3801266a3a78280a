#include "validator/commands/machine_state.hpp"

#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"

#include <fmt/core.h>

namespace evcheck::commands {
namespace {

std::optional<unsigned> read_number(const std::string& path) {
    const auto number = parse_number(read_kernel_value(path).value_or(""));
    return number ? std::optional(static_cast<unsigned>(*number)) : std::nullopt;
}

} // namespace

MachineState read_machine_state(const std::string& sysfs) {
    const std::string folder = sysfs + "/devices/system/cpu";
    MachineState state;
    if (const auto active = read_number(folder + "/smt/active")) {
        state.smt = *active != 0;
    }
    const auto online = parse_number_list(read_kernel_value(folder + "/online").value_or(""));
    for (const unsigned cpu : online.value_or(std::vector<unsigned>{})) {
        const std::string topology = fmt::format("{}/cpu{}/topology/", folder, cpu);
        const auto socket = read_number(topology + "physical_package_id");
        if (!socket) {
            state.online_cpus.clear(); // a partial list would make CPUs look offline
            break;
        }
        state.online_cpus[cpu] = {*socket, read_number(topology + "die_id").value_or(0)};
    }
    return state;
}

} // namespace evcheck::commands
