// Single events that evcheck can read, and perf 6.1 or 6.12 cannot.
// Source: util/parse-events.{l,y,c} in tools/perf; tests/debian/perf_grammar_test.py asks both.
#include "eventdb/support/text.hpp"
#include "validator/commands/perf_terms.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace evcheck::commands {
namespace {

enum class Refusers { both, old_perf, new_perf };

struct Refusal {
    Refusers by = Refusers::both;
    std::string cause;
    std::optional<EventSpec> meant;
};

bool is_made_of(std::string_view text, std::string_view others) {
    return std::ranges::all_of(
        text, [&](char c) { return is_alnum(c) || others.find(c) != std::string_view::npos; });
}

EventSpec with_term(EventSpec spec, std::size_t at, const std::optional<Term>& term) {
    if (term) {
        spec.terms[at] = *term;
    } else {
        spec.terms.erase(spec.terms.begin() + static_cast<std::ptrdiff_t>(at));
    }
    return spec;
}

/// The value of name= and its like.
std::optional<Refusal> refusal_of_word(const EventSpec& spec, std::size_t at) {
    const Term& term = spec.terms[at];
    const std::string value = term.value.value_or("");
    const bool quoted = value.size() > 2 && value.starts_with('\'') && value.ends_with('\'');
    const std::string word = quoted ? value.substr(1, value.size() - 2) : value;
    std::string plain = word;
    std::ranges::replace_if(plain, [](char c) { return !is_alnum(c) && c != '.'; }, '_');
    const auto renamed = [&](const std::string& name) {
        return term.name == "name" ? std::optional(with_term(spec, at, Term{term.name, name}))
                                   : std::nullopt;
    };
    if (word.empty() || (!quoted && parse_number(word))) {
        return Refusal{Refusers::both, fmt::format("{}= takes a name, not a number", term.name),
                       word.empty() ? std::nullopt : renamed("_" + plain)};
    }
    const bool fits =
        quoted ? is_made_of(word, "_*?-,.[]:=")
               : is_made_of(word, "_*?-.[]!") || (is_made_of(word, "_*?-.:") && !is_digit(word[0]));
    if (!fits) {
        return Refusal{Refusers::both,
                       fmt::format("{} has a character that {}= does not take", value, term.name),
                       renamed(plain)};
    }
    const bool is_raw_code = word.starts_with('r') && parse_hex(word.substr(1));
    if (is_digit(word[0]) || (!quoted && (is_raw_code || find_perf_term(word) != nullptr))) {
        return Refusal{Refusers::old_perf, fmt::format("it does not accept {} as a name", value),
                       renamed("_" + plain)};
    }
    return std::nullopt;
}

std::optional<Refusal> refusal_of_perf_term(PerfMode mode, const EventSpec& spec, std::size_t at,
                                            const PerfTerm& known) {
    const Term& term = spec.terms[at];
    if (known.since == TermSince::later) {
        return Refusal{Refusers::both,
                       fmt::format("the term {} is newer than perf 6.12", term.name), std::nullopt};
    }
    if (mode == PerfMode::stat && !known.in_stat) {
        return Refusal{
            Refusers::both,
            fmt::format("the term {} is for sampling, and perf stat refuses it", term.name),
            with_term(spec, at, std::nullopt)};
    }
    if (known.value == TermValue::word) {
        return refusal_of_word(spec, at);
    }
    const auto number = parse_number(term.value.value_or("1"));
    if (!number || (known.value == TermValue::flag && *number > 1)) {
        return Refusal{Refusers::both,
                       fmt::format("{}= takes {}", term.name,
                                   known.value == TermValue::flag ? "0 or 1" : "a number"),
                       std::nullopt};
    }
    if (known.since == TermSince::v6_12) {
        return Refusal{Refusers::old_perf, fmt::format("it has no term {}", term.name),
                       std::nullopt};
    }
    return std::nullopt;
}

/// Names that perf's grammar itself knows. They belong to no PMU, so they take none of its terms.
bool is_built_in_name(std::string_view name) {
    const OtherName* other = find_other_event(name);
    return (other != nullptr && other->kind <= OtherKind::generic) || cache_event_name(name) ||
           numeric_event(name);
}

std::optional<Refusal> refusal_of_term(const Review& review, const UsedEvent& event,
                                       std::size_t at) {
    const EventSpec& spec = event.spec;
    const Term& term = spec.terms[at];
    if (spec.pmu.ends_with("_time") && is_built_in_name(spec.pmu)) {
        return Refusal{Refusers::both, fmt::format("{} takes no terms", spec.pmu),
                       EventSpec{.name = spec.pmu}};
    }
    if (const PerfTerm* known = find_perf_term(term.name)) {
        return refusal_of_perf_term(review.command.mode, spec, at, *known);
    }
    if (is_built_in_name(spec.pmu)) {
        const bool can_respell =
            event.selections.size() == 1 &&
            review.listing(event.selections.front()).pmu().field(term.name) != nullptr &&
            !event.generic_name.empty() && !cache_event_name(spec.pmu);
        return Refusal{
            Refusers::both,
            fmt::format("{} belongs to no PMU, so it cannot have a PMU's term such as {}", spec.pmu,
                        term.name),
            can_respell ? std::optional(review.respell(event, event.selections.front(),
                                                       event.selections.front().raw))
                        : std::nullopt};
    }
    if (const std::string small = to_lower(term.name); term.value && small != term.name &&
                                                       event.kind == EventKind::hardware &&
                                                       !contains(small, ".")) {
        return Refusal{Refusers::both, fmt::format("the term {} must be in lower case", small),
                       with_term(spec, at, Term{small, term.value})};
    }
    const bool is_generic =
        !term.value && !event.generic_name.empty() && is_built_in_name(term.name);
    if (is_generic && spec.pmu == "cpu" &&
        review.database.pmu(review.cpu, "cpu").alias(term.name) == nullptr) {
        return Refusal{
            Refusers::old_perf,
            fmt::format(
                "within cpu/.../ it takes only the events in sysfs, and {} is not among them",
                term.name),
            std::nullopt};
    }
    return std::nullopt;
}

std::optional<Refusal> refusal_of_pmu(const UsedEvent& event) {
    const std::string& written = event.spec.pmu;
    if (event.spec.form != SpecForm::terms) {
        return std::nullopt;
    }
    const bool has_wildcard = written.find_first_of("*?[") != std::string::npos;
    if (event.selections.empty()) {
        return has_wildcard
                   ? std::optional(Refusal{Refusers::old_perf,
                                           "it takes no wildcard in a PMU's name", std::nullopt})
                   : std::nullopt;
    }
    if (contains(written, "::")) {
        return Refusal{Refusers::both, "the prefix before :: is libpfm4's", std::nullopt};
    }
    EventSpec spec = event.spec;
    spec.pmu = to_lower(written);
    if (spec.pmu != written && event.selections.front().pmu.ends_with(pmu_kind(spec.pmu))) {
        return Refusal{Refusers::both, fmt::format("the PMU {} must be in lower case", spec.pmu),
                       spec};
    }
    if (!has_wildcard) {
        return std::nullopt;
    }
    spec.pmu = event.selections.front().pmu;
    const bool is_all = event.selections.size() == 1 && !contains(written, "[");
    return Refusal{
        Refusers::old_perf,
        fmt::format("it takes no wildcard in a PMU's name, but plain {} matches all its boxes",
                    spec.pmu),
        is_all ? std::optional(spec) : std::nullopt};
}

std::string without_repeats(std::string_view modifiers) {
    std::string kept;
    for (const char letter : modifiers) {
        if (std::ranges::count(kept, letter) < (letter == 'p' ? 3 : 1)) {
            kept += letter;
        }
    }
    return kept;
}

std::optional<Refusal> refusal_of_modifiers(const UsedEvent& event) {
    EventSpec spec = event.spec;
    const std::size_t colon = spec.name.rfind(':');
    const std::string name = spec.name.substr(0, colon);
    if (colon != std::string::npos && !spec.modifiers.empty() && is_built_in_name(name) &&
        !parse_event_spec(spec.name).modifiers.empty()) {
        spec = parse_event_spec(spec.name + event.spec.modifiers);
        return Refusal{Refusers::both, "all modifiers must follow a single colon", spec};
    }
    const std::size_t first_colon = spec.name.find(':');
    const std::string first = spec.name.substr(0, first_colon);
    if (event.kind == EventKind::hardware && is_built_in_name(first) &&
        spec.form == SpecForm::named && (first_colon != std::string::npos || !spec.pmu.empty())) {
        const EventSpec small = parse_event_spec(first + to_lower(spec.name.substr(first.size())));
        return Refusal{Refusers::both,
                       fmt::format("only perf's modifiers, such as :u, may follow {}", first),
                       small.name == first
                           ? std::optional(EventSpec{.name = first,
                                                     .modifiers = small.modifiers + spec.modifiers})
                           : std::nullopt};
    }
    spec.modifiers = without_repeats(spec.modifiers);
    if (spec != event.spec) {
        return Refusal{Refusers::both, "only p may be repeated, and at most three times", spec};
    }
    if (std::erase(spec.modifiers, 'W') != 0) {
        return Refusal{Refusers::new_perf,
                       "it takes the modifier W only after the braces of a group", spec};
    }
    if (event.has_modifier('R')) {
        return Refusal{Refusers::old_perf, "it has no modifier R", std::nullopt};
    }
    return std::nullopt;
}

void report_refusal(Review& review, const UsedEvent& event, const Refusal& refusal) {
    const Repair repair = refusal.meant ? replace_event(event, *refusal.meant) : Repair{};
    if (refusal.by == Refusers::both) {
        review.report("syntax", Severity::error, event,
                      fmt::format("perf cannot parse {}: {}.", event.text, refusal.cause), repair);
        return;
    }
    const bool old = refusal.by == Refusers::old_perf;
    review.report("perf-version", old ? Severity::note : Severity::warning, event,
                  fmt::format("perf {} cannot parse {}: {}. perf {} can.", old ? "6.1" : "6.12",
                              event.text, refusal.cause, old ? "6.12" : "6.1"),
                  repair);
}

void check_group_modifiers(Review& review, const UsedEvent& event) {
    EventGroup group = review.command.options[event.place.option].groups[event.place.group];
    const std::string written = std::exchange(group.modifiers, without_repeats(group.modifiers));
    if (written != group.modifiers && event.place.member == 0) {
        review.report(
            "syntax", Severity::error, event,
            fmt::format("perf cannot parse :{}: only p may be repeated, and at most three times.",
                        written),
            replace_group(event, {group}));
    }
}

} // namespace

