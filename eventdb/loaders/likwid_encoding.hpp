// What the columns and options of a LIKWID entry mean in the registers.
#pragma once

#include "eventdb/loaders/table_builder.hpp"

namespace evcheck::loaders {

/// One UMASK_ line, with its EVENT_ line and default options.
struct LikwidEntry {
    std::string counters; // "PMC", "CBOX0C0|CBOX1C0"
    std::uint64_t code = 0;
    std::uint64_t umask = 0;
    std::vector<std::uint64_t> columns; // those after the umask
    std::vector<FieldValue> options;    // without "EVENT_OPTION_"
};

/// Sets the event's PMU, counters and fields. Returns the setting that has no known place, if any.
std::string encode_likwid_entry(TableBuilder& builder, const LikwidEntry& entry, Event& event);

} // namespace evcheck::loaders
