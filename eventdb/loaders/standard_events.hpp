// The entries that perf's tables for Arm refer to as "ArchStdEvent". They are in the files beside
// the map file.
#pragma once

#include "eventdb/loaders/record.hpp"
#include "eventdb/loaders/table_builder.hpp"

#include <map>

namespace evcheck::loaders {

struct StandardEntry {
    std::string name;
    std::string code; // empty for a metric
    std::string brief_description;
    std::string public_description;
    Location location;
};

/// By name_key().
using StandardEvents = std::map<std::string, StandardEntry>;

/// Each metric's keys and their texts, by the name_key() of its name.
using StandardMetrics = std::map<std::string, std::map<std::string, std::string>>;

/// For the table at `path`; none if it lies outside perf's tree. Both throw FileError.
StandardEvents read_standard_events(const LoadRequest& request, const std::string& path);
StandardMetrics read_standard_metrics(const std::string& path);

/// As add_record, for an entry with an ArchStdEvent.
void add_standard_record(TableBuilder& builder, const StandardEvents& standard, Record record);

} // namespace evcheck::loaders
