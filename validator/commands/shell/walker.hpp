// Follows every path through a script. walk_flow.cpp has the compound commands, and
// walk_commands.cpp the simple ones.
#pragma once

#include "validator/commands/shell/calls.hpp"
#include "validator/commands/shell/expansion.hpp"

namespace evcheck::commands::shell {

class Walker {
public:
    ScriptCalls walk_script(Node script);

private:
    /// Whether a command succeeds, where that follows from the script alone.
    using Status = std::optional<bool>;
    enum class Flow { onward, next_pass, out_of_loop, out_of_function, out_of_shell };

    struct State {
        Variables variables;
        Flow flow = Flow::onward;
        std::vector<std::string> locals;
        std::optional<Text> output; // inside $(...), for as long as it is known
    };

    struct Invocation {
        std::vector<Field> words;
        std::vector<std::pair<std::string, Value>> assignments;
    };

    struct TooLong {
        std::uint32_t offset = 0;
    };

    Status walk(const Node& node);
    Status walk_node(const Node& node);
    void walk_unreached(const Node& node);
    std::optional<Text> walk_subshell(const Node& node, Variables variables);
    /// Each path starts from the present state.
    Status fork(std::size_t paths, const std::function<Status(std::size_t)>& walk_path);
    Status walk_chain(const Node& node);
    void walk_branches(const Node& node, std::size_t first);
    void walk_cases(const Node& node);
    void walk_each(const Node& node);
    void walk_repeat(const Node& node);
    bool end_pass();

    /// Calls `expand` once for each combination of the values that the variables may have.
    void for_each_choice(const Node& node, const std::function<void(Expansion&, Choices&)>& expand);
    Value assigned_value(const Assignment& assignment, Expansion& expansion, Choices& choices);
    Status walk_simple(const Node& node);
    Status invoke(const Node& node, const Invocation& invocation);
    bool change_variables(const Node& node, const Invocation& invocation);
    bool change_flow(const std::string& name);
    void call_function(const Node& body, const Invocation& invocation);
    void print(const Node& node, const Invocation& invocation);
    void run_program(const Node& node, const Invocation& invocation);
    void walk_text(const Node& node, const Text& text, const std::optional<Variables>& environment);
    void add_gap(const Node& node, std::string what);
    void spend(const Node& node, std::size_t steps);

    State state_;
    std::map<std::string, const Node*> functions_;
    std::vector<std::unique_ptr<Node>> scripts_; // which the functions point into
    bool is_reached_ = true;
    std::set<std::uint32_t> reached_;
    ScriptCalls found_;
    ScriptCalls found_unreached_;
    std::size_t steps_ = 0;
    std::size_t forks_ = 0;
    unsigned depth_ = 0;
};

} // namespace evcheck::commands::shell