void check_grammar(Review& review, const UsedEvent& event) {
    if (event.kind == EventKind::unresolved || event.through_libpfm || event.implied_by) {
        return;
    }
    check_group_modifiers(review, event);
    std::vector<std::optional<Refusal>> refusals{refusal_of_modifiers(event),
                                                 refusal_of_pmu(event)};
    for (std::size_t at = 0; at < event.spec.terms.size(); ++at) {
        refusals.push_back(refusal_of_term(review, event, at));
    }
    const std::string head = event.text.substr(0, event.text.find_first_of(":/"));
    if (const auto raw = numeric_event(head); raw && head.starts_with("r0x")) {
        EventSpec spec = event.spec;
        spec.pmu = spec.pmu.empty() ? "" : raw_code(raw->config);
        // Without terms, check_syntax() has reported it.
        refusals.push_back(
            spec.pmu.empty()
                ? std::nullopt
                : std::optional(Refusal{Refusers::both, "a raw code has no 0x after its r", spec}));
    } else if (raw && head.size() > 17) {
        refusals.emplace_back(
            Refusal{Refusers::new_perf, "a raw code has at most 16 digits", std::nullopt});
    }
    // A correction for both versions may leave what only one of them refuses.
    for (const Refusers by : {Refusers::both, Refusers::new_perf, Refusers::old_perf}) {
        const auto found = std::ranges::find_if(
            refusals, [&](const auto& refusal) { return refusal && refusal->by == by; });
        if (found != refusals.end() && *found) {
            report_refusal(review, event, **found);
        }
    }
}

} // namespace evcheck::commands
