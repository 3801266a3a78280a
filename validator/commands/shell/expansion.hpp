// Words to fields. What only a running shell would know stays in them as "$NAME" or "$(...)".
#pragma once

#include "validator/commands/shell/syntax.hpp"
#include "validator/commands/shell/variables.hpp"

#include <functional>

namespace evcheck::commands::shell {

class Expansion {
public:
    /// Follows the commands of a substitution, and gives their output if that is known.
    using Substitute = std::function<std::optional<Text>(const Node&)>;

    Expansion(const Variables& variables, Choices& choices, Substitute substitute)
        : variables_(variables), choices_(choices), substitute_(std::move(substitute)) {}

    std::vector<Field> fields(const std::vector<Word>& words);
    /// With braces expanded too, as in the list of a loop or an array.
    std::vector<Text> items(const std::vector<Word>& words);
    /// Not split, as in an assignment.
    Text text(const std::vector<Part>& parts);
    /// The bytes that variables and braces have given so far.
    std::size_t produced() const { return produced_; }
    /// What stands between an array's brackets, with a lone variable expanded.
    std::string key(std::string index, bool is_number);

private:
    std::vector<Text> values(const Part& part);
    Value parameter(const Part& part);
    Value element(const Part& part, const std::vector<Text>& array);
    Value with_default(const Part& part, const Value& value);
    std::optional<Text> edited(const Part& part, const Text& value);
    std::string separators();
    void add_fields(const Word& word, std::vector<Field>& fields);

    const Variables& variables_;
    Choices& choices_;
    Substitute substitute_;
    std::size_t produced_ = 0;
};

/// The elements with a separator, which counts as written at `origin`.
Text joined(const std::vector<Text>& elements, std::string_view separator, const Origin& origin);
bool is_known(const Text& text);
/// An element of an associative array is kept as "[key]=value". Nothing for any other.
std::optional<std::string> key_of(const Text& element);

} // namespace evcheck::commands::shell
