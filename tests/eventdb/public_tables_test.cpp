// The real tables, against judges outside evcheck: libpfm4's API, jq, and perf.
#include "eventdb/cpu_models.hpp"
#include "eventdb/decode.hpp"
#include "eventdb/spelling.hpp"
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <nlohmann/json.hpp>
#include <perfmon/pfmlib.h>

#include <algorithm>
#include <map>
#include <random>

using namespace evcheck;
using namespace evcheck::test;

namespace {

std::vector<std::uint64_t> library_codes(const std::string& request) {
    std::vector<std::uint64_t> codes(8);
    pfm_pmu_encode_arg_t argument{.codes = codes.data(), .count = 8};
    const int status =
        pfm_get_os_event_encoding(request.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &argument);
    codes.resize(status == PFM_SUCCESS ? argument.count : 0);
    return codes;
}

/// One for each umask, and one for each event without.
std::size_t library_entries(const std::string& name) {
    std::size_t entries = 0;
    for (int id = 0; id < PFM_PMU_MAX; ++id) {
        pfm_pmu_info_t pmu{};
        if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &pmu) != PFM_SUCCESS || pmu.name != name) {
            continue;
        }
        for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index)) {
            pfm_event_info_t event{};
            pfm_get_event_info(index, PFM_OS_NONE, &event);
            std::size_t umasks = 0;
            for (int i = 0; i < event.nattrs; ++i) {
                pfm_event_attr_info_t attribute{};
                pfm_get_event_attr_info(index, i, PFM_OS_NONE, &attribute);
                umasks += attribute.type == PFM_ATTR_UMASK ? 1 : 0;
            }
            entries += std::max<std::size_t>(umasks, 1);
        }
    }
    return entries;
}

Database intel_tables() {
    return load_database({.paths = {shared_path("tables/intel-perfmon")},
                          .sources = {Source::intel},
                          .all_cpus = true});
}

/// The first perf_event_attr that perf prints; it leaves out what is zero.
std::optional<RawConfig> perf_reads(const std::string& spec, const std::string& sysfs,
                                    const CpuId& cpu) {
    const ProcessResult result =
        run_process({"perf", "stat", "-vv", "-a", "-e", spec, "true"},
                    {.environment = {"SYSFS_PATH=" + sysfs, "PERF_CPUID=" + to_string(cpu)}});
    const std::size_t start = result.err.find("perf_event_attr:");
    if (start == std::string::npos) {
        return std::nullopt;
    }
    const std::string block = result.err.substr(start, result.err.find("-----", start) - start);
    RawConfig raw;
    for (const std::string_view line : words(block, "\n")) {
        if (contains(line, " config ") || contains(line, "config1")) {
            (contains(line, "config1") ? raw.config1 : raw.config) =
                parse_number(words(line).back()).value();
        }
    }
    return raw;
}

} // namespace

TEST_CASE("every libpfm4 entry is loaded, and equals the library's own encoding") {
    const Database database = load_database({.all_cpus = true});
    std::vector<std::string> wrong;
    std::size_t refused = 0;
    for (const auto& table : database.tables()) {
        CAPTURE(table->name);
        CHECK(table->events.size() + table->problems.size() == library_entries(table->name));
        refused += table->problems.size();
        for (const Event& event : table->events) {
            const std::vector<std::uint64_t> codes = library_codes(event.libpfm->request);
            const RawConfig expected{codes.at(0) & ~std::uint64_t{0x530000},
                                     codes.size() > 1 ? codes[1] : 0};
            if (codes != event.libpfm->codes ||
                (event.is_core() && event.encodable && event.raw != expected)) {
                wrong.push_back(event.libpfm->request);
            }
        }
    }
    CAPTURE(wrong);
    CHECK(wrong.empty());
    CHECK(database.tables().size() > 100);
    // Entries that need a second umask or a filter value are in the hundreds.
    CHECK(refused < 10);
}

TEST_CASE("every row of Intel's files is accounted for") {
    if (!has_shared() || !has_program("jq")) {
        return;
    }
    const Database database = intel_tables();
    std::map<std::string, std::size_t> rows;
    for (const auto& table : database.tables()) {
        CAPTURE(table->path);
        const std::size_t listed =
            parse_number(run_process({"jq", ".Events | length", table->path}).out).value();
        rows[table->path] = listed;
        const bool weighs_flops = contains(table->name, "fp_arith");
        CHECK(table->problems.size() == (weighs_flops && listed > 0 ? 1 : 0));
        CHECK(table->events.size() + table->offcore_terms.size() == (weighs_flops ? 0 : listed));
    }
    const std::string files =
        run_process({"find", shared_path("tables/intel-perfmon"), "-path", "*/events/*.json"}).out;
    CHECK(rows.size() == words(files, "\n").size());
}

TEST_CASE("every Intel event decodes back to a set of names that holds its own") {
    if (!has_shared()) {
        return;
    }
    const Database database = intel_tables();
    std::vector<std::string> lost;
    std::size_t tried = 0;
    for (const auto& table : database.tables()) {
        const CpuId& cpu = table->cpus.front();
        for (const Event& event : table->events) {
            const std::string spelling = perf_spelling({event, {cpu}}, database);
            const Selection read = resolve(database, cpu, parse_event_spec(spelling)).at(0);
            ++tried;
            if (std::ranges::count(find_by_config(database, cpu, read.pmu, read.raw), &event) ==
                0) {
                lost.push_back(event.name);
            }
        }
    }
    CAPTURE(lost);
    CHECK(lost.empty());
    CHECK(tried > 45000);
}

TEST_CASE("real perf reads our spelling as our config and config1") {
    if (!has_shared() || !has_program("perf")) {
        return;
    }
    std::mt19937 random(3);
    for (const std::string machine :
         {"alderlake-hybrid", "broadwell-ex-4s", "core2-e5450", "sapphirerapids-2s",
          "skylake-sp-2s", "westmere-ep-2s", "westmere-ex-4s", "zen4-2s"}) {
        const TempDir folder;
        const std::string sysfs = expand_machine(machine, folder);
        const Json description =
            Json::parse(read_file(shared_path("machines/" + machine + ".json")));
        const CpuId cpu = select_cpus(description["cpuid"].get<std::string>()).front();
        const Database database = load_database(
            {.paths = {shared_path("tables/intel-perfmon"), shared_path("tables/perf-pmu-events")},
             .cpus = {cpu},
             .sysfs = sysfs});
        // Drawn by kind, so that the few entries with a second word or another PMU get their turn.
        std::map<std::pair<std::string, bool>, std::vector<const Event*>> kinds;
        for (const Table* table : database.tables_for(cpu)) {
            for (const Event& event : table->events) {
                if (std::ranges::count(database.machine_pmus(cpu), event.pmu, &Pmu::kind) > 0) {
                    kinds[{event.pmu, event.raw.config1 != 0}].push_back(&event);
                }
            }
        }
        REQUIRE(!kinds.empty());
        for (const auto& [kind, events] : kinds) {
            for (int draw = 0; draw < 6; ++draw) {
                const Event& event = *events[random() % events.size()];
                const std::string spelling = perf_spelling({event, {cpu}}, database);
                CAPTURE(machine, event.name, spelling);
                CHECK(perf_reads(spelling, sysfs, cpu) ==
                      RawConfig{event.raw.config, event.raw.config1});
            }
        }
    }
}
