// What LIKWID's perl/gen_events.pl makes of a line. It searches each line for four patterns, which
// take only capitals, "0x" and spaces, and passes over the rest in silence.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace evcheck::loaders {

struct GeneratedLine {
    enum class Kind { nothing, event, umask, defaults };

    Kind kind = Kind::nothing;
    std::string_view name;              // without its prefix
    std::vector<std::uint64_t> numbers; // an event's code, or one or three for a umask
    std::string_view list;              // an event's counters, or the default options
};

GeneratedLine generate_likwid_line(std::string_view line);

/// Why the generator does not take a line as it is meant.
struct LineObstacle {
    std::string_view what;                         // "lower-case hex"; finding ids hash it
    std::string_view remedy = "Correct the line."; // holds for every line with this obstacle
};

LineObstacle obstacle_in_likwid_line(std::string_view line);

/// The line as the generator needs it, with its layout and comment kept.
std::string correct_likwid_line(std::string_view line);

} // namespace evcheck::loaders
