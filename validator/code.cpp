#include "validator/code.hpp"

#include "eventdb/support/text.hpp"

#include <fmt/core.h>

namespace evcheck {

Code Code::with(Field field, std::uint64_t value) const {
    Code changed = *this;
    changed.values[static_cast<std::size_t>(field)] = value;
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
    for (const FieldValue& other : given.others) {
        code.others += std::hash<std::string>{}(other.name) * other.value;
    }
    return code;
}

std::string_view to_string(Field field) {
    constexpr std::array<std::string_view, all_fields.size()> names{
        "event",      "umask", "cmask",     "edge",    "inv",
        "any-thread", "eq",    "port mask", "fc mask", "config1"};
    return names.at(static_cast<std::size_t>(field));
}

std::string describe(Field field, std::uint64_t value) {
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

std::uint64_t digits_as_hex(std::uint64_t number) {
    return parse_hex(std::to_string(number)).value_or(0);
}

} // namespace evcheck
