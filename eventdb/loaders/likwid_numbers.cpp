#include "eventdb/loaders/likwid_numbers.hpp"

#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/pmu.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace evcheck::loaders {
namespace {

/// Some bits of one of an entry's numbers, and their place in the code.
struct CodePiece {
    std::size_t number = 0; // 0: the event; 1: the umask; then the columns
    FormatField from;
    FormatField to;
};

std::vector<CodePiece> pieces_of_code(const CpuId& cpu) {
    std::vector<CodePiece> pieces;
    for (const DataRow& row : hardware::facts_for("likwid_codes.txt", cpu)) {
        pieces.push_back({row.choice<std::size_t>("number", {"event", "umask", "column"}),
                          {.mask = row.bits("its bits")},
                          {.mask = row.bits("bits of the code")}});
    }
    return pieces;
}

FormatField counter_field(const CpuId& cpu) {
    return {.mask = hardware::target_of(cpu).counter_bits};
}

} // namespace

std::vector<std::uint64_t> likwid_codes(const CpuId& cpu, const LikwidEntry& entry) {
    std::vector<std::uint64_t> numbers{entry.code, entry.umask};
    numbers.insert(numbers.end(), entry.columns.begin(), entry.columns.end());
    numbers.resize(4);
    RawConfig code;
    for (const auto& [number, from, to] : pieces_of_code(cpu)) {
        to.insert(code, from.extract({numbers[number]}));
        numbers[number] &= ~from.mask;
    }
    if (std::ranges::any_of(numbers, [](std::uint64_t rest) { return rest != 0; })) {
        return {};
    }
    std::vector<std::uint64_t> codes;
    for (const std::string_view name : words(entry.counters, "|")) {
        const auto index = name.starts_with("PMC") ? parse_number(name.substr(3)) : std::nullopt;
        if (index && counter_field(cpu).mask != 0) {
            RawConfig tied = code;
            counter_field(cpu).insert(tied, *index + 1); // LIKWID counts them from 0
            codes.push_back(tied.config);
        }
    }
    constexpr std::size_t programmable_counters = 4;
    const bool takes_any = codes.empty() || codes.size() >= programmable_counters;
    return takes_any ? std::vector{code.config} : codes;
}

std::optional<LikwidEntry> likwid_entry_for(const CpuId& cpu, std::uint64_t code) {
    std::array<RawConfig, 3> numbers{};
    for (const auto& [number, from, to] : pieces_of_code(cpu)) {
        from.insert(numbers.at(number), to.extract({code}));
    }
    const std::uint64_t counter = counter_field(cpu).extract({code});
    LikwidEntry entry{counter == 0 ? "PMC" : fmt::format("PMC{}", counter - 1), numbers[0].config,
                      numbers[1].config};
    if (numbers[2].config != 0) {
        entry.columns = {numbers[2].config, 0};
    }
    return likwid_codes(cpu, entry) == std::vector{code} ? std::optional(entry) : std::nullopt;
}

} // namespace evcheck::loaders
