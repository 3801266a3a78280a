#include "eventdb/terms.hpp"

#include "eventdb/support/text.hpp"

#include <fmt/core.h>

namespace evcheck {

bool apply_term(RawConfig& raw, const Term& term, const Pmu& pmu) {
    const auto whole_word = parse_format_field(term.name, term.name + ":0-63");
    const FormatField* field = whole_word ? &*whole_word : pmu.field(to_lower(term.name));
    if (field == nullptr) {
        return false;
    }
    const auto value = term.value ? parse_number(*term.value) : 1;
    if (!value) {
        throw UsageError(fmt::format("{}={} is not a number{}", term.name, *term.value,
                                     parse_hex(*term.value) ? "; hex needs 0x in front" : ""));
    }
    if (*value > field->max_value()) {
        throw UsageError(fmt::format("{}={} is too large: on {} that field holds at most {}",
                                     term.name, hex(*value), pmu.name, hex(field->max_value())));
    }
    field->insert(raw, *value | field->extract(raw));
    return true;
}

RawConfig config_of_terms(std::string_view terms, const Pmu& pmu) {
    RawConfig raw;
    for (const Term& term : parse_terms(terms)) {
        if (!apply_term(raw, term, pmu) && term.name != "period") {
            throw UsageError(unknown_term_message(term, pmu));
        }
    }
    return raw;
}

std::string unknown_term_message(const Term& term, const Pmu& pmu) {
    std::vector<std::string> names;
    names.reserve(pmu.fields.size());
    for (const FormatField& field : pmu.fields) {
        names.push_back(field.name);
    }
    return fmt::format("{} has no term or event '{}'; its terms are {}", pmu.name, term.name,
                       join(names, ", "));
}

} // namespace evcheck
