// The projects that keep the tables, and the places of entries within them.
#pragma once

#include "eventdb/source_info.hpp"
#include "validator/finding.hpp"

namespace evcheck {

/// Null for the sources that are a user's own files.
const Upstream* find_upstream(Source source);

/// "libpfm4" for "libpfm", "the Linux kernel" for "kernel": a witness as a reader would name it.
std::string witness_name(std::string_view source);

/// The entry's file within its project's repository, without the folders of the machine that read
/// it. Empty for libpfm4, whose tables are read from the library.
std::string upstream_path(const Evidence& evidence);

} // namespace evcheck
