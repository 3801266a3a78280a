#include "results/style.hpp"

#include <fmt/core.h>

#include <array>

namespace evcheck {

std::string Style::paint(Tone tone, std::string_view text) const {
    constexpr std::array<std::string_view, 5> codes{"1;31", "1;33", "1;32", "2", "1"};
    return colour ? fmt::format("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(tone)), text)
                  : std::string(text);
}

} // namespace evcheck
