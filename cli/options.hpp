// A command's options as plain data. Only arguments.cpp sees CLI11, which is slow to compile.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace evcheck::cli {

/// A bool is a flag, and a vector may be repeated.
using OptionTarget =
    std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*,
                 std::optional<unsigned>*, std::optional<double>*>;

struct Option {
    std::string name; // "--cpu"; without dashes, a positional argument such as "FILE"
    std::string value_name;
    OptionTarget target;
    std::string help;
};

class Options {
public:
    void flag(std::string name, bool& target, std::string help) {
        all_.push_back({std::move(name), "", &target, std::move(help)});
    }
    template <typename Value>
    void value(std::string name, std::string value_name, Value& target, std::string help) {
        all_.push_back({std::move(name), std::move(value_name), &target, std::move(help)});
    }
    /// A std::string is required. A vector takes all that remain, those after "--" too.
    template <typename Value>
    void positional(std::string name, Value& target, std::string help) {
        all_.push_back({std::move(name), "", &target, std::move(help)});
    }

    /// For a shared option that means something else in this command.
    void reword(std::string_view name, const std::string& help) {
        for (Option& option : all_) {
            option.help = option.name == name ? help : option.help;
        }
    }

    const std::vector<Option>& all() const { return all_; }

private:
    std::vector<Option> all_;
};

} // namespace evcheck::cli
