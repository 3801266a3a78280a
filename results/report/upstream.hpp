// The projects that keep the tables, and how each takes a report.
#pragma once

#include "validator/finding.hpp"

namespace evcheck {

enum class BugForm { issue, mail };

struct Upstream {
    Source source;
    std::string_view name;
    BugForm form;
    std::string_view address;     // of its mailing list or issue tracker
    std::string_view subject_tag; // where the list serves more than this project
};

/// Null for the sources that are a user's own files.
const Upstream* find_upstream(Source source);

/// "libpfm4" for "libpfm", "the Linux kernel" for "kernel": a witness as a reader would name it.
std::string witness_name(std::string_view source);

/// The entry's file within its project's repository, without the folders of the machine that read
/// it. Empty for libpfm4, whose tables are read from the library.
std::string upstream_path(const Evidence& evidence);

} // namespace evcheck
