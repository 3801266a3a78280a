#include "eventdb/event_spec.hpp"

#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

constexpr std::size_t npos = std::string_view::npos;

[[noreturn]] void refuse(std::string_view text, std::string_view cause) {
    throw UsageError(fmt::format("cannot read the event '{}': {}", text.substr(0, 200), cause));
}

/// The letters of tools/perf/util/parse-events.l.
bool is_modifiers(std::string_view text) {
    return !text.empty() && text.find_first_not_of("ukhpPGHSDIWebR") == npos;
}

/// The first of `wanted` that is not inside single quotes, as in name='a,b'.
std::size_t find_unquoted(std::string_view text, std::string_view wanted, std::size_t from = 0) {
    bool quoted = false;
    for (std::size_t at = from; at < text.size(); ++at) {
        quoted = quoted != (text[at] == '\'');
        if (!quoted && wanted.find(text[at]) != npos) {
            return at;
        }
    }
    return npos;
}

/// In "mem:0x1000/8:w" the slash gives a length and opens no list of terms.
bool is_breakpoint(std::string_view text) {
    return trim(text).starts_with("mem:");
}

std::optional<std::uint64_t> raw_code(std::string_view name) {
    const bool has_prefix = name.size() > 1 && (name[0] == 'r' || name[0] == 'R');
    return has_prefix && is_alnum(name[1]) ? parse_hex(name.substr(1)) : std::nullopt;
}

EventSpec parse_with_terms(std::string_view text, std::size_t open) {
    const std::size_t close = find_unquoted(text, "/", open + 1);
    if (open == 0 || close == npos) {
        refuse(text, open == 0 ? "no PMU stands before the '/'" : "the closing '/' is missing");
    }
    std::string_view modifiers = text.substr(close + 1);
    if (modifiers.starts_with(':')) {
        modifiers.remove_prefix(1);
    }
    if (!modifiers.empty() && !is_modifiers(modifiers)) {
        refuse(text, fmt::format("'{}' after the closing '/' is not a modifier", modifiers));
    }
    return {.form = SpecForm::terms,
            .pmu = std::string(trim(text.substr(0, open))),
            .terms = parse_terms(text.substr(open + 1, close - open - 1)),
            .modifiers = std::string(modifiers)};
}

/// The length of the first event in a list.
std::size_t event_length(std::string_view text) {
    std::size_t end = find_unquoted(text, is_breakpoint(text) ? ",{}" : ",{}/");
    if (end != npos && text[end] == '/') {
        end = find_unquoted(text, "/", end + 1);
        end = end == npos ? npos : text.find_first_of(",{}", end);
    }
    return std::min(end, text.size());
}

EventSpec take_event(std::string_view& rest) {
    const std::size_t length = event_length(rest);
    EventSpec spec = parse_event_spec(rest.substr(0, length));
    rest = trim(rest.substr(length));
    return spec;
}

EventGroup take_group(std::string_view& rest, std::string_view whole) {
    EventGroup group{.braced = true};
    do {
        rest.remove_prefix(1);
        if (trim(rest).starts_with('{')) {
            refuse(whole, "groups cannot be nested");
        }
        group.events.push_back(take_event(rest));
    } while (rest.starts_with(','));
    if (!rest.starts_with('}')) {
        refuse(whole, "the closing '}' is missing");
    }
    const std::size_t end = std::min(rest.find(','), rest.size());
    const std::string_view tail = trim(rest.substr(1, end - 1));
    if (!tail.empty() && (tail[0] != ':' || !is_modifiers(tail.substr(1)))) {
        refuse(whole, fmt::format("'{}' after the closing brace is not a modifier", tail));
    }
    group.modifiers = tail.substr(tail.empty() ? 0 : 1);
    rest.remove_prefix(end);
    return group;
}

} // namespace

std::vector<Term> parse_terms(std::string_view text) {
    std::vector<Term> terms;
    if (trim(text).empty()) {
        return terms;
    }
    for (std::size_t start = 0; start <= text.size();) {
        const std::size_t end = std::min(find_unquoted(text, ",", start), text.size());
        const std::string_view term = text.substr(start, end - start);
        const std::size_t equals = term.find('=');
        Term parsed{.name = std::string(trim(term.substr(0, equals)))};
        if (equals != npos) {
            parsed.value = trim(term.substr(equals + 1));
        }
        if (parsed.name.empty() || parsed.value == "") {
            refuse(text, parsed.name.empty() ? "a term has no name"
                                             : fmt::format("'{}=' has no value", parsed.name));
        }
        terms.push_back(std::move(parsed));
        start = end + 1;
    }
    return terms;
}

EventSpec parse_event_spec(std::string_view text) {
    text = trim(text);
    if (text.empty()) {
        refuse(text, "it is empty");
    }
    if (const std::size_t open = text.find('/'); open != npos && !is_breakpoint(text)) {
        return parse_with_terms(text, open);
    }
    EventSpec spec;
    std::string_view name = text.substr(0, text.size() - (text.ends_with(':') ? 1 : 0));
    if (const std::size_t colons = name.find("::"); colons != npos && colons > 0) {
        spec.pmu = name.substr(0, colons);
        name.remove_prefix(colons + 2);
    }
    const std::size_t colon = name.rfind(':');
    if (spec.pmu.empty() && colon != npos && is_modifiers(name.substr(colon + 1))) {
        spec.modifiers = name.substr(colon + 1);
        name = name.substr(0, colon);
    }
    if (name.empty() || name.starts_with(':')) {
        refuse(text, "the event's name is missing");
    }
    if (const auto raw = raw_code(name); raw && spec.pmu.empty()) {
        spec.form = SpecForm::raw;
        spec.raw = *raw;
    } else {
        spec.name = name;
    }
    return spec;
}

std::vector<EventGroup> parse_event_list(std::string_view text) {
    std::vector<EventGroup> groups;
    for (std::string_view rest = trim(text);; rest = trim(rest.substr(1))) {
        // perf allows a name before a group, and ignores it.
        if (const std::size_t length = event_length(rest); rest.substr(length).starts_with('{')) {
            rest.remove_prefix(length);
            groups.push_back(take_group(rest, text));
        } else {
            groups.push_back({.events = {take_event(rest)}});
        }
        if (rest.empty()) {
            return groups;
        }
        if (!rest.starts_with(',')) {
            refuse(text, fmt::format("'{}' is out of place", rest.front()));
        }
    }
}

std::string to_string(const EventSpec& spec) {
    const std::string suffix = spec.modifiers.empty() ? "" : ':' + spec.modifiers;
    if (spec.form == SpecForm::raw) {
        return fmt::format("r{:x}{}", spec.raw, suffix);
    }
    if (spec.form == SpecForm::named) {
        return (spec.pmu.empty() ? "" : spec.pmu + "::") + spec.name + suffix;
    }
    std::vector<std::string> terms;
    terms.reserve(spec.terms.size());
    for (const Term& term : spec.terms) {
        terms.push_back(term.value ? fmt::format("{}={}", term.name, *term.value) : term.name);
    }
    return fmt::format("{}/{}/{}", spec.pmu, join(terms, ","), spec.modifiers);
}

std::string to_string(const EventGroup& group) {
    std::vector<std::string> members;
    members.reserve(group.events.size());
    for (const EventSpec& spec : group.events) {
        members.push_back(to_string(spec));
    }
    if (!group.braced) {
        return join(members, ",");
    }
    return fmt::format("{{{}}}{}{}", join(members, ","), group.modifiers.empty() ? "" : ":",
                       group.modifiers);
}

} // namespace evcheck
