// What each source of tables is. Other code asks here, and does not test for a particular source.
#pragma once

#include "eventdb/event.hpp"

#include <span>

namespace evcheck {

/// Whose word a source's tables are, the weightiest first.
enum class Authority {
    vendor,      // published by the maker of the CPU
    from_vendor, // generated from the maker's files, or contributed by the maker
    library,     // transcribed from the maker's documents, for many tools to encode with
    tool,        // transcribed for one tool
    user,        // a configuration, with names of its own
    kernel,      // the few aliases of one machine
};

enum class BugForm { issue, mail };

/// The project that keeps a source's tables, and how it takes a report.
struct Upstream {
    Source source;
    std::string_view name;
    BugForm form;
    std::string_view address;     // of its mailing list or issue tracker
    std::string_view subject_tag; // where the list serves more than this project
};

/// How a source's files are written, as far as a patch must know.
enum class TableSyntax { other, json, likwid_list, c_header };

struct SourceInfo {
    Source source;
    std::string_view name;  // in --source and JSON
    std::string_view title; // in a sentence
    Authority authority;
    Source origin; // what its tables are generated from; itself if from nothing
    std::optional<Upstream> upstream;
    std::string_view repository; // for 'evcheck fetch'; empty if that does not bring it

    bool is_built_in = false;          // comes with a library or the kernel, not from table files
    bool states_msr = false;           // names the register beside each MSR value
    bool has_byte_umask = false;       // keeps higher umask bits in a column of their own
    bool omits_free_counters = false;  // lists no counters where any will do
    bool lists_offcore_blocks = false; // its offcore entries are parts for the user to combine
    bool uses_kernel_fields = false;   // its values go through the kernel's format fields
    TableSyntax syntax = TableSyntax::other;

    bool is_vendor() const { return authority <= Authority::from_vendor; }
    bool is_generated() const { return origin != source; }
};

/// In the order of Source.
std::span<const SourceInfo> all_sources();
const SourceInfo& source_info(Source source);

} // namespace evcheck
