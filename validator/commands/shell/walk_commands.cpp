#include "eventdb/support/text.hpp"
#include "validator/commands/shell/walker.hpp"
#include "validator/commands/tool_words.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

namespace evcheck::commands::shell {
namespace {

bool is_any_of(std::string_view word, std::string_view list) {
    return std::ranges::count(words(list), word) != 0;
}

std::vector<Text> arguments_of(const std::vector<Field>& fields) {
    std::vector<Text> arguments;
    std::transform(fields.begin() + 1, fields.end(), std::back_inserter(arguments),
                   [](const Field& field) { return field.text; });
    return arguments;
}

/// Of test, [ and [[, for strings that are known.
std::optional<bool> outcome_of_test(const std::vector<Field>& fields) {
    std::vector<std::string> terms = values_of(fields);
    terms.resize(terms.size() - (terms.front() != "test" && terms.size() > 1 ? 1 : 0));
    terms.erase(terms.begin());
    const auto is_plain = [](const std::string& term) {
        return term.find_first_of("$*?[") == std::string::npos;
    };
    if (!std::ranges::all_of(terms, is_plain)) {
        return std::nullopt;
    }
    // Inside [[ ]] an empty variable is a word even without quotes.
    if (fields.front().text.bytes == "[[" && terms.size() == 1 && is_any_of(terms[0], "-n -z")) {
        terms.emplace_back();
    }
    if (terms.size() < 2) {
        return !terms.empty() && !terms[0].empty();
    }
    if (terms.size() == 2 && is_any_of(terms[0], "-n -z")) {
        return terms[1].empty() == (terms[0] == "-z");
    }
    if (terms.size() == 3 && is_any_of(terms[1], "= == != -eq -ne")) {
        return (terms[0] == terms[2]) != is_any_of(terms[1], "!= -ne");
    }
    return std::nullopt;
}

bool names_events(const Text& text) {
    return mentions_call(text.bytes) &&
           (contains(text.bytes, " -e") || contains(text.bytes, " --event") ||
            contains(text.bytes, " -g "));
}

/// After name[index]=value.
Value with_element(Value array, const Assignment& assignment, Expansion& expansion,
                   const std::vector<Text>& added) {
    const std::string key = expansion.key(assignment.index, false);
    const auto number = parse_number(key);
    if (!array || assignment.appends || added.size() != 1 || contains(key, "$") ||
        number > array->size()) {
        return std::nullopt;
    }
    if (number && (array->empty() || !key_of(array->back()))) {
        array->resize(std::max<std::size_t>(array->size(), *number + 1));
        (*array)[*number] = added.front();
        return array;
    }
    if (!std::ranges::all_of(*array,
                             [](const Text& element) { return key_of(element).has_value(); })) {
        return std::nullopt; // the index is arithmetic
    }
    std::erase_if(*array, [&](const Text& element) { return key_of(element) == key; });
    array->emplace_back().append("[" + key + "]=", assignment.words.front().origin);
    array->back().append(added.front());
    return array;
}

/// What "seq LAST" or "seq FIRST LAST" prints. A long count is of repetitions, not of events.
std::optional<Text> output_of_seq(const std::vector<Field>& words) {
    constexpr std::uint64_t most = 32;
    const auto is_plain = [](const Field& word) {
        return !word.text.bytes.empty() && std::ranges::all_of(word.text.bytes, is_digit);
    };
    if (words.size() < 2 || words.size() > 3 ||
        !std::all_of(words.begin() + 1, words.end(), is_plain)) {
        return std::nullopt;
    }
    const auto first = parse_number(words.size() == 3 ? words[1].text.bytes : "1");
    const auto last = parse_number(words.back().text.bytes);
    if (!first || !last || *last < *first || *last - *first >= most) {
        return std::nullopt;
    }
    Text lines;
    for (std::uint64_t step = 0; step <= *last - *first; ++step) {
        lines.append((step == 0 ? "" : "\n") + std::to_string(*first + step), words.front().word);
    }
    return lines;
}

/// Without the "--wrap=" of sbatch, or the name of an alias.
Text script_within(const Text& argument, bool is_definition) {
    const std::size_t end = argument.bytes.find_first_of("= \t\n");
    const bool has_name = end != std::string::npos && argument.bytes[end] == '=' &&
                          (is_definition || argument.bytes.starts_with('-'));
    return has_name ? argument.slice(end + 1, argument.bytes.size()) : argument;
}

} // namespace

bool mentions_call(std::string_view text) {
    if (!contains_ignoring_case(text, "perf") && !contains(text, "likwid-")) {
        return false;
    }
    const std::vector<std::string_view> parts = words(text, " \t\r\n;&|()`\"'=\\{}");
    return !find_tool_calls({parts.begin(), parts.end()}).empty();
}

std::vector<std::string> values_of(const std::vector<Field>& fields) {
    std::vector<std::string> values;
    values.reserve(fields.size());
    for (const Field& field : fields) {
        values.push_back(field.text.bytes);
    }
    return values;
}

Value Walker::assigned_value(const Assignment& assignment, Expansion& expansion, Choices& choices) {
    std::vector<Text> added = assignment.is_array
                                  ? expansion.items(assignment.words)
                                  : std::vector{expansion.text(assignment.words.front().parts)};
    if (!assignment.index.empty()) {
        return with_element(state_.variables.get(assignment.name, choices), assignment, expansion,
                            added);
    }
    // A value that is not known at all goes by the variable's own name.
    if (!assignment.appends && added.size() == 1 && added.front().bytes == "$(...)") {
        return std::nullopt;
    }
    if (!assignment.appends || added.empty()) {
        return assignment.appends ? state_.variables.get(assignment.name, choices) : added;
    }
    std::vector<Text> value(1);
    value.front().append("$" + assignment.name, assignment.words.front().origin);
    value = state_.variables.get(assignment.name, choices).value_or(value);
    if (assignment.is_array || value.empty()) {
        value.insert(value.end(), added.begin(), added.end());
    } else {
        value.front().append(added.front());
    }
    return value;
}

Walker::Status Walker::walk_simple(const Node& node) {
    if (is_reached_) {
        reached_.insert(node.offset);
    }
    // Without a command, each assignment sees the one before it.
    const std::span<const Assignment> all(node.assignments);
    const bool in_turn = node.words.empty();
    Status status;
    for (std::size_t turn = 0; turn < (in_turn ? all.size() : 1); ++turn) {
        std::vector<Invocation> invocations;
        for_each_choice(node, [&](Expansion& expansion, Choices& choices) {
            Invocation invocation{.words = expansion.fields(node.words)};
            for (const Assignment& assignment : in_turn ? all.subspan(turn, 1) : all) {
                const Value& value =
                    invocation.assignments
                        .emplace_back(assignment.name,
                                      assigned_value(assignment, expansion, choices))
                        .second;
                for (std::size_t at = 0; value && at < value->size(); ++at) {
                    spend(node, (*value)[at].bytes.size() + 1);
                }
            }
            for (const Field& field : invocation.words) {
                spend(node, field.text.bytes.size() + 1);
            }
            invocations.push_back(std::move(invocation));
        });
        status = fork(invocations.size(),
                      [&](std::size_t path) { return invoke(node, invocations[path]); });
    }
    return status;
}

Walker::Status Walker::invoke(const Node& node, const Invocation& invocation) {
    // A command in the environment may be run by any program, as a wrapper.
    for (const auto& [variable, value] : invocation.assignments) {
        if (value && value->size() == 1 && !invocation.words.empty() &&
            names_events(value->front()) &&
            !is_any_of(invocation.words.front().text.bytes, "local declare typeset readonly")) {
            walk_text(node, value->front(), state_.variables.environment());
        }
    }
    if (change_variables(node, invocation)) {
        return std::nullopt;
    }
    const std::string& name = invocation.words.front().text.bytes;
    if (const auto function = functions_.find(name); function != functions_.end()) {
        call_function(*function->second, invocation);
        // A wrapper that the walk cannot see through may still run what it is given.
        if (!is_reached_) {
            run_program(node, invocation);
        }
    } else if (is_any_of(name, "test [ [[")) {
        return outcome_of_test(invocation.words);
    } else if (is_any_of(name, "true false :")) {
        return name != "false";
    } else if (name == "echo" || name == "printf") {
        print(node, invocation);
    } else if (name == "seq") {
        const bool is_captured =
            state_.output && state_.output->bytes.empty() && node.redirections.empty();
        state_.output = is_captured ? output_of_seq(invocation.words) : std::nullopt;
    } else if (name == "eval") {
        walk_text(node, joined(arguments_of(invocation.words), " ", invocation.words.front().word),
                  std::nullopt);
    } else if (!change_flow(name)) {
        state_.output.reset();
        run_program(node, invocation);
    }
    return std::nullopt;
}

bool Walker::change_variables(const Node& node, const Invocation& invocation) {
    Variables& variables = state_.variables;
    const std::vector<std::string> line = values_of(invocation.words);
    const std::string name = line.empty() ? "" : line.front();
    const auto declare = [&](const std::string& variable) {
        if (name == "export") {
            variables.mark_exported(variable);
        } else if (!line.empty() && name != "readonly") {
            state_.locals.push_back(variable);
        }
    };
    if (line.empty() || is_any_of(name, "export local declare typeset readonly")) {
        for (const auto& [variable, value] : invocation.assignments) {
            variables.set(variable, value);
            declare(variable);
        }
        for (const std::string& variable : line) {
            declare(variable);
            if (line.size() > 2 && is_any_of(line[1], "-a -A")) {
                variables.set(variable, std::vector<Text>{});
            } else if (name == "local") {
                variables.set(variable, {});
            }
        }
    } else if (is_any_of(name, "read readarray mapfile getopts let") ||
               (name == "printf" && line.size() > 1 && line[1] == "-v")) {
        for (const std::string& word : line) {
            variables.set(word.substr(0, word.find_first_of("=+-")), {});
        }
    } else if (name == "unset") {
        for (const std::string& word : line) {
            variables.set(word.substr(0, word.find('[')),
                          contains(word, "[") ? Value() : std::vector<Text>{});
        }
    } else if (name == "shift" || (name == "set" && line.size() > 1 &&
                                   (line[1] == "--" || !contains("-+", line[1].substr(0, 1))))) {
        Choices choices;
        Value arguments =
            name == "set" ? arguments_of(invocation.words) : variables.get("@", choices);
        const auto dropped = name == "set" ? std::optional<std::uint64_t>(line[1] == "--" ? 1 : 0)
                                           : parse_number(line.size() > 1 ? line[1] : "1");
        if (!arguments || !dropped || *dropped > arguments->size() || choices.next()) {
            arguments.reset();
        } else {
            arguments->erase(arguments->begin(),
                             arguments->begin() + static_cast<std::ptrdiff_t>(*dropped));
        }
        variables.set("@", std::move(arguments));
    } else if ((name == "source" || name == ".") && line.size() > 1) {
        add_gap(node,
                fmt::format("the commands and variables of {}; check it with --script", line[1]));
    } else {
        return false;
    }
    return true;
}

bool Walker::change_flow(const std::string& name) {
    for (const auto& [builtin, flow] :
         {std::pair{"continue", Flow::next_pass}, std::pair{"break", Flow::out_of_loop},
          std::pair{"return", Flow::out_of_function}, std::pair{"exit", Flow::out_of_shell}}) {
        if (name == builtin) {
            state_.flow = flow;
            return true;
        }
    }
    return false;
}

void Walker::call_function(const Node& body, const Invocation& invocation) {
    if (!is_reached_) {
        return;
    }
    // Within its own body the name is taken for a program's, as in perf() { sudo perf "$@"; }.
    const std::string& name = invocation.words.front().text.bytes;
    functions_.erase(name);
    const Variables before = state_.variables;
    std::vector<std::string> outer = std::exchange(state_.locals, {"@"});
    state_.variables.set("@", arguments_of(invocation.words));
    for (const auto& [variable, value] : invocation.assignments) {
        state_.variables.set(variable, value);
        state_.locals.push_back(variable);
    }
    walk(body);
    for (const std::string& variable : std::exchange(state_.locals, std::move(outer))) {
        state_.variables.restore(variable, before);
    }
    state_.flow = state_.flow == Flow::out_of_shell ? state_.flow : Flow::onward;
    functions_[name] = &body;
}

void Walker::print(const Node& node, const Invocation& invocation) {
    const Field& name = invocation.words.front();
    const Text line = joined(arguments_of(invocation.words), " ", name.word);
    if ((node.is_piped || !node.redirections.empty()) && names_events(line)) {
        walk_text(node, line, state_.variables.environment());
    }
    if (state_.output && state_.output->bytes.empty() && name.text.bytes == "echo" &&
        node.redirections.empty() && !line.bytes.starts_with("-n") &&
        !line.bytes.starts_with("-e")) {
        state_.output = line;
    } else {
        state_.output.reset();
    }
}

void Walker::run_program(const Node& node, const Invocation& invocation) {
    const std::vector<Field>& fields = invocation.words;
    const std::vector<std::string> line = values_of(fields);
    const std::vector<ToolCall> calls = find_tool_calls(line);
    for (const ToolCall& call : calls) {
        const auto from = static_cast<std::ptrdiff_t>(&call == calls.data() ? 0 : call.program);
        if (call.mode) {
            spend(node, 500);
            (is_reached_ ? found_ : found_unreached_)
                .calls.push_back({node.offset, {fields.begin() + from, fields.end()}});
        } else {
            add_gap(node,
                    fmt::format("'{}', which explain does not read; give it the event specs alone",
                                join({line.begin() + static_cast<std::ptrdiff_t>(call.program),
                                      line.begin() + static_cast<std::ptrdiff_t>(call.options)},
                                     " ")));
        }
    }
    const std::string& program =
        line[line.size() > 1 && is_any_of(line[0], "sudo time exec") ? 1 : 0];
    if (calls.empty() && contains(program.substr(program.rfind('/') + 1), "$") &&
        !is_tool(program)) {
        add_gap(node, fmt::format("the command {}, whose value is not known", program));
    }
    if (program.starts_with('-') && std::ranges::count(line, "-e") != 0 && !found_.calls.empty()) {
        add_gap(node, fmt::format("a command that starts with the option {}; the line before may "
                                  "lack its backslash",
                                  program));
    }
    for (std::size_t at = 1; at < line.size(); ++at) {
        const bool for_shell = at > 1 && line[at - 2].ends_with("sh") &&
                               line[at - 1].starts_with('-') && line[at - 1].ends_with('c');
        if (for_shell || mentions_call(line[at])) {
            Variables environment = state_.variables.environment();
            for (const auto& [variable, value] : invocation.assignments) {
                environment.set(variable, value);
            }
            walk_text(node, script_within(fields[at].text, line[0] == "alias"), environment);
        }
    }
}

/// With an environment, in a shell of its own.
void Walker::walk_text(const Node& node, const Text& text,
                       const std::optional<Variables>& environment) {
    spend(node, 10 * text.bytes.size());
    try {
        scripts_.push_back(std::make_unique<Node>(parse_script(text)));
    } catch (const SyntaxError& error) {
        add_gap(node,
                fmt::format("a string that may hold commands, but is not valid shell code: {}",
                            error.what()));
        return;
    }
    if (const Node& script = *scripts_.back(); environment) {
        walk_subshell(script, *environment);
    } else {
        walk(script);
    }
}

} // namespace evcheck::commands::shell
