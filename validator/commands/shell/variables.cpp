#include "validator/commands/shell/variables.hpp"

#include <algorithm>

namespace evcheck::commands::shell {
namespace {

/// Beyond these, one unknown value stands for the rest.
constexpr std::size_t most_alternatives = 32;

} // namespace

std::size_t Choices::pick(const std::string& fork, std::size_t count) {
    const auto found = std::ranges::find(picks_, fork, &Pick::fork);
    if (found == picks_.end()) {
        picks_.push_back({fork, count});
        return 0;
    }
    return found->taken;
}

bool Choices::next() {
    while (!picks_.empty() && ++picks_.back().taken == picks_.back().count) {
        picks_.pop_back();
    }
    return !picks_.empty();
}

const std::shared_ptr<const Variables::Variable>& Variables::find(const std::string& name) const {
    static const auto unknown = std::make_shared<const Variable>(Variable{{Value()}, ""});
    const auto found = variables_.find(name);
    return found == variables_.end() ? unknown : found->second;
}

const Value& Variables::get(const std::string& name, Choices& choices) const {
    const Variable& variable = *find(name);
    const std::size_t count = variable.alternatives.size();
    return variable.alternatives.at(count == 1 ? 0 : choices.pick(variable.fork, count));
}

void Variables::set(const std::string& name, Value value) {
    if (value) {
        variables_[name] = std::make_shared<const Variable>(Variable{{std::move(value)}, ""});
    } else {
        variables_.erase(name);
    }
}

void Variables::restore(const std::string& name, const Variables& earlier) {
    variables_[name] = earlier.find(name);
}

bool Variables::forget_changes(const Variables& earlier) {
    bool was_known = false;
    for (const auto& [name, variable] : earlier.variables_) {
        was_known = was_known || find(name)->alternatives != variable->alternatives;
    }
    std::erase_if(variables_, [&](const auto& entry) {
        return earlier.find(entry.first)->alternatives != entry.second->alternatives;
    });
    return was_known;
}

Variables Variables::environment() const {
    Variables inherited;
    inherited.exported_ = exported_;
    for (const std::string& name : exported_) {
        inherited.restore(name, *this);
    }
    return inherited;
}

Variables Variables::merge(const std::vector<Variables>& paths, const std::string& fork) {
    Variables merged = paths.front();
    std::set<std::string> differing;
    for (const Variables& path : paths) {
        merged.exported_.insert(path.exported_.begin(), path.exported_.end());
        for (const Variables* side : {&path, &paths.front()}) {
            for (const auto& entry : side->variables_) {
                if (path.find(entry.first) != paths.front().find(entry.first)) {
                    differing.insert(entry.first);
                }
            }
        }
    }
    for (const std::string& name : differing) {
        const bool one_each = std::ranges::all_of(paths, [&](const Variables& path) {
            return path.find(name)->alternatives.size() == 1;
        });
        const bool in_step = one_each && paths.size() <= most_alternatives;
        Variable variable{.fork = in_step ? fork : fork + name};
        for (const Variables& path : paths) {
            for (const Value& value : path.find(name)->alternatives) {
                if (in_step || std::ranges::count(variable.alternatives, value) == 0) {
                    variable.alternatives.push_back(value);
                }
            }
        }
        if (variable.alternatives.size() > most_alternatives) {
            variable.alternatives.resize(most_alternatives - 1);
            variable.alternatives.emplace_back();
        }
        merged.variables_[name] = std::make_shared<const Variable>(std::move(variable));
    }
    return merged;
}

} // namespace evcheck::commands::shell
