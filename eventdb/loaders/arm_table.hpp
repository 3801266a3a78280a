// Arm's own event files: those of its data repository, and its telemetry specifications.
#pragma once

#include "eventdb/loaders/table_builder.hpp"
#include "eventdb/support/mapped_text.hpp"

namespace evcheck::loaders {

bool looks_like_arm_table(std::string_view text);

/// As the loaders of formats.hpp.
Tables load_arm(const LoadContext& context, const PaddedText& file, TableOrigin origin);

/// Makes the files of one core a union, in which each event stands once. The architecture's lists
/// are left only to the CPUs that have no table of their own.
void unite_arm_tables(const LoadRequest& request, const std::vector<Table*>& tables);

} // namespace evcheck::loaders
