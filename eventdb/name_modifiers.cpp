#include "eventdb/name_modifiers.hpp"

#include "eventdb/dialects.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

bool is_word_among(std::string_view word, std::initializer_list<std::string_view> choices) {
    return std::ranges::find(choices, word) != choices.end();
}

std::uint64_t value_up_to(std::uint64_t largest, std::string_view word, std::string_view value) {
    const std::string lower = to_lower(value);
    if (largest == 1 && is_word_among(lower, {"", "y", "t", "yes", "n", "f", "no"})) {
        return is_word_among(lower, {"n", "f", "no"}) ? 0 : 1;
    }
    const auto number = parse_number(value);
    if (!number || *number > largest) {
        throw UsageError(
            fmt::format("the modifier '{}' needs a number from 0 to {}", word, largest));
    }
    return *number;
}

/// What libpfm4 hands to perf_event_attr, and VTune's and Intel's words for how to sample or sum.
/// Returns perf's letters for it, or nothing for another word.
std::optional<std::string> sampling_letters(std::string_view name, std::string_view word,
                                            std::string_view value) {
    if (name == "precise" && !value.empty()) {
        return std::string(value_up_to(3, word, value), 'p');
    }
    for (const auto& [attribute, letter] : {std::pair{"mg", "G"}, std::pair{"mh", "H"},
                                            std::pair{"pinned", "D"}, std::pair{"excl", "e"}}) {
        if (name == attribute) {
            return value_up_to(1, word, value) == 1 ? letter : "";
        }
    }
    const bool is_setting =
        value.empty()
            ? is_word_among(name, {"sample", "pdir", "percore", "one_unit", "perf_metrics"})
            : is_word_among(name, {"period", "freq", "cpu", "sa"}) && parse_number(value);
    return is_setting ? std::optional<std::string>("") : std::nullopt;
}

} // namespace

bool NameModifiers::add(std::string_view word) {
    // Intel's metric files leave the '=' out: "c1", "e1".
    const bool is_joined = word.size() > 1 && contains("cei", to_lower(word.substr(0, 1))) &&
                           parse_number(word.substr(1));
    const std::size_t name_end = is_joined ? 1 : std::min(word.find('='), word.size());
    const std::string name = to_lower(trim(word.substr(0, name_end)));
    const std::string_view value =
        word.substr(std::min(name_end + (is_joined ? 0 : 1), word.size()));
    const auto is_on = [&] { return value_up_to(1, word, value) == 1; };

    if (is_word_among(name, {"c", "cmask", "thresh", "threshold"})) {
        cmask = value_up_to(0xff, word, value);
    } else if (name == "ldlat") {
        load_latency = value_up_to(0xffff, word, value);
    } else if (is_word_among(name, {"e", "edge", "edgedetect"})) {
        edge = is_on();
    } else if (is_word_among(name, {"i", "inv", "invert"})) {
        invert = is_on();
    } else if (is_word_among(name, {"t", "anythread"}) || (name == "any" && !value.empty())) {
        any_thread = is_on();
    } else if (is_word_among(name, {"u", "user"})) {
        perf_letters += is_on() ? "u" : "";
    } else if (is_word_among(name, {"k", "sup"})) {
        perf_letters += is_on() ? "k" : "";
    } else if (is_word_among(name, {"usr", "os"}) && !value.empty()) {
        const char level = is_on() == (name == "usr") ? 'u' : 'k';
        perf_letters.append(perf_letters.find(level) == std::string::npos ? 1 : 0, level);
    } else if (const auto letters = sampling_letters(name, word, value)) {
        perf_letters += *letters;
    } else if (name == "kernel") { // LIKWID counts user mode anyway
        perf_letters += is_on() ? "uk" : "u";
    } else if (!name.empty() && value.empty() &&
               name.find_first_not_of("ukhp") == std::string::npos) {
        perf_letters += name;
    } else {
        return is_likwid_counter_name(word);
    }
    return true;
}

bool NameModifiers::changes_fields() const {
    return cmask || load_latency || edge || invert || any_thread;
}

void NameModifiers::apply(Encoding& encoding) const {
    encoding.cmask = cmask.value_or(encoding.cmask);
    encoding.extra = load_latency.value_or(encoding.extra);
    encoding.edge = edge.value_or(encoding.edge);
    encoding.invert = invert.value_or(encoding.invert);
    encoding.any_thread = any_thread.value_or(encoding.any_thread);
}

std::string NameModifiers::libpfm_suffix(bool is_core) const {
    std::string suffix;
    const auto add_value = [&](const char* name, const auto& value) {
        if (value) {
            suffix += fmt::format(":{}={:d}", name, *value);
        }
    };
    add_value(is_core ? "c" : "t", cmask);
    add_value("ldlat", load_latency);
    add_value("e", edge);
    add_value("i", invert);
    add_value("t", any_thread);
    for (const char* level : {"u", "k"}) {
        suffix += contains(perf_letters, level) ? fmt::format(":{}", level) : "";
    }
    return suffix;
}

} // namespace evcheck
