#include "eventdb/support/text.hpp"
#include "validator/commands/shell/walker.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

namespace evcheck::commands::shell {
namespace {

// A step is about the cost of copying a byte with its origin.
constexpr std::size_t most_steps = 20'000'000;
constexpr std::size_t steps_per_node = 50;
constexpr unsigned deepest_walk = 400;
constexpr std::size_t most_combinations = 256;

} // namespace

ScriptCalls find_calls(std::string_view script) {
    return Walker().walk_script(parse_script(Text::of_script(script)));
}

ScriptCalls Walker::walk_script(Node script) {
    scripts_.push_back(std::make_unique<Node>(std::move(script)));
    try {
        walk(*scripts_.front());
    } catch (const TooLong& stop) {
        found_.gaps.push_back({stop.offset, "the rest of the script: its loops and functions take "
                                            "too many steps to follow"});
    }
    for (Call& call : found_unreached_.calls) {
        if (!reached_.contains(call.offset)) {
            found_.calls.push_back(std::move(call));
        }
    }
    for (Gap& gap : found_unreached_.gaps) {
        if (!reached_.contains(gap.offset)) {
            found_.gaps.push_back(std::move(gap));
        }
    }
    std::ranges::stable_sort(found_.calls, {}, &Call::offset);
    return std::move(found_);
}

void Walker::spend(const Node& node, std::size_t steps) {
    steps_ += steps;
    if (steps_ > most_steps || depth_ > deepest_walk) {
        throw TooLong{node.offset};
    }
}

void Walker::add_gap(const Node& node, std::string what) {
    (is_reached_ ? found_ : found_unreached_).gaps.push_back({node.offset, std::move(what)});
}

Walker::Status Walker::walk(const Node& node) {
    if (state_.flow != Flow::onward) {
        walk_unreached(node);
        return std::nullopt;
    }
    spend(node, steps_per_node + state_.variables.size());
    ++depth_;
    for (const auto& target : node.redirections) {
        for_each_choice(node, [&](Expansion& expansion, Choices&) {
            if (const Text text = expansion.text(target->parts); mentions_call(text.bytes)) {
                walk_text(node, text, state_.variables.environment());
            }
        });
    }
    const Status status = walk_node(node);
    --depth_;
    return status;
}

Walker::Status Walker::walk_node(const Node& node) {
    Status status;
    switch (node.kind) {
    case Node::Kind::simple:
        return walk_simple(node);
    case Node::Kind::sequence:
        for (const Node& child : node.children) {
            status = walk(child);
        }
        return status;
    case Node::Kind::both:
    case Node::Kind::either:
        return walk_chain(node);
    case Node::Kind::negation:
        status = walk(node.children.front());
        return status ? Status(!*status) : status;
    case Node::Kind::subshell:
        for (const Node& child : node.children) {
            walk_subshell(child, state_.variables);
        }
        state_.output.reset();
        break;
    case Node::Kind::branches:
        walk_branches(node, 0);
        break;
    case Node::Kind::cases:
        walk_cases(node);
        break;
    case Node::Kind::each:
        walk_each(node);
        break;
    case Node::Kind::repeat:
        walk_repeat(node);
        break;
    case Node::Kind::function:
        functions_[node.name] = &node.children.front();
        walk_unreached(node.children.front());
        break;
    }
    return std::nullopt;
}

/// Its commands are checked with no variable known, unless some other path does reach them.
void Walker::walk_unreached(const Node& node) {
    State before = std::exchange(state_, {});
    const bool was_reached = std::exchange(is_reached_, false);
    walk(node);
    is_reached_ = was_reached;
    state_ = std::move(before);
}

std::optional<Text> Walker::walk_subshell(const Node& node, Variables variables) {
    State before = std::exchange(state_, {.variables = std::move(variables), .output = Text{}});
    walk(node);
    return std::exchange(state_, std::move(before)).output;
}

Walker::Status Walker::fork(std::size_t paths,
                            const std::function<Status(std::size_t)>& walk_path) {
    if (paths == 1) {
        return walk_path(0);
    }
    const State before = state_;
    State after{.flow = Flow::out_of_shell, .locals = before.locals};
    std::vector<Variables> ends;
    std::set<Status> statuses;
    for (std::size_t path = 0; path < paths; ++path) {
        state_ = before;
        statuses.insert(walk_path(path));
        after.flow = std::min(after.flow, state_.flow);
        if (state_.locals.size() > after.locals.size()) {
            after.locals = state_.locals;
        }
        if (state_.flow != Flow::out_of_shell) {
            ends.push_back(std::move(state_.variables));
        }
    }
    if (!ends.empty()) {
        after.variables = Variables::merge(ends, std::to_string(++forks_));
    }
    state_ = std::move(after);
    return statuses.size() == 1 ? *statuses.begin() : std::nullopt;
}

Walker::Status Walker::walk_chain(const Node& node) {
    const bool goes_on = node.kind == Node::Kind::both;
    Status status = goes_on;
    // In "a && x=1 && b $x" the last command runs only with x set, so the paths join at the end.
    std::vector<State> ends;
    for (const Node& child : node.children) {
        if (status == !goes_on) {
            walk_unreached(child);
            continue;
        }
        if (!status) {
            ends.push_back(state_);
        }
        status = walk(child);
    }
    ends.push_back(std::move(state_));
    state_ = {};
    fork(ends.size(), [&](std::size_t path) {
        state_ = std::move(ends[path]);
        return std::nullopt;
    });
    return ends.size() == 1 || status == !goes_on ? status : std::nullopt;
}

void Walker::walk_branches(const Node& node, std::size_t first) {
    const std::vector<Node>& parts = node.children;
    const Status holds = walk(parts[first]);
    if (first + 1 == parts.size()) {
        return;
    }
    ++depth_;
    for (std::size_t at = first + 1; holds && at < parts.size(); ++at) {
        if (*holds ? at > first + 1 : at == first + 1) {
            walk_unreached(parts[at]);
        }
    }
    fork(holds ? 1 : 2, [&](std::size_t path) {
        if (holds.value_or(path == 0)) {
            walk(parts[first + 1]);
        } else {
            walk_branches(node, first + 2);
        }
        return std::nullopt;
    });
    --depth_;
}

void Walker::walk_cases(const Node& node) {
    const std::size_t none = node.children.size();
    std::set<std::size_t> taken;
    for_each_choice(node, [&](Expansion& expansion, Choices&) {
        const Text subject = expansion.text(node.words.front().parts);
        for (std::size_t arm = 0; arm < none; ++arm) {
            for (const Word& word : node.children[arm].words) {
                const Text pattern = expansion.text(word.parts);
                const bool certain =
                    node.name.empty() &&
                    (pattern.bytes == "*" ||
                     (is_known(subject) && is_known(pattern) && !contains(pattern.bytes, "(")));
                if (!certain || ::fnmatch(pattern.bytes.c_str(), subject.bytes.c_str(), 0) == 0) {
                    taken.insert(arm);
                    if (certain) {
                        return;
                    }
                }
            }
        }
        taken.insert(none);
    });
    for (std::size_t arm = 0; arm < none; ++arm) {
        if (!taken.contains(arm)) {
            walk_unreached(node.children[arm]);
        }
    }
    const std::vector<std::size_t> arms(taken.begin(), taken.end());
    fork(arms.size(), [&](std::size_t path) {
        return arms[path] == none ? std::nullopt : walk(node.children[arms[path]]);
    });
}

/// Returns whether the loop goes on.
bool Walker::end_pass() {
    const Flow flow = state_.flow;
    state_.flow = flow <= Flow::out_of_loop ? Flow::onward : flow;
    return flow <= Flow::next_pass;
}

void Walker::walk_each(const Node& node) {
    std::vector<std::vector<Text>> lists;
    for_each_choice(node, [&](Expansion& expansion, Choices&) {
        lists.push_back(expansion.items(node.words));
    });
    fork(lists.size(), [&](std::size_t path) {
        if (lists[path].empty()) {
            walk_unreached(node.children.front());
        }
        for (const Text& item : lists[path]) {
            // An item that is not known goes by the loop's own name.
            const bool is_opaque = item.bytes == "$(...)" || item.bytes == "$@";
            state_.variables.set(node.name, is_opaque ? Value() : std::vector{item});
            if (is_known(item)) {
                walk(node.children.front());
            } else {
                walk_repeat(node);
            }
            if (!end_pass()) {
                break;
            }
        }
        return std::nullopt;
    });
}

/// The first pass has the values from before the loop. What it changes is unknown from then on.
void Walker::walk_repeat(const Node& node) {
    if (node.kind == Node::Kind::repeat) {
        for (const std::string_view name : words(node.name, " \t\n()[]{}<>=!+-*/%&|^?:;,$")) {
            state_.variables.set(std::string(name), {});
        }
    }
    state_.output.reset();
    for (bool changed = true; changed && state_.flow == Flow::onward;) {
        const Variables before = state_.variables;
        for (const Node& child : node.children) {
            walk(child);
        }
        state_.flow = Flow::onward; // there may be no pass at all
        changed = state_.variables.forget_changes(before);
    }
}

void Walker::for_each_choice(const Node& node,
                             const std::function<void(Expansion&, Choices&)>& expand) {
    const Variables variables = state_.variables;
    Choices choices;
    std::size_t tried = 0;
    do {
        // One last combination with nothing known stands for all that are left out.
        const Variables unknown;
        const bool is_last = ++tried > most_combinations;
        Expansion expansion(is_last ? unknown : variables, choices,
                            [&](const Node& body) { return walk_subshell(body, variables); });
        expand(expansion, choices);
        spend(node, steps_per_node + variables.size() + expansion.produced());
    } while (tried <= most_combinations && choices.next());
}

} // namespace evcheck::commands::shell
