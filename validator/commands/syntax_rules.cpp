// Spellings that evcheck understands and perf does not.
#include "eventdb/support/text.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

/// Empty if perf's grammar takes the list.
std::string_view fault_of(const std::string& list) {
    if (contains(list, "/:")) {
        return "modifiers follow the closing slash directly, without a colon";
    }
    if (contains(list, "=0X")) {
        return "a hex number starts with a small 0x";
    }
    const bool capital_r = std::ranges::any_of(words(list, ",{}: "), [](std::string_view word) {
        return word.size() > 2 && word.starts_with('R') && parse_hex(word.substr(1)) &&
               std::ranges::any_of(word, is_digit);
    });
    return capital_r ? "a raw code starts with a small r" : "";
}

void check_list(Review& review, std::size_t index) {
    const PerfOption& option = review.command.options[index];
    const std::string_view fault = fault_of(option.value->value);
    if (fault.empty()) {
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

void check_repeated_modifier(Review& review, const UsedEvent& event) {
    EventSpec spec = event.spec;
    spec.modifiers.clear();
    for (const char letter : event.spec.modifiers) {
        if (letter == 'p' || spec.modifiers.find(letter) == std::string::npos) {
            spec.modifiers += letter;
        }
    }
    if (spec != event.spec && event.kind != EventKind::unknown) {
        review.report("syntax", Severity::error, event,
                      fmt::format("perf cannot parse {}: only p may be repeated.", event.text),
                      replace_event(event, spec));
    }
}

void check_late_events(Review& review) {
    const std::vector<ShellWord>& workload = review.command.workload;
    const auto late = std::ranges::find(workload, "-e", &ShellWord::value);
    if (review.events.empty() && late != workload.end() && late + 1 != workload.end() &&
        workload.front().value != "--") {
        review.report(
            "workload-option", Severity::note, std::vector{(late + 1)->value},
            fmt::format("perf's options end at '{}', so '-e {}' goes to that program, and "
                        "perf uses its default events.",
                        workload.front().value, (late + 1)->value));
    }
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
            review.report("unknown-option", Severity::note, std::vector{option.lead},
                          fmt::format("perf {} has no option {} in Linux 6.1 or 6.12. It is read "
                                      "here as one that takes no separate value.",
                                      to_string(review.command.mode), option.lead));
        }
    }
    for (const UsedEvent& event : review.events) {
        check_repeated_modifier(review, event);
    }
    check_late_events(review);
}

} // namespace evcheck::commands
