// The registry of all rules. A table rule lives in rules/ and has a section in docs/rules.md; a
// command rule lives in commands/ and has a row in docs/explain.md. A few names are both.
#pragma once

#include "validator/finding.hpp"

#include <span>
#include <string_view>

namespace evcheck {

class Catalog;
class Observations;

/// To tell which of two tables is wrong, rules of the second stage weigh what the first suspects.
enum class Stage { first, second };

struct Threshold {
    std::string_view name;
    std::size_t value = 0;
    std::string_view meaning;
};

/// When explain tells the user of an entry about a table rule's finding on its encoding.
enum class Relay {
    if_borne_out, // an error, or a suspicion that another source backs
    always,
    never, // a command rule judges the value itself
};

struct RuleInfo {
    std::string_view name;
    Aspect aspect = Aspect::encoding;
    std::string_view summary;
    void (*check)(const Catalog&, Observations&) = nullptr; // null unless it checks tables
    std::vector<Threshold> thresholds;
    Stage stage = Stage::first;
    Relay relay = Relay::if_borne_out;
};

/// The table rules come first. Where several see one fault, the first of them reports it.
std::span<const RuleInfo> all_rules();
/// A rule that is not registered, such as a later version's, has no name and no summary.
const RuleInfo& rule_info(std::string_view name);

struct Rule {
    std::string_view name;
    Stage stage = Stage::first;
    void (*check)(const Catalog&, Observations&) = nullptr;
    std::string_view summary;
};

/// Those of all_rules() that check tables.
std::span<const Rule> table_rules();

} // namespace evcheck
