// What a rule or an experiment checks, for readers who do not have the manual at hand.
#pragma once

#include <string>
#include <string_view>

namespace evcheck {

/// One line without a full stop, for a table, formula or command rule. Empty for any other name.
std::string_view rule_summary(std::string_view rule);

struct RuleHelp {
    std::string description; // one paragraph of plain text
    std::string markdown;    // all that the manual says, and what to do about a result
    std::string text;        // the same as plain text
};

/// From the manual's pages, which are built in. All is empty for a name that they do not describe.
RuleHelp rule_help(std::string_view rule);

} // namespace evcheck
