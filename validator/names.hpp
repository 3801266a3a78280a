// What the rules read from the names of entries.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace evcheck {

/// A name_key() with each word in the spelling that data/synonyms.txt prefers.
std::string common_key(std::string_view key);

/// "RD_CAS_RANK#" for "RD_CAS_RANK3".
std::string without_numbers(std::string_view name);

/// Whether `phrase` stands in a name_key() as whole words.
bool has_words(std::string_view key, std::string_view phrase);

/// The number that follows a word of a name_key(): 4 for "GE" in "CYCLES_GE_4" or "CYCLES_GE4".
std::optional<std::uint64_t> number_after(std::string_view key, std::string_view word);

/// Whether two name_key()s differ in just one word, and there by a number or by opposites such as
/// HIT and MISS.
bool names_contrast(std::string_view a, std::string_view b);

} // namespace evcheck
