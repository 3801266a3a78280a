// Findings for a terminal, in the manner of a compiler.
#pragma once

#include "results/style.hpp"
#include "validator/finding.hpp"

namespace evcheck {

enum class Detail {
    brief, // long lists of events and evidence are cut short
    full,
};

/// "FILE:LINE: SEVERITY: [RULE]", then the message, values, evidence and fix, indented and wrapped
/// at 80 columns. Ends in a newline.
std::string render_finding(const Finding& finding, const Style& style = {},
                           Detail detail = Detail::brief);

/// The evidence, in which each faulty entry's text ends with "LABEL: umask 0x2." for its
/// corrections.
std::vector<Evidence> evidence_with_corrections(const Finding& finding,
                                                std::string_view label = "Expected");

/// Without any name, a table of the bits says nothing.
bool names_a_bit(const BitPicture& picture);
/// One line per bit and one column per source, each line starting with `indent`.
std::string render_picture(const BitPicture& picture, std::string_view indent = "");

/// "2 errors, 1 warning, 0 notes".
std::string count_by_severity(const std::vector<Finding>& findings);

} // namespace evcheck
