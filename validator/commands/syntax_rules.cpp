// Spellings that evcheck understands and perf does not.
#include "eventdb/support/text.hpp"
#include "validator/commands/command_options.hpp"
#include "validator/commands/perf_terms.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

/// perf allows one there only after a raw, numeric or cache event, a tracepoint or a breakpoint.
bool has_colon_after_terms(const std::string& list) {
    const std::vector<std::string_view> pieces = split(list, '/');
    for (std::size_t at = 2; at < pieces.size(); at += 2) {
        const std::string_view before = pieces[at - 2];
        const std::string_view head = trim(before.substr(before.find_last_of(",{") + 1));
        if (pieces[at].starts_with(':') && !numeric_event(head) && !cache_event_name(head) &&
            !contains(head, ":")) {
            return true;
        }
    }
    return false;
}

/// Empty if perf's grammar takes the list.
std::string_view fault_of(const std::string& list) {
    if (has_colon_after_terms(list)) {
        return "modifiers follow the closing slash directly, without a colon";
    }
    if (trim(list).ends_with(',')) {
        return "the list ends with a comma, and a space after a comma ends the list";
    }
    if (contains(list, "=0X")) {
        return "the x of 0x must be in lower case";
    }
    const bool capital_r = std::ranges::any_of(words(list, ",{}: "), [](std::string_view word) {
        return word.size() > 2 && word.starts_with('R') && parse_hex(word.substr(1)) &&
               std::ranges::any_of(word, is_digit);
    });
    if (std::ranges::any_of(words(list, ",{}: "), [](std::string_view word) {
            return word.starts_with("r0x") && parse_hex(word.substr(1));
        })) {
        return "a raw code has no 0x after its r";
    }
    return capital_r ? "the r of a raw code must be in lower case" : "";
}

void check_list(Review& review, std::size_t index) {
    const PerfOption& option = review.command.options[index];
    const std::string_view fault = fault_of(option.value->value);
    if (fault.empty() || is_unresolved(option.value->value)) {
        return;
    }
    const std::string list = replace_all(spelling(option.groups), "=0X", "=0x");
    review.report("syntax", Severity::error, std::vector{option.value->value},
                  fmt::format("perf cannot parse {}: {}.", option.value->value, fault),
                  {[index, list](PerfCommand& command) {
                      command.options[index].value = plain_word(list);
                      command.options[index].groups = parse_event_list(list);
                  }});
}

void check_late_events(Review& review) {
    const std::vector<ShellWord>& workload = review.command.workload;
    const auto late = std::ranges::find(workload, "-e", &ShellWord::value);
    if (!review.command.has("event") && late != workload.end() && late + 1 != workload.end() &&
        workload.front().value != "--") {
        review.report(
            "workload-option", Severity::note, std::vector{(late + 1)->value},
            fmt::format("perf's options end at '{}', so '-e {}' goes to that program, and "
                        "perf uses its default events.",
                        workload.front().value, (late + 1)->value));
    }
}

/// Only names that no program is likely to have: "cycles" and "r3f24", but not "cs" or "read".
bool is_event_list(const Review& review, const std::string& word) {
    if (word.empty() || word.starts_with('.') || word.starts_with('/') || is_unresolved(word)) {
        return false;
    }
    const auto is_event = [](const UsedEvent& event) {
        const bool is_compound = event.text.find_first_of(".-/") != std::string::npos;
        return !event.generic_name.empty() ||
               (event.kind == EventKind::hardware &&
                (is_compound || (event.by_code && std::ranges::any_of(event.text, is_digit)))) ||
               (is_compound && find_other_event(event.spec.name) != nullptr);
    };
    try {
        const PerfCommand list{
            .options = {{"event", "", plain_word(word), parse_event_groups(word)}}};
        return std::ranges::any_of(resolve_events(list, review.database, review.cpu), is_event);
    } catch (const UsageError&) {
        return false;
    }
}

/// Takes the workload's first `count` words, and adds `list` to the command's events.
Repair move_to_events(std::ptrdiff_t count, std::string list) {
    return {[count, list = std::move(list)](PerfCommand& command) {
        command.workload.erase(command.workload.begin(), command.workload.begin() + count);
        command.remove("implied");
        if (command.options.empty() || command.options.back().name != "event") {
            command.options.push_back({"event", "-e ", plain_word(list), parse_event_groups(list)});
            return;
        }
        PerfOption& last = command.options.back();
        std::ranges::move(parse_event_groups(list), std::back_inserter(last.groups));
        last.value = plain_word(spelling(last.groups, last.value->value + "," + list));
    }};
}

/// Events after a space, or without their -e, are the program that perf tries to run.
bool check_events_as_workload(Review& review) {
    const std::vector<ShellWord>& workload = review.command.workload;
    if (workload.empty()) {
        return false;
    }
    const std::string& first = workload.front().value;
    if (!first.empty() && trim(first).empty()) {
        review.report("syntax", Severity::error, std::vector{first},
                      "perf is given a blank as the program to run. If a backslash is to continue "
                      "the line, no space may follow it.");
        return true;
    }
    const bool is_lone_comma = first == "," && workload.size() > 1;
    const std::string list =
        is_lone_comma ? workload[1].value : first.substr(first.starts_with(',') ? 1 : 0);
    if (!is_event_list(review, list)) {
        return false;
    }
    review.report(
        "workload-option", Severity::warning, std::vector{list},
        fmt::format("perf takes '{}' for the program to run, and does not count {}. Events "
                    "follow -e, with commas and no spaces between them.",
                    first, list),
        move_to_events(is_lone_comma ? 2 : 1, list));
    return true;
}

/// Text that has been through a word processor or a web page.
bool check_dash(Review& review) {
    const std::vector<ShellWord>& workload = review.command.workload;
    const auto plain = workload.empty() ? std::nullopt : with_plain_dash(workload.front().value);
    if (!plain) {
        return false;
    }
    // One dash can stand for both "-" before several letters and "--" before a name.
    const std::string name = plain->substr(2, plain->find('=') - 2);
    const bool is_name =
        plain->size() == 2 ||
        std::ranges::count(known_options(review.command.mode), name, &KnownOption::name) != 0;
    const std::string meant = is_name ? *plain : plain->substr(1);
    review.report(
        "syntax", Severity::error, std::vector{workload.front().value},
        fmt::format("{} starts with a typographic dash, so it is taken for the program "
                    "to run and not for the option {}.",
                    workload.front().value, meant),
        {[meant](PerfCommand& command) { command.workload.front() = plain_word(meant); }});
    return true;
}

} // namespace

void check_syntax(Review& review) {
    if (review.command.mode == PerfMode::specs) {
        return;
    }
    for (std::size_t index = 0; index < review.command.options.size(); ++index) {
        const PerfOption& option = review.command.options[index];
        if (option.name == "event") {
            check_list(review, index);
        } else if (option.name.empty()) {
            review.report(
                "unknown-option", Severity::note, std::vector{option.lead},
                fmt::format("{} has no option {} in {}. evcheck reads on as if it took no value.",
                            command_name(review.command.mode), option.lead,
                            review.command.mode == PerfMode::likwid ? "LIKWID 5.2"
                                                                    : "Linux 6.1 or 6.12"));
        }
    }
    for (const UsedEvent& event : review.events) {
        if (review.command.mode != PerfMode::likwid) {
            check_grammar(review, event);
        }
    }
    if (!check_dash(review) &&
        (review.command.mode == PerfMode::likwid || !check_events_as_workload(review))) {
        check_late_events(review);
    }
}

} // namespace evcheck::commands
