#include "eventdb/pmu.hpp"

#include "eventdb/support/text.hpp"

#include <algorithm>
#include <bit>

namespace evcheck {
namespace {

template <typename Raw>
auto& word_of(Raw& raw, ConfigWord word) {
    if (word == ConfigWord::config) {
        return raw.config;
    }
    return word == ConfigWord::config1 ? raw.config1 : raw.config2;
}

std::uint64_t low_bits(int count) {
    return count >= 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << count) - 1;
}

/// Calls visit(first bit in the word, first bit in the value, mask of its length) for each run.
template <typename Visit>
void for_each_run(std::uint64_t mask, Visit visit) {
    for (int used = 0; mask != 0;) {
        const int first = std::countr_zero(mask);
        const int length = std::countr_one(mask >> first);
        visit(first, used, low_bits(length));
        used += length;
        mask &= ~(low_bits(length) << first);
    }
}

} // namespace

std::uint64_t FormatField::max_value() const {
    return low_bits(std::popcount(mask));
}

std::uint64_t FormatField::extract(const RawConfig& raw) const {
    std::uint64_t value = 0;
    for_each_run(mask, [&](int first, int used, std::uint64_t run) {
        value |= (word_of(raw, word) >> first & run) << used;
    });
    return value;
}

void FormatField::insert(RawConfig& raw, std::uint64_t value) const {
    std::uint64_t& target = word_of(raw, word);
    target &= ~mask;
    for_each_run(mask, [&](int first, int used, std::uint64_t run) {
        target |= (value >> used & run) << first;
    });
}

std::optional<FormatField> parse_format_field(std::string_view name, std::string_view definition) {
    const auto parts = split(definition, ':');
    const auto bits = parts.size() == 2 ? parse_number_list(parts[1]) : std::nullopt;
    if (!bits || std::ranges::max(*bits) > 63) {
        return std::nullopt;
    }
    FormatField field{.name = std::string(name)};
    if (parts[0] == "config1") {
        field.word = ConfigWord::config1;
    } else if (parts[0] == "config2") {
        field.word = ConfigWord::config2;
    } else if (parts[0] != "config") {
        return std::nullopt;
    }
    for (const unsigned bit : *bits) {
        field.mask |= std::uint64_t{1} << bit;
    }
    return field;
}

std::string_view Pmu::kind() const {
    return pmu_kind(name);
}

const FormatField* Pmu::field(std::string_view field_name) const {
    const auto found = std::ranges::find(fields, field_name, &FormatField::name);
    return found == fields.end() ? nullptr : &*found;
}

const PmuAlias* Pmu::alias(std::string_view alias_name) const {
    const auto found = std::ranges::find_if(aliases, [&](const PmuAlias& entry) {
        return equals_ignoring_case(entry.name, alias_name);
    });
    return found == aliases.end() ? nullptr : &*found;
}

std::string_view pmu_kind(std::string_view name) {
    const std::size_t last = name.find_last_not_of("0123456789");
    const bool numbered =
        last != std::string_view::npos && last + 1 < name.size() && name[last] == '_';
    return numbered ? name.substr(0, last) : name;
}

} // namespace evcheck
