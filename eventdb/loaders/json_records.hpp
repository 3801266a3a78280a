// Streams the entries of an event or metric file in JSON.
#pragma once

#include "eventdb/event_names.hpp"
#include "eventdb/loaders/record.hpp"
#include "eventdb/support/mapped_text.hpp"

#include <functional>

namespace evcheck::loaders {

struct JsonHeader {
    bool is_bare_array = false;
    bool has_entries = false; // a bare array, or an object with "Events" or "Metrics"
    std::string info;
    std::string version;
};

/// Calls `visit` for each entry, except events whose names `filter` turns away.
/// Throws FileError for malformed JSON.
JsonHeader read_json_records(const PaddedText& file, const NameFilter& filter,
                             const std::function<void(const Record&)>& visit);

} // namespace evcheck::loaders
