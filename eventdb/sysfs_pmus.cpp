// Reads PMU descriptions from a sysfs tree.
#include "eventdb/pmu.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>

namespace evcheck {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> names_in(const std::string& folder) {
    std::vector<std::string> names;
    std::error_code missing;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
        names.push_back(entry.path().filename());
    }
    std::ranges::sort(names);
    return names;
}

[[noreturn]] void refuse(const std::string& path, std::string_view value, const char* expected) {
    throw FileError({path, 1}, "'" + printable(value.substr(0, 60)) + "' is not " + expected);
}

void read_fields(Pmu& pmu, const std::string& folder) {
    for (const std::string& name : names_in(folder)) {
        const std::string path = folder + name;
        const std::string definition = read_kernel_value(path).value_or("");
        if (auto field = parse_format_field(name, definition)) {
            pmu.fields.push_back(std::move(*field));
        } else if (!definition.starts_with("config3:")) { // no x86 event table sets that word
            refuse(path, definition, "a format such as config:0-7");
        }
    }
}

/// By position. Of several names for the same bits, as on an mbox, one that an alias uses is first.
void sort_fields(Pmu& pmu) {
    std::ranges::stable_sort(pmu.fields, {}, [&pmu](const FormatField& field) {
        const bool unused = std::ranges::none_of(pmu.aliases, [&](const PmuAlias& alias) {
            return contains(alias.terms, field.name + "=");
        });
        return std::tuple(field.word, field.mask & -field.mask, unused);
    });
}

void read_aliases(Pmu& pmu, const std::string& folder) {
    for (const std::string& name : names_in(folder)) {
        if (contains(name, ".")) { // NAME.scale, NAME.unit, NAME.per-pkg, NAME.snapshot
            continue;
        }
        const std::string path = folder + name;
        PmuAlias alias{.name = name,
                       .terms = read_kernel_value(path).value_or(""),
                       .unit = read_kernel_value(path + ".unit").value_or("")};
        if (const auto scale = read_kernel_value(path + ".scale")) {
            const char* end = scale->data() + scale->size();
            if (std::from_chars(scale->data(), end, alias.scale).ptr != end) {
                refuse(path + ".scale", *scale, "a number");
            }
        }
        pmu.aliases.push_back(std::move(alias));
    }
}

Pmu read_pmu(const std::string& devices, const std::string& name) {
    const std::string folder = devices + name + '/';
    Pmu pmu{.name = name};
    if (const auto type = read_kernel_value(folder + "type")) {
        const auto number = parse_number(*type);
        if (!number || *number > UINT32_MAX) {
            refuse(folder + "type", *type, "a PMU type number");
        }
        pmu.type = static_cast<unsigned>(*number);
    }
    for (const char* file : {"cpumask", "cpus"}) {
        const std::string list = read_kernel_value(folder + file).value_or("");
        if (const auto cpus = parse_number_list(list)) {
            pmu.cpus = *cpus;
        } else if (!list.empty()) {
            refuse(folder + file, list, "a list of CPUs");
        }
    }
    read_fields(pmu, folder + "format/");
    read_aliases(pmu, folder + "events/");
    sort_fields(pmu);
    const std::string caps = folder + "caps/";
    for (const std::string& cap : names_in(caps)) {
        pmu.caps[cap] = read_kernel_value(caps + cap).value_or("");
    }
    return pmu;
}

} // namespace

std::vector<Pmu> read_sysfs_pmus(const std::string& root) {
    const std::string devices = root + "/bus/event_source/devices/";
    if (std::error_code ignored; !fs::is_directory(devices, ignored)) {
        throw FileError({root}, "not a sysfs tree: it has no bus/event_source/devices");
    }
    std::vector<Pmu> pmus;
    for (const std::string& name : names_in(devices)) {
        pmus.push_back(read_pmu(devices, name));
    }
    std::ranges::stable_sort(pmus, {},
                             [](const Pmu& pmu) { return std::pair(pmu.kind(), pmu.name.size()); });
    return pmus;
}

} // namespace evcheck
