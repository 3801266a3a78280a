#include "cli/arguments.hpp"

#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"

#include <CLI/CLI.hpp>
#include <fmt/core.h>

#include <algorithm>

namespace evcheck::cli {
namespace {

template <typename Value>
void add(CLI::App& app, const std::string& name, Value& target) {
    const bool positional = !name.starts_with('-');
    if constexpr (std::is_same_v<Value, bool>) {
        app.add_flag(name, target);
    } else if constexpr (std::is_same_v<Value, std::vector<std::string>>) {
        // Through the raw results: CLI11's own conversion gives "[a,b]" and "{}" special meanings.
        CLI::Option* option = app.add_option(name, [&target](const CLI::results_t& results) {
            target = results;
            return true;
        });
        option->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
        if (positional) {
            option->expected(-1)->allow_extra_args();
        }
    } else if constexpr (std::is_same_v<Value, std::string>) {
        app.add_option(name, target)->required(positional);
    } else {
        using Inner = typename Value::value_type;
        app.add_option_function<Inner>(name, [&target](const Inner& value) { target = value; });
    }
}

std::vector<std::string>* variadic_positional(const Options& options) {
    for (const Option& option : options.all()) {
        auto* const* list = std::get_if<std::vector<std::string>*>(&option.target);
        if (list != nullptr && !option.name.starts_with('-')) {
            return *list;
        }
    }
    return nullptr;
}

std::string describe_extra(const std::string& word, const Options& options) {
    if (!word.starts_with('-') || word == "-" || word == "--") {
        return fmt::format("unexpected argument '{}'", printable(word));
    }
    std::vector<std::string> names;
    std::ranges::transform(options.all(), std::back_inserter(names), &Option::name);
    const std::string_view name = before_any_of(word, "=");
    const std::vector<std::string> nearest = nearest_names(name, names, 1);
    return fmt::format("unknown option '{}'{}", printable(name),
                       nearest.empty() ? "" : fmt::format(" (nearest: {})", nearest.front()));
}

} // namespace

void parse_arguments(std::string_view command, const Options& options,
                     std::vector<std::string> arguments) {
    CLI::App app;
    app.set_help_flag();
    for (const Option& option : options.all()) {
        std::visit([&](auto* target) { add(app, option.name, *target); }, option.target);
    }
    // What follows "--" is another program's command line and must arrive untouched.
    std::vector<std::string> verbatim;
    std::vector<std::string>* rest = variadic_positional(options);
    if (const auto mark = std::ranges::find(arguments, "--");
        rest != nullptr && mark != arguments.end()) {
        verbatim.assign(mark + 1, arguments.end());
        arguments.erase(mark, arguments.end());
    }
    std::ranges::reverse(arguments);
    const auto refuse = [&](std::string_view cause) {
        throw UsageError(fmt::format("{}; see 'evcheck {} --help'", cause, command));
    };
    try {
        app.parse(arguments);
    } catch (const CLI::ExtrasError&) {
        refuse(describe_extra(app.remaining().front(), options));
    } catch (const CLI::ParseError& error) {
        refuse(replace_all(error.what(), ": 1 required TEXT missing", " needs a value"));
    }
    if (rest != nullptr) {
        rest->insert(rest->end(), verbatim.begin(), verbatim.end());
    }
}

} // namespace evcheck::cli
