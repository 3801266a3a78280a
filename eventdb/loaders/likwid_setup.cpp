#include "eventdb/loaders/likwid_setup.hpp"

#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::loaders {

std::string drop_unprogrammed(const CpuId& cpu, LikwidEntry& entry) {
    const std::string_view counter =
        std::string_view(entry.counters).substr(0, entry.counters.find('|'));
    std::string cause;
    const auto narrow = [&](std::uint64_t& value, std::string_view setting,
                            std::string_view in_words) {
        if (value == 0) {
            return;
        }
        const auto& rows = hardware::facts_for("likwid_setup.txt", cpu);
        const auto row = std::ranges::find_if(rows, [&](const DataRow& candidate) {
            return candidate.text("setting") == setting &&
                   std::ranges::any_of(
                       candidate.list("counter"),
                       [&](auto pattern) { return glob_matches(pattern, counter); }) &&
                   (candidate.text("event codes").empty() ||
                    std::ranges::count(candidate.list("event codes"), entry.code, parse_number) >
                        0);
        });
        const std::uint64_t kept = row == rows.end() ? value : row->number("bits kept");
        if ((value & ~kept) != 0) {
            value &= kept;
            cause = kept == 0
                        ? fmt::format("its setup code for {} never programs {}", counter, in_words)
                        : fmt::format("its setup code for {} programs only the bits {} of {}",
                                      counter, hex(kept), in_words);
        }
    };
    for (std::uint64_t& column : entry.columns) {
        narrow(column, "columns", "the numbers after the umask");
    }
    if (entry.columns.size() == 2 && entry.columns[0] == 0) {
        narrow(entry.columns[1], "cmask", "the third number if the second is 0");
    }
    for (FieldValue& option : entry.options) {
        narrow(option.value, option.name, option.name);
    }
    return cause;
}

} // namespace evcheck::loaders
