#include "eventdb/extra_registers.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/embedded.hpp"
#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/memo.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>
#include <array>

namespace evcheck {
namespace {

using Core = std::pair<CpuId, std::string>;

/// The enumerator at the place of `word` in `names`.
template <typename Enum>
Enum enumerator(std::string_view word, std::initializer_list<std::string_view> names) {
    return static_cast<Enum>(std::ranges::find(names, word) - names.begin());
}

std::optional<std::vector<ExtraRegister>> read_registers(const CpuId& cpu, std::string_view pmu) {
    static const auto rows = parse_data_rows(eventdb_data::text("extra_registers.txt"));
    std::vector<ExtraRegister> registers;
    for (const DataRow& row : rows) {
        if (!applies_to(row.text(0), cpu, pmu)) {
            continue;
        }
        if (row.text(1) == "none") {
            return registers;
        }
        if (std::ranges::find(registers, row.number(2), &ExtraRegister::code) == registers.end()) {
            registers.push_back(
                {enumerator<ExtraKind>(row.text(1), {"offcore", "ldlat", "frontend", "snoop_rsp"}),
                 row.number(2), row.number(3), row.number(4)});
        }
    }
    return registers.empty() ? std::nullopt : std::optional(registers);
}

std::vector<OffcoreBit> read_bits(const CpuId& cpu, std::string_view pmu) {
    static const auto rows = parse_data_rows(eventdb_data::text("offcore_bits.txt"));
    std::vector<OffcoreBit> bits;
    for (const DataRow& row : rows) {
        if (!applies_to(row.text(0), cpu, pmu)) {
            continue;
        }
        const std::vector<unsigned> numbers = parse_number_list(row.text(1)).value();
        for (const unsigned bit : numbers) {
            if (std::ranges::find(bits, bit, &OffcoreBit::bit) == bits.end()) {
                bits.push_back(
                    {bit,
                     enumerator<OffcoreGroup>(row.text(2), {"request", "any", "supplier", "snoop"}),
                     enumerator<DramRole>(row.text(3), {"", "local", "remote"}), row.text(4),
                     row.text(5), row.text(6)});
            }
        }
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
