// How each tool reads the name of an event in a formula.
#pragma once

#include "eventdb/derived/binder.hpp"

namespace evcheck::derived {

struct Surroundings {
    const Database& database;
    const Binder::Scope& scope;
    const Sheet& sheet;
    std::string_view core_pmu;
};

/// For LIKWID, `written` is the event followed by its counter's options.
Bound bind_spelling(const Surroundings& where, const std::string& written);

} // namespace evcheck::derived
