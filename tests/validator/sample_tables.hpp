// Small tables made in memory, for the tests of the table rules.
#pragma once

#include "support/catch.hpp"
#include "validator/lint.hpp"

namespace evcheck::test {

struct Sample {
    std::string name;
    Encoding encoding;
    std::string description = {};
};

using Names = std::vector<std::string>;

class SampleTables {
public:
    /// `cpu` as for --cpu. An entry without a description gets one of its own.
    Table& add(Source source, std::string_view cpu, const std::vector<Sample>& samples,
               const std::string& pmu = "cpu");

    Database& database() { return database_; }
    /// The warnings and errors of one rule, or of all.
    std::vector<Finding> findings(std::string_view rule = {}) const;
    /// The one warning or error there is; it must be this rule's.
    Finding only(std::string_view rule) const;
    /// The messages of all warnings and errors, so that a failed check shows them.
    std::string complaints() const;

private:
    Database database_;
};

} // namespace evcheck::test
