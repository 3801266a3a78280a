// Turns records into events, offcore terms and metric references.
#pragma once

#include "eventdb/loaders/record.hpp"
#include "eventdb/loaders/table_builder.hpp"

namespace evcheck::loaders {

/// The table's source decides the dialect: perf's, or else Intel's.
void add_record(TableBuilder& builder, const Record& record);

/// Call once after the last record.
void finish_records(TableBuilder& builder);

} // namespace evcheck::loaders
