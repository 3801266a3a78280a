// One entry point for each parser, shared by libFuzzer and by the test that replays corpus/.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace evcheck::test {

struct FuzzTarget {
    std::string_view name; // also its folder under corpus/
    void (*parse)(const std::string& input);

    /// Whether the input was accepted. Any failure but FileError and UsageError escapes.
    bool accepts(const std::string& input) const;
};

std::span<const FuzzTarget> fuzz_targets();

} // namespace evcheck::test
