// An entry's fields in the form in which the rules compare them.
#pragma once

#include "eventdb/event.hpp"

#include <array>

namespace evcheck {

enum class Field {
    event,
    umask,
    cmask,
    edge,
    invert,
    any_thread,
    equal,
    port_mask,
    fc_mask,
    extra,
    // Only a Correction has these; they are no index of a Code.
    others,   // Code::others
    counters, // a mask
    precise,
    msr, // the number of the register that takes `extra`
};

inline constexpr std::array all_fields{
    Field::event,      Field::umask, Field::cmask,     Field::edge,    Field::invert,
    Field::any_thread, Field::equal, Field::port_mask, Field::fc_mask, Field::extra};

/// The umask includes its extension, above bit 7.
struct Code {
    std::array<std::uint64_t, all_fields.size()> values{};
    std::uint64_t others = 0; // the config bits of the fields that only some PMUs have

    std::uint64_t operator[](Field field) const {
        return values.at(static_cast<std::size_t>(field));
    }
    Code with(Field field, std::uint64_t value) const;
    /// umask * 256 + event, as the kernel's tables write it.
    std::uint64_t selector() const;
    /// Nothing but an event and a umask.
    bool is_plain() const;

    auto operator<=>(const Code&) const = default;
};

Code code_of(const Event& event);

std::string_view to_string(Field field);
/// The field's name in JSON, which is perf's where perf has one.
std::string_view key_of(Field field);
std::optional<Field> parse_field(std::string_view key);
/// "umask 0x3f", "cmask 4".
std::string describe(Field field, std::uint64_t value);
/// The event, the umask and the other fields that are set.
std::string describe(const Code& code);
/// The fields of `code` in which `other` differs.
std::string describe_difference(const Code& code, const Code& other);
std::vector<Field> differing_fields(const Code& a, const Code& b);

/// "0-3,6" for a mask of counters or bits.
std::string describe_bits(std::uint64_t mask);
/// "bit 3", "bits 3,16-19".
std::string bit_words(std::uint64_t mask);
std::vector<unsigned> bits_of(std::uint64_t mask);
/// What a number is worth when its decimal digits are read as hexadecimal: 0x20 for 20.
std::uint64_t digits_as_hex(std::uint64_t number);
/// Whether one is the other with its digits read in the wrong base.
bool is_in_other_base(std::uint64_t a, std::uint64_t b);

} // namespace evcheck
