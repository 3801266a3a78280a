// Carries a change of a command's words back to the bytes of the script that gave them.
#pragma once

#include "validator/commands/shell/text.hpp"

#include <set>

namespace evcheck::commands::shell {

struct Edit {
    std::uint32_t begin = 0;
    std::uint32_t end = 0;
    std::string text;

    auto operator<=>(const Edit&) const = default;
};

/// The fewest that should give the command these words; the caller checks that they do. One of the
/// event `lists` is changed where its variables are assigned, and any other word where it stands.
std::set<Edit> edits_for(std::string_view script, const std::vector<Field>& fields,
                         const std::vector<std::string>& wanted,
                         const std::vector<std::string>& lists);

/// Whether bash would take the word apart at its braces.
bool has_bare_braces(const Field& field);

/// The bytes from `begin` to `end` with the edits there. Of two that overlap, the first is made.
std::string edited_text(std::string_view script, const std::set<Edit>& edits, std::size_t begin,
                        std::size_t end);

} // namespace evcheck::commands::shell
