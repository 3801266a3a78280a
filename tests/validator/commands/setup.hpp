#pragma once

#include "validator/commands/script.hpp"

namespace evcheck::test {

/// An explainer together with the tables that it refers to.
class ExplainSetup {
public:
    ExplainSetup(const CpuId& cpu, bool public_tables, const std::optional<std::string>& sysfs = {},
                 commands::MachineState machine = {});

    commands::Explanation explain(const std::string& line);
    commands::ScriptExplanation explain_all(const commands::Script& script);
    const Database& database() const { return database_; }

private:
    LoadRequest request_;
    Database database_;
    commands::Explainer explainer_;
};

/// One line per finding: "error field-order: MESSAGE".
std::string summarise(const commands::Explanation& explanation);
/// Whether there is no error and no warning.
bool is_quiet(const commands::Explanation& explanation);

} // namespace evcheck::test
