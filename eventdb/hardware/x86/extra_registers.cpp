#include "eventdb/extra_registers.hpp"

#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/support/memo.hpp"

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

std::vector<OffcoreBit> read_bits(const CpuId& cpu, std::string_view pmu) {
    std::vector<OffcoreBit> bits;
    std::uint64_t taken = 0;
    for (const DataRow& row : hardware::facts_for("offcore_bits.txt", cpu, pmu)) {
        for (std::uint64_t own = row.bits("bits") & ~taken; own != 0; own &= own - 1) {
            bits.push_back(
                {static_cast<unsigned>(std::countr_zero(own)),
                 row.choice<OffcoreGroup>("group", {"request", "any", "supplier", "snoop"}),
                 row.choice<DramRole>("DRAM", {"", "local", "remote"}), row.text("name"),
                 row.text("meaning"), row.text("source")});
        }
        taken |= row.bits("bits");
    }
    std::ranges::sort(bits, {}, &OffcoreBit::bit);
    return bits;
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

const std::vector<OffcoreBit>& offcore_bits(const CpuId& cpu, std::string_view pmu) {
    static Memo<Core, std::vector<OffcoreBit>> memo;
    return memo.get({cpu, std::string(pmu)}, [&] { return read_bits(cpu, pmu); });
}

std::uint64_t offcore_request_mask(const CpuId& cpu, std::string_view pmu) {
    const auto& bits = offcore_bits(cpu, pmu);
    const auto response = std::ranges::find_if(
        bits, [](const OffcoreBit& bit) { return bit.group != OffcoreGroup::request; });
    return response == bits.end() ? 0xffff : (std::uint64_t{1} << response->bit) - 1;
}

} // namespace evcheck
