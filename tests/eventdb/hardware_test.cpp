// The files under eventdb/hardware/*/data: free of typing errors, and true to Linux's drivers.
#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/pmu_facts.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"
#include "eventdb/terms.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace evcheck::test {
namespace {

bool selects_some_cpu(std::string_view selector) {
    if (selector.starts_with("unknown-")) {
        selector.remove_prefix(selector.find('-') + 1);
    }
    bool found = false;
    error_of([&] {
        for (const CpuModel& model : cpu_models()) {
            for (const CoreType& core : model.cores) {
                found = found || applies_to(selector, model.ids.front(), core.pmu);
            }
        }
    });
    return found;
}

/// One line for each field and alias.
std::set<std::string> layout_lines(const Pmu& pmu) {
    std::set<std::string> lines;
    for (const FormatField& field : pmu.fields) {
        // QEMU has no TSX, so the captured drivers hide these.
        if (!field.name.starts_with("in_tx")) {
            lines.insert(
                fmt::format("{} {} {:#x}", field.name, static_cast<int>(field.word), field.mask));
        }
    }
    for (const PmuAlias& alias : pmu.aliases) {
        const RawConfig raw = config_of_terms(alias.terms, pmu);
        lines.insert(fmt::format("{} {:#x} {:#x} {:.6g} {}", alias.name, raw.config, raw.config1,
                                 alias.scale, alias.unit));
    }
    return lines;
}

} // namespace

TEST_CASE("a mistyped model selects no CPU", "[hardware]") {
    for (const char* selector : {"GNR", "skymont", "haswell..skylake", "zen4..", "unknown-amd"}) {
        CHECK(selects_some_cpu(selector));
    }
    for (const char* selector : {"GRN", "gnr", "skymount", "skylake..haswell", "haswell..skylak",
                                 "haswell..tremont", "unknown-intl"}) {
        CHECK_FALSE(selects_some_cpu(selector));
    }
}

TEST_CASE("the data files name only known CPUs and PMUs", "[hardware]") {
    std::set<std::string_view> pmus;
    for (const DataRow& row : hardware::all_facts("pmu_fields.txt")) {
        std::ranges::copy(row.list("pmus"), std::inserter(pmus, pmus.end()));
    }
    for (const hardware::Target* target : hardware::targets()) {
        for (const auto& file : std::filesystem::directory_iterator(
                 source_path(fmt::format("eventdb/hardware/{}/data", target->name)))) {
            const std::string text = read_file(file.path());
            CAPTURE(file.path().filename().string());
            for (const DataRow& row : parse_data_rows(text)) {
                CAPTURE(row.text(0));
                for (const auto selector : row.has("cpus") ? row.list("cpus") : DataRow::Cells{}) {
                    CAPTURE(selector);
                    CHECK(selects_some_cpu(selector));
                }
                for (const auto pmu : row.has("pmus") ? row.list("pmus") : DataRow::Cells{}) {
                    CAPTURE(pmu);
                    CHECK(pmus.contains(pmu));
                }
                for (const auto id : row.has("ids") ? row.list("ids") : DataRow::Cells{}) {
                    CAPTURE(id);
                    // libpfm4 has tables for Zen 6, of which evcheck knows nothing else.
                    CHECK((contains(row.text(0), "_zen6") ||
                           find_model(first_of_range(hardware::vendor_in(row.text("vendor")),
                                                     id)) != nullptr));
                }
                // A recipe's line "cpus = NAME ...".
                const auto sides = split(row.text(0), '=');
                for (const auto name : words(sides.front() == "cpus" ? sides.back() : "")) {
                    CHECK(find_model(select_cpus(name).front()) != nullptr);
                }
            }
        }
    }
}

TEST_CASE("the facts of every PMU of every model can be read", "[hardware]") {
    for (const CpuModel& model : cpu_models()) {
        CAPTURE(model.code);
        CHECK(parse_cpu_id(to_string(model.ids.front())) == model.ids.front());
        for (const Pmu& pmu : builtin_pmus(model.ids.front())) {
            const hardware::Unit unit{model.ids.front(), pmu.name};
            CAPTURE(pmu.name);
            CHECK_NOTHROW(layout_lines(pmu));
            CHECK_NOTHROW(allowed_counters(unit, 0));
            CHECK_NOTHROW(cache_events(unit));
            CHECK_NOTHROW(remark(unit, hardware::RemarkKind::errata, 0));
        }
    }
}

TEST_CASE("built-in formats and aliases are those that Linux 6.12 publishes", "[hardware]") {
    if (!has_shared()) {
        return;
    }
    std::size_t compared = 0;
    for (const auto& file : std::filesystem::directory_iterator(shared_path("machines/captured"))) {
        const std::string machine = file.path().stem();
        const CpuId cpu = select_cpus(machine).front();
        const TempDir sysfs;
        const std::string text = read_file(file.path());
        for (const std::string_view line : words(text, "\n")) {
            const std::size_t equals = line.find('=');
            if (line.starts_with("bus/")) {
                sysfs.write(std::string(line.substr(0, equals)),
                            std::string(line.substr(equals + 1)));
            }
        }
        for (const Pmu& real : read_sysfs_pmus(sysfs.path())) {
            if (is_core_pmu(real.name) || real.name.starts_with("uncore") ||
                real.name.starts_with("amd_")) {
                CAPTURE(machine, real.name);
                const Pmu& builtin = builtin_pmu(cpu, real.name);
                CHECK(builtin.fields_are_known);
                CHECK(layout_lines(builtin) == layout_lines(real));
                ++compared;
            }
        }
    }
    CHECK(compared > 200);
}

// Expected masks are from the constraint tables of arch/x86/events/intel/core.c and ds.c.
TEST_CASE("counters by code and precise level", "[hardware]") {
    const auto counters = [](const char* cpu, std::uint64_t config, unsigned precise) {
        return hardware::usable_counters({select_cpus(cpu).front(), "cpu"}, config, precise);
    };
    constexpr std::uint64_t fixed_0 = std::uint64_t{1} << 32;
    CHECK(counters("BDX", 0x0aa3, 0) == 0x4);
    CHECK(counters("BDX", 0x04a3, 0) == fixed_0 - 1);
    CHECK(counters("HSX", 0x01cd, 0) == 0x8);
    CHECK(counters("HSX", 0x01cd, 1) == 0xf);
    CHECK(counters("SPR", 0x01cd, 2) == 0xfe);
    CHECK(counters("SPR", 0x01cd, 3) == 0);
    CHECK(counters("SPR", 0x02c0, 3) == 0);
    CHECK(counters("SPR", 0x00c0, 3) == fixed_0);
    CHECK(counters("SPR", 0x81d0, 2) == 0xf);
    CHECK(counters("SPR", 0x81d0, 3) == 0x1);
    CHECK(counters("GLM", 0x10081d0, 1) == 0);
    CHECK(counters("GLP", 0x10081d0, 1) == fixed_0 - 1);
}

TEST_CASE("data is read by column name", "[hardware]") {
    const auto rows = parse_data_rows("# About\n# Name | bits\n# later | comment\na | 0-2,8\n");
    REQUIRE(rows.size() == 1);
    CHECK(rows[0].text("name") == "a");
    CHECK(rows[0].bits("bits") == 0x107);
    CHECK(mentions(error_of([&] { rows[0].text("later"); }), "no column 'later'"));
    CHECK(mentions(error_of([&] { rows[0].choice<Vendor>("name", {"b"}); }), "unknown word 'a'"));
}

} // namespace evcheck::test
