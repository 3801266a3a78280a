#pragma once

#include <string>
#include <string_view>

namespace evcheck {

enum class Tone { bad, doubtful, good, quiet, strong };

/// How text for a terminal is dressed.
struct Style {
    bool colour = false;

    std::string paint(Tone tone, std::string_view text) const;
};

} // namespace evcheck
