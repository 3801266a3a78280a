#include "validator/code.hpp"

#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace evcheck {
namespace {

struct FieldName {
    std::string_view key;
    std::string_view words;
};

// In the order of Field.
constexpr auto names_of_fields = std::to_array<FieldName>({{"event", "event"},
                                                           {"umask", "umask"},
                                                           {"cmask", "cmask"},
                                                           {"edge", "edge"},
                                                           {"inv", "inv"},
                                                           {"any", "any-thread"},
                                                           {"eq", "eq"},
                                                           {"ch_mask", "port mask"},
                                                           {"fc_mask", "fc mask"},
                                                           {"config1", "config1"},
                                                           {"other_bits", "other config bits"},
                                                           {"counters", "counters"},
                                                           {"precise", "precise"},
                                                           {"msr", "MSR"}});

} // namespace

Code Code::with(Field field, std::uint64_t value) const {
    Code changed = *this;
    changed.values.at(static_cast<std::size_t>(field)) = value;
    return changed;
}

std::uint64_t Code::selector() const {
    return ((*this)[Field::umask] << 8U) | (*this)[Field::event];
}

bool Code::is_plain() const {
    return with(Field::event, 0).with(Field::umask, 0) == Code{};
}

Code code_of(const Event& event) {
    const Encoding& given = event.encoding;
    // Beside a port or class mask, Intel's UMaskExt only repeats them.
    const bool has_extension = given.port_mask == 0 && given.fc_mask == 0;
    Code code{{given.event, given.umask | (has_extension ? given.umask_ext << 8U : 0), given.cmask,
               given.edge, given.invert, given.any_thread, given.equal, given.port_mask,
               given.fc_mask, given.extra}};
    if (!given.others.empty()) {
        const std::vector<CpuId>& cpus = event.table->cpus;
        const Pmu& layout = builtin_pmu(cpus.empty() ? CpuId{} : cpus.front(), event.pmu);
        code.others = pack({.others = given.others}, layout).config;
    }
    return code;
}

std::string_view to_string(Field field) {
    return names_of_fields.at(static_cast<std::size_t>(field)).words;
}

std::string_view key_of(Field field) {
    return names_of_fields.at(static_cast<std::size_t>(field)).key;
}

std::optional<Field> parse_field(std::string_view key) {
    const auto* found = std::ranges::find(names_of_fields, key, &FieldName::key);
    return found == names_of_fields.end()
               ? std::nullopt
               : std::optional(static_cast<Field>(found - names_of_fields.begin()));
}

std::string describe(Field field, std::uint64_t value) {
    if (field == Field::precise) {
        return value != 0 ? "precise" : "not precise";
    }
    if (field == Field::counters) {
        return (std::has_single_bit(value) ? "counter " : "counters ") + describe_bits(value);
    }
    const bool is_decimal = field >= Field::cmask && field <= Field::equal;
    return fmt::format("{} {}", to_string(field), is_decimal ? std::to_string(value) : hex(value));
}

std::string describe(const Code& code) {
    std::vector<std::string> parts;
    for (const Field field : all_fields) {
        if (field <= Field::umask || code[field] != 0) {
            parts.push_back(describe(field, code[field]));
        }
    }
    return join(parts, ", ");
}

std::string describe_difference(const Code& code, const Code& other) {
    std::vector<std::string> parts;
    for (const Field field : differing_fields(code, other)) {
        parts.push_back(describe(field, code[field]));
    }
    if (parts.empty() && code.others != other.others) {
        return describe(Field::others, code.others);
    }
    return parts.empty() ? describe(code) : join(parts, ", ");
}

std::vector<Field> differing_fields(const Code& a, const Code& b) {
    std::vector<Field> fields;
    for (const Field field : all_fields) {
        if (a[field] != b[field]) {
            fields.push_back(field);
        }
    }
    return fields;
}

std::vector<unsigned> bits_of(std::uint64_t mask) {
    std::vector<unsigned> bits;
    for (unsigned bit = 0; mask != 0; ++bit, mask >>= 1U) {
        if ((mask & 1U) != 0) {
            bits.push_back(bit);
        }
    }
    return bits;
}

std::string describe_bits(std::uint64_t mask) {
    return mask == 0 ? "none" : format_number_list(bits_of(mask));
}

std::string bit_words(std::uint64_t mask) {
    return (std::has_single_bit(mask) ? "bit " : "bits ") + describe_bits(mask);
}

bool is_in_other_base(std::uint64_t a, std::uint64_t b) {
    return a != b && (a == digits_as_hex(b) || b == digits_as_hex(a));
}

std::uint64_t digits_as_hex(std::uint64_t number) {
    return parse_hex(std::to_string(number)).value_or(0);
}

} // namespace evcheck
