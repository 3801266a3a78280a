// libpfm4's tables as events.
#pragma once

#include "eventdb/libpfm/assignment.hpp"
#include "eventdb/loaders/table_builder.hpp"

namespace evcheck::libpfm {

std::unique_ptr<Table> load_table(const loaders::LoadContext& context, const AssignedPmu& assigned);

/// Sets the event's raw config and fields from the codes that the library gave for it.
void set_codes(Event& event, std::vector<std::uint64_t> codes, const Pmu& layout);

} // namespace evcheck::libpfm
