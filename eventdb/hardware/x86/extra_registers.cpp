#include "eventdb/extra_registers.hpp"

#include "eventdb/event.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/x86/offcore.hpp"
#include "eventdb/support/memo.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace evcheck {
namespace {

using Core = std::pair<CpuId, std::string>;

std::optional<std::vector<ExtraRegister>> read_registers(const CpuId& cpu, std::string_view pmu) {
    std::vector<ExtraRegister> registers;
    for (const DataRow& row : hardware::facts_for("extra_registers.txt", cpu, pmu)) {
        if (row.text("kind") == "none") {
            return registers;
        }
        if (std::ranges::count(registers, row.number("code"), &ExtraRegister::code) == 0) {
            registers.push_back(
                {row.choice<ExtraKind>("kind", {"offcore", "ldlat", "frontend", "snoop_rsp"}),
                 row.number("code"), row.number("MSR"), row.number("valid mask")});
        }
    }
    return registers.empty() ? std::nullopt : std::optional(registers);
}

hardware::OffcoreLayout read_offcore_layout(const CpuId& cpu, std::string_view pmu) {
    hardware::OffcoreLayout layout;
    // In the order of OffcoreGroup.
    const std::array groups{&layout.requests, &layout.any_response, &layout.suppliers,
                            &layout.snoops};
    std::uint64_t taken = 0;
    for (const DataRow& row : hardware::facts_for("offcore_bits.txt", cpu, pmu)) {
        if (row.text("group") == "needs-snoop") {
            layout.needs_snoop = true;
            continue;
        }
        const auto group =
            row.choice<OffcoreGroup>("group", {"request", "any", "supplier", "snoop"});
        std::uint64_t own = row.bits("bits") & ~taken;
        taken |= own;
        *groups.at(static_cast<std::size_t>(group)) |= own;
        for (; own != 0 && !row.text("name").empty(); own &= own - 1) {
            layout.named.push_back({static_cast<unsigned>(std::countr_zero(own)), group,
                                    row.choice<DramRole>("DRAM", {"", "local", "remote"}),
                                    row.text("name"), row.text("meaning"), row.text("source")});
        }
    }
    std::ranges::sort(layout.named, {}, &OffcoreBit::bit);
    return layout;
}

} // namespace

std::string_view field_name(ExtraKind kind) {
    constexpr std::array<std::string_view, 4> names{"offcore_rsp", "ldlat", "frontend",
                                                    "snoop_rsp"};
    return names.at(static_cast<std::size_t>(kind));
}

const std::optional<std::vector<ExtraRegister>>& extra_registers(const CpuId& cpu,
                                                                 std::string_view pmu) {
    static Memo<Core, std::optional<std::vector<ExtraRegister>>> memo;
    return memo.get({cpu, std::string(pmu)}, [&] { return read_registers(cpu, pmu); });
}

const ExtraRegister* find_extra_register(const CpuId& cpu, std::string_view pmu,
                                         std::uint64_t config) {
    const auto& registers = extra_registers(cpu, pmu);
    if (!registers) {
        return nullptr;
    }
    const auto found = std::ranges::find(*registers, config & 0xffff, &ExtraRegister::code);
    return found == registers->end() ? nullptr : &*found;
}

const hardware::OffcoreLayout& hardware::offcore_layout(const CpuId& cpu, std::string_view pmu) {
    static Memo<Core, OffcoreLayout> memo;
    return memo.get({cpu, std::string(pmu)}, [&] { return read_offcore_layout(cpu, pmu); });
}

const std::vector<OffcoreBit>& offcore_bits(const CpuId& cpu, std::string_view pmu) {
    return hardware::offcore_layout(cpu, pmu).named;
}

std::uint64_t offcore_request_mask(const CpuId& cpu, std::string_view pmu) {
    return hardware::offcore_layout(cpu, pmu).requests;
}

std::uint64_t hardware::OffcoreLayout::dram(DramRole role) const {
    std::uint64_t mask = 0;
    for (const OffcoreBit& bit : named) {
        mask |= bit.dram == role ? std::uint64_t{1} << bit.bit : 0;
    }
    return mask;
}

hardware::OffcoreGap hardware::OffcoreLayout::gap(std::uint64_t value) const {
    if ((value & requests) == 0) {
        return OffcoreGap::request;
    }
    if ((value & ~requests) == 0) {
        return OffcoreGap::response;
    }
    if (!needs_snoop || (value & any_response) != 0) {
        return OffcoreGap::none;
    }
    if ((value & suppliers) == 0) {
        return OffcoreGap::supplier;
    }
    return (value & snoops) == 0 ? OffcoreGap::snoop : OffcoreGap::none;
}

DramRole hardware::dram_in_name(std::string_view name) {
    const std::string key = name_key(name);
    const bool local = contains(key, "LOCAL_DRAM") || key.ends_with("MISS_LOCAL");
    if (local == (contains(key, "REMOTE_DRAM") || key.ends_with("MISS_REMOTE"))) {
        return DramRole::none;
    }
    return local ? DramRole::local : DramRole::remote;
}

} // namespace evcheck
