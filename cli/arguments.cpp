#include "cli/arguments.hpp"

#include "eventdb/support/error.hpp"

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
    try {
        app.parse(arguments);
    } catch (const CLI::ParseError& error) {
        throw UsageError(fmt::format("{}; see 'evcheck {} --help'", error.what(), command));
    }
    if (rest != nullptr) {
        rest->insert(rest->end(), verbatim.begin(), verbatim.end());
    }
}

} // namespace evcheck::cli
