// Values and combinations of options that perf refuses, from data/commands/option_limits.txt.
#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/command_options.hpp"
#include "validator/commands/rules.hpp"
#include "validator/embedded.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace evcheck::commands {
namespace {

enum class OptionLimit { number, numbers, first_of, each_of, needs, excludes, after, before };

using OptionWords = std::vector<std::string_view>;

bool is_decimal(std::string_view text) {
    text = trim(text);
    text.remove_prefix(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
    return !text.empty() && std::ranges::all_of(text, is_digit);
}

/// "-p, -t or -a".
std::string any_of_options(PerfMode mode, const OptionWords& names) {
    std::string text;
    for (const std::string_view name : names) {
        const auto known = std::ranges::find(known_options(mode), name, &KnownOption::name);
        text += text.empty() ? "" : name == names.back() ? " or " : ", ";
        text += known->letter != 0 ? std::string{'-', known->letter} : fmt::format("--{}", name);
    }
    return text;
}

/// What the value should be, if it is not; else empty.
std::string wanted_value(OptionLimit limit, const OptionWords& choices, std::string_view value) {
    const OptionWords parts = split(value, ',');
    const auto is_choice = [&](std::string_view word) {
        return std::ranges::count(choices, limit == OptionLimit::each_of ? to_lower(word) : word) !=
               0;
    };
    const std::string listed = join({choices.begin(), choices.end()}, ", ");
    switch (limit) {
    case OptionLimit::number:
        return is_decimal(value) ? "" : "a whole decimal number";
    case OptionLimit::numbers:
        return std::ranges::all_of(words(value, ", "), is_decimal) ? "" : "numbers, not names";
    case OptionLimit::first_of:
        return is_choice(parts.front()) ? "" : "one of " + listed;
    default:
        return std::ranges::all_of(parts, is_choice) ? "" : "a list of " + listed;
    }
}

Repair set_option(const PerfOption& option, std::uint64_t value) {
    return {[name = option.name, value](PerfCommand& command) {
        command.set_value(name, std::to_string(value));
    }};
}

void check_option_value(Review& review, const PerfOption& option, OptionLimit limit,
                        const OptionWords& choices) {
    const std::string& value = option.value->value;
    const std::string wanted = is_unresolved(value) ? "" : wanted_value(limit, choices, value);
    if (!wanted.empty()) {
        const auto number = limit == OptionLimit::number ? parse_number(value) : std::nullopt;
        review.report("syntax", Severity::error, std::vector{option_label(option)},
                      fmt::format("perf refuses '{}' after {}, which takes {}.", value,
                                  option_label(option), wanted),
                      number ? set_option(option, *number) : Repair{});
    }
}

/// The rest of a sentence that starts "perf refuses OPTION"; empty if it does not.
std::string clash_of(const Review& review, std::size_t index, OptionLimit limit,
                     const OptionWords& others) {
    const PerfCommand& command = review.command;
    const std::span<const PerfOption> options(command.options);
    const bool by_order = limit == OptionLimit::after || limit == OptionLimit::before;
    const auto searched = by_order ? options.first(index) : options;
    const auto other = std::ranges::find_if(searched, [&](const PerfOption& option) {
        return std::ranges::count(others, option.name) != 0;
    });
    if (other != searched.end()) {
        return limit == OptionLimit::excludes ? "together with " + option_label(*other)
               : limit == OptionLimit::before ? "after " + option_label(*other) + "; put it first"
                                              : "";
    }
    const bool has_target =
        command.has_workload() || command.has("pid") || command.has("tid") || command.has("cpu");
    const bool is_system_wide = !has_target || counts_only_uncore(review);
    if (command.has("unresolved") ||
        (is_system_wide && std::ranges::count(others, "all-cpus") != 0)) {
        return "";
    }
    return limit == OptionLimit::needs   ? "without " + any_of_options(command.mode, others)
           : limit == OptionLimit::after ? "unless the events that it applies to come before it"
                                         : "";
}

/// perf reads the value with atoi(), which stops at the first letter.
void check_frequency(Review& review, const PerfOption& option) {
    const std::string& value = option.value->value;
    if (equals_ignoring_case(value, "max") || is_unresolved(value)) {
        return;
    }
    const std::string digits = value.substr(0, value.find_first_not_of("0123456789"));
    const std::uint64_t hertz = parse_number(digits).value_or(0);
    if (hertz == 0 && !review.command.has("count")) {
        review.report(
            "syntax", Severity::error, std::vector{option_label(option)},
            fmt::format("perf refuses '{}' after {}, which takes a number above 0, or max.", value,
                        option_label(option)));
    } else if (digits != value) {
        const bool is_kilo = starts_with_ignoring_case(value.substr(digits.size()), "k");
        review.report(
            "syntax", Severity::warning, std::vector{option_label(option)},
            fmt::format("perf reads only the leading digits of {} {}, and samples at {} Hz.",
                        option_label(option), value, hertz),
            is_kilo ? set_option(option, hertz * 1000) : Repair{});
    }
}

} // namespace

void check_options(Review& review) {
    static const std::vector<DataRow> rows =
        parse_data_rows(validator_data::text("commands/option_limits.txt"));
    const PerfCommand& command = review.command;
    for (const DataRow& row : rows) {
        if (std::ranges::count(row.list("subcommands"), to_string(command.mode)) == 0) {
            continue;
        }
        const auto limit =
            row.choice<OptionLimit>("limit", {"number", "numbers", "first-of", "each-of", "needs",
                                              "excludes", "after", "before"});
        const OptionWords names = row.list("options");
        for (std::size_t index = 0; index < command.options.size(); ++index) {
            const PerfOption& option = command.options[index];
            if (std::ranges::count(names, option.name) == 0) {
                continue;
            }
            if (limit < OptionLimit::needs) {
                check_option_value(review, option, limit, row.list("words"));
                continue;
            }
            if (const std::string clash = clash_of(review, index, limit, row.list("words"));
                !clash.empty()) {
                review.report("syntax", Severity::error, std::vector{option_label(option)},
                              fmt::format("perf refuses {} {}.", option_label(option), clash));
            }
            break; // a repeated option has the same company
        }
    }
    if (const auto frequency = std::ranges::find(command.options, "freq", &PerfOption::name);
        frequency != command.options.end()) {
        check_frequency(review, *frequency);
    }
}

} // namespace evcheck::commands
