#include "microbench/memory_limit.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <vector>

namespace evcheck {
namespace {

using Bytes = std::optional<std::uint64_t>;

/// The number after `key` in a file such as meminfo, in bytes. Nothing for "max" or "unlimited".
Bytes read_field(const std::string& path, std::string_view key = "") {
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        const std::size_t at = line.find(key);
        if (at == std::string::npos || (at > 0 && line[at - 1] != ' ')) {
            continue;
        }
        const std::size_t start =
            std::min(line.find_first_not_of(" \t", at + key.size()), line.size());
        std::uint64_t value = 0;
        if (std::from_chars(line.data() + start, line.data() + line.size(), value).ec !=
            std::errc{}) {
            return std::nullopt;
        }
        return line.ends_with("kB") ? value * 1024 : value;
    }
    return std::nullopt;
}

std::uint64_t left_of(std::uint64_t limit, std::uint64_t used) {
    return limit - std::min(limit, used);
}

/// Documentation/admin-guide/cgroup-v2.rst and cgroup-v1/memory.rst.
struct ControlGroupFiles {
    std::string_view mount;
    std::vector<std::string_view> limits;
    std::string_view usage;
    std::string_view statistic_prefix;
};

void add_control_groups(const std::string& root, const ControlGroupFiles& files, std::string group,
                        std::vector<std::uint64_t>& bounds) {
    while (true) {
        const auto path = [&](std::string_view name) {
            return fmt::format("{}{}{}/{}", root, files.mount, group, name);
        };
        const auto statistic = [&](std::string_view name) {
            return read_field(path("memory.stat"),
                              fmt::format("{}{} ", files.statistic_prefix, name))
                .value_or(0);
        };
        for (const std::string_view name : files.limits) {
            if (const Bytes limit = read_field(path(name))) {
                const std::uint64_t cache = statistic("inactive_file") + statistic("active_file");
                const std::uint64_t used = read_field(path(files.usage)).value_or(0);
                bounds.push_back(left_of(*limit, left_of(used, cache)));
            }
        }
        const std::size_t slash = group.rfind('/');
        if (slash == std::string::npos) {
            return;
        }
        group.resize(slash);
    }
}

void add_control_groups(const std::string& root, std::vector<std::uint64_t>& bounds) {
    const ControlGroupFiles version1{
        "/sys/fs/cgroup/memory", {"memory.limit_in_bytes"}, "memory.usage_in_bytes", "total_"};
    const ControlGroupFiles version2{
        "/sys/fs/cgroup", {"memory.max", "memory.high"}, "memory.current", ""};
    std::ifstream memberships(root + "/proc/self/cgroup");
    for (std::string line; std::getline(memberships, line);) {
        const std::size_t path_start = line.find(":/");
        if (path_start == std::string::npos) {
            continue;
        }
        if (line.starts_with("0::")) {
            add_control_groups(root, version2, line.substr(path_start + 1), bounds);
        } else if (line.find("memory") < path_start) {
            add_control_groups(root, version1, line.substr(path_start + 1), bounds);
        }
    }
}

} // namespace

Bytes read_memory_limit(const std::string& root) {
    std::vector<std::uint64_t> bounds;
    if (const Bytes available = read_field(root + "/proc/meminfo", "MemAvailable:")) {
        bounds.push_back(*available);
    }
    add_control_groups(root, bounds);
    for (const auto& [limit_name, usage_name] :
         {std::pair{"Max address space", "VmSize:"}, std::pair{"Max data size", "VmData:"}}) {
        if (const Bytes limit = read_field(root + "/proc/self/limits", limit_name)) {
            const Bytes used = read_field(root + "/proc/self/status", usage_name);
            bounds.push_back(left_of(*limit, used.value_or(0)));
        }
    }
    return bounds.empty() ? Bytes() : std::ranges::min(bounds);
}

Bytes read_available_on_node(const std::string& root, unsigned node) {
    const std::string path = fmt::format("{}/sys/devices/system/node/node{}/meminfo", root, node);
    const Bytes free = read_field(path, "MemFree:");
    if (!free) {
        return std::nullopt;
    }
    const auto field = [&](std::string_view key) { return read_field(path, key).value_or(0); };
    return *free + left_of(field("Active(file):") + field("Inactive(file):"), field("Dirty:"));
}

} // namespace evcheck
