// What a rule about groups, presets and metrics is given, and how it reports.
#pragma once

#include "eventdb/derived/binder.hpp"
#include "eventdb/support/text.hpp"
#include "validator/derived/shape.hpp"
#include "validator/finding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

namespace evcheck::derived {

/// One line's part of a finding.
struct Fault {
    std::string_view rule;
    Severity severity = Severity::error;
    const Sheet* sheet = nullptr;
    std::string name;    // of the group, preset or metric
    std::string subject; // hashed into the id, so it holds names and no wording
    unsigned line = 0;
    std::string text;
    std::string fix; // advice, as a sentence
    std::vector<Evidence> witnesses;
    // Where the correction is certain:
    std::string old_text;
    std::string new_text;
};

/// A deque, so that a fault can be completed after later ones were added.
using Faults = std::deque<Fault>;

struct Analysed {
    const Quantity* quantity = nullptr;
    Algebra algebra;
};

/// One definition under the eyes of one rule.
struct Inspection {
    Binder& binder;
    Place place;
    const std::vector<Analysed>& figures;
    std::string_view rule;
    Faults& faults;

    const Sheet& sheet() const { return *place.sheet; }
    const Definition& definition() const { return *place.definition; }
    const Bound& bound(const Input& input) const { return binder.bind(place, input); }
    Fault& report(Severity severity, std::string subject, unsigned line, std::string text) const {
        return faults.emplace_back(Fault{rule, severity, place.sheet, definition().name,
                                         std::move(subject), line, std::move(text)});
    }
    /// How a sentence starts that is about this figure: "'CPI'" in a group, else the name.
    std::string title(const Quantity& quantity) const {
        return sheet().kind == Kind::group ? fmt::format("'{}'", quantity.name) : definition().name;
    }
};

/// The words of a name in upper case, joined by '_': "L2_READ_BW" for "L2 read-BW".
std::string words_of(std::string_view name);

void check_name_contradiction(const Inspection& inspection);
void check_formula_event(const Inspection& inspection);
void check_refused_counter(const Inspection& inspection);
void check_counted_twice(const Inspection& inspection);
void check_incomplete_sum(const Inspection& inspection);
void check_wrong_scale(const Inspection& inspection);
void check_flop_weight(const Inspection& inspection);
void check_redefinition(const Inspection& inspection);
void check_circular_formula(const Inspection& inspection);

} // namespace evcheck::derived
