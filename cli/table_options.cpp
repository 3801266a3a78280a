#include "cli/table_options.hpp"

#include "cli/console.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/cpu_names.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/hardware/x86/offcore.hpp"
#include "eventdb/libpfm/model_map.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/table_store.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace evcheck::cli {
namespace {

/// The table that LIBPFM_FORCE_PMU names. What follows a comma is for libpfm4's perf PMU.
std::string forced_table() {
    const char* value = std::getenv("LIBPFM_FORCE_PMU");
    return value == nullptr ? "" : to_lower(split(value, ',')[0]);
}

std::vector<CpuId> cpus_of_sysfs(const std::string& root) {
    std::vector<CpuId> cpus;
    for (const CpuId& cpu : hardware::cpus_in_sysfs(root)) {
        std::ranges::copy(select_cpus(to_string(cpu)), std::back_inserter(cpus));
    }
    return cpus;
}

/// The same cores with local DRAM on the same offcore bits, as the two models of bdw_ep have.
bool count_alike(const CpuId& a, const CpuId& b) {
    const auto local_dram = [](const CpuId& cpu) {
        return hardware::offcore_layout(cpu, "cpu").dram(DramRole::local);
    };
    return find_core_design(a) == find_core_design(b) && local_dram(a) == local_dram(b);
}

std::vector<Source> parse_sources(const std::vector<std::string>& lists) {
    std::vector<Source> sources;
    for (const std::string& list : lists) {
        for (const std::string_view name : split(list, ',')) {
            const auto source = parse_source(name);
            if (!source) {
                throw UsageError(
                    fmt::format("unknown source '{}'; the choices are libpfm, intel, arm, "
                                "perf, likwid, papi, xml and sysfs",
                                name));
            }
            sources.push_back(*source);
        }
    }
    return sources;
}

} // namespace

void TableOptions::declare(Options& options) {
    options.value("--cpu", "CPU", cpu,
                  "GenuineIntel-6-4F, 06_4F, BDX, bdw_ep, broadwell-ep, 'Xeon E5-2680 v4', "
                  "graviton3, a MIDR or a PVR; see 'evcheck cpus'");
    options.value("--tables", "PATH", tables,
                  "A file or folder of event tables, instead of the fetched ones; repeatable");
    options.value("--source", "LIST", sources,
                  "Use only these: libpfm, intel, arm, perf, likwid, papi, xml, sysfs");
    options.value("--sysfs", "DIR", sysfs, "Another machine's /sys");
    options.value("--libpfm-table", "CPU=TABLE", libpfm_tables,
                  "Give a model another libpfm4 table; repeatable");
    options.flag("--json", json, "Print one JSON document");
}

std::vector<CpuId> TableOptions::cpus() const {
    if (cpu) {
        return select_cpus(*cpu);
    }
    if (std::vector<CpuId> forced = libpfm::cpus_of_table(forced_table()); !forced.empty()) {
        return forced;
    }
    const CpuId host = canonical(host_cpu());
    const std::vector<CpuId> described = sysfs ? cpus_of_sysfs(*sysfs) : std::vector<CpuId>{};
    const bool is_like_host = std::ranges::any_of(described, [&](const CpuId& other) {
        return other.vendor == host.vendor && other.family == host.family &&
               other.model == host.model;
    });
    return described.empty() || is_like_host ? std::vector{host} : described;
}

CpuId TableOptions::one_cpu() const {
    const std::vector<CpuId> all = cpus();
    if (!std::ranges::all_of(all, [&](const CpuId& id) { return count_alike(id, all[0]); })) {
        const std::string given = cpu.value_or(sysfs.value_or(forced_table()));
        throw UsageError(fmt::format("'{}' covers models that differ; give --cpu one of: {}", given,
                                     describe(all)));
    }
    return all.front();
}

LoadRequest TableOptions::request() const {
    LoadRequest request{.paths = tables.empty() ? default_table_paths() : tables,
                        .sources = parse_sources(sources),
                        .cpus = cpus(),
                        .cpus_were_given = cpu.has_value(),
                        .sysfs = sysfs};
    const std::vector<CpuId> in_sysfs =
        sysfs ? hardware::cpus_in_sysfs(*sysfs) : std::vector<CpuId>{};
    request.exact_cpu = cpu ? parse_cpu_id(*cpu) : in_sysfs.empty() ? host_cpu() : in_sysfs.front();
    if (const std::string hint = hardware::number_base_hint(cpu.value_or("")); !hint.empty()) {
        print_message("note: " + hint);
    }
    if (sysfs && !cpu && cpus_of_sysfs(*sysfs).empty()) {
        print_message(fmt::format(
            "note: {} does not say which CPU it is from; assuming {}; --cpu changes that", *sysfs,
            describe(request.cpus)));
    }
    const std::string forced = cpu ? "" : forced_table();
    if (!cpu && forced.empty() && request.cpus == std::vector{canonical(host_cpu())}) {
        request.host = request.cpus.front();
        if (!sysfs && ::access("/sys/bus/event_source/devices", R_OK) == 0) {
            request.sysfs = "/sys";
        }
    }
    for (const CpuId& id : forced.empty() ? std::vector<CpuId>{} : request.cpus) {
        request.libpfm_overrides.push_back({id, forced});
    }
    for (const std::string& choice : libpfm_tables) {
        const auto sides = split(choice, '=');
        if (sides.size() > 2 || sides.back().empty()) {
            throw UsageError(fmt::format("--libpfm-table takes CPU=TABLE, not '{}'", choice));
        }
        for (const CpuId& id : sides.size() == 2 ? select_cpus(sides[0]) : request.cpus) {
            request.libpfm_overrides.push_back({id, std::string(sides.back())});
        }
    }
    return request;
}

Database load_tables(const LoadRequest& request) {
    Database database = load_database(request);
    for (const std::string& note : database.notes()) {
        print_message("note: " + note);
    }
    return database;
}

std::string fetch_hint(const TableOptions& options, const Database& database) {
    const bool has_only_libpfm = std::ranges::all_of(database.tables(), [](const auto& table) {
        return table->source == Source::libpfm || table->source == Source::sysfs;
    });
    if (!has_only_libpfm || !options.tables.empty() || !options.sources.empty() ||
        !default_table_paths().empty()) {
        return "";
    }
    return database.tables().empty() && hardware::has_numbered_events(options.cpus().front())
               ? "No tables are loaded for this CPU; 'evcheck fetch' brings Arm's, perf's and "
                 "LIKWID's.\n"
               : "Only libpfm4's tables are loaded; 'evcheck fetch' adds Intel's, perf's and "
                 "LIKWID's.\n";
}

} // namespace evcheck::cli
