// The values that a script's variables may have at one point of it.
#pragma once

#include "validator/commands/shell/text.hpp"

#include <map>
#include <memory>
#include <optional>
#include <set>

namespace evcheck::commands::shell {

/// An array; a plain variable has one element. Nothing if only a running shell would know.
using Value = std::optional<std::vector<Text>>;

/// Steps through the combinations of the alternatives that an expansion meets.
class Choices {
public:
    /// Those with the same `fork` go together, as do two variables that one `if` sets.
    std::size_t pick(const std::string& fork, std::size_t count);
    /// False after the last combination.
    bool next();

private:
    struct Pick {
        std::string fork;
        std::size_t count = 0;
        std::size_t taken = 0;
    };
    std::vector<Pick> picks_;
};

class Variables {
public:
    const Value& get(const std::string& name, Choices& choices) const;
    void set(const std::string& name, Value value);
    void mark_exported(const std::string& name) { exported_.insert(name); }
    /// Gives the variable the values that it has there.
    void restore(const std::string& name, const Variables& earlier);
    /// Makes each variable unknown that differs there, and returns whether one was known.
    bool forget_changes(const Variables& earlier);

    Variables environment() const;
    std::size_t size() const { return variables_.size() + exported_.size(); }

    /// After one of several paths, of which there is at least one. `fork` is new each time.
    static Variables merge(const std::vector<Variables>& paths, const std::string& fork);

private:
    struct Variable {
        std::vector<Value> alternatives;
        std::string fork;
    };
    const std::shared_ptr<const Variable>& find(const std::string& name) const;

    std::map<std::string, std::shared_ptr<const Variable>> variables_;
    std::set<std::string> exported_;
};

} // namespace evcheck::commands::shell
