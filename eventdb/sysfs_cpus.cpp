#include "eventdb/sysfs_cpus.hpp"

#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"

namespace evcheck {

std::optional<std::vector<unsigned>> read_kernel_list(const std::string& path) {
    const std::optional<std::string> text = read_kernel_value(path);
    if (!text) {
        return std::nullopt;
    }
    auto list = text->empty() ? std::vector<unsigned>{} : parse_number_list(*text);
    if (!list) {
        throw FileError({path, 1}, "not a list of numbers such as 0-3,8");
    }
    return list;
}

std::vector<SysfsCpu> read_online_cpus(const std::string& sysfs) {
    std::vector<SysfsCpu> cpus;
    const auto online = read_kernel_list(sysfs + "/devices/system/cpu/online");
    for (const unsigned id : online.value_or(std::vector<unsigned>{})) {
        const std::string folder = sysfs + "/devices/system/cpu/cpu" + std::to_string(id);
        const auto number = [&](const char* name) -> std::optional<unsigned> {
            return parse_number(read_kernel_value(folder + "/topology/" + name).value_or(""));
        };
        cpus.push_back({id, folder, number("physical_package_id"), number("die_id").value_or(0),
                        number("core_id").value_or(0)});
    }
    return cpus;
}

} // namespace evcheck
