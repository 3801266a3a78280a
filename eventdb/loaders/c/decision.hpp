// Follows a function's `if` and `switch` statements, to see what it chooses for one CPU.
#pragma once

#include "eventdb/loaders/c/expression.hpp"

#include <map>

namespace evcheck::c {

/// Names that stand for themselves, as numbers that no source spells out.
class Symbols {
public:
    std::uint64_t number_of(std::string_view name);
    /// Empty for any other number.
    std::string_view name_of(std::uint64_t number) const;

private:
    std::map<std::string, std::uint64_t, std::less<>> numbers_;
    std::vector<std::string_view> names_;
};

/// Knows assignments, `if`, `switch`, `break` and `return`. Loops and `goto` are Unreadable, so it
/// always ends. Variables share one scope, and a member goes by its own name.
class Decision {
public:
    /// `call` gives the result of a function, and may itself use follow().
    explicit Decision(Scope::Lookup call) : call_(std::move(call)) {}

    void set(std::string_view variable, std::uint64_t value) { variables_[variable] = value; }
    std::optional<std::uint64_t> get(std::string_view variable) const;

    /// What the statements return, or 0. Throws Unreadable.
    std::uint64_t follow(Tokens body, const Scope& constants);

private:
    enum class Flow { onward, broken, returned };

    Flow statements(Tokens tokens, const Scope& scope);
    Flow statement(Tokens tokens, const Scope& scope);
    Flow choose_case(Tokens body, std::uint64_t value, const Scope& scope);
    void assign(Tokens tokens, const Scope& scope);
    std::size_t length_of_first(Tokens tokens, unsigned depth = 0);

    Scope::Lookup call_;
    std::map<std::string_view, std::optional<std::uint64_t>> variables_;
    std::uint64_t result_ = 0;
    unsigned depth_ = 0;
    std::size_t steps_ = 0;
};

} // namespace evcheck::c
