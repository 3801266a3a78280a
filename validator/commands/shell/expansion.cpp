#include "validator/commands/shell/expansion.hpp"

#include "eventdb/support/text.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

namespace evcheck::commands::shell {
namespace {

/// A value or a list that grows past these counts as unknown.
constexpr std::size_t longest_value = 1 << 16;
constexpr std::size_t most_items = 4096;
constexpr std::size_t most_produced = 1 << 20;
constexpr std::size_t longest_operand = 1024;

/// What stands between braces, taken apart at its commas or counted out; empty if it is neither.
std::vector<Text> brace_items(const Text& inner) {
    std::vector<Text> items;
    if (const std::size_t dots = inner.bytes.find(".."); dots != std::string::npos) {
        const auto first = parse_number(inner.bytes.substr(0, dots));
        const auto last = parse_number(inner.bytes.substr(dots + 2));
        const Origin& origin = inner.origins.front();
        if (!first || !last || *last < *first || *last - *first >= most_items ||
            (dots > 1 && inner.bytes.starts_with('0'))) {
            items.emplace_back().append("$(...)", origin);
            return items;
        }
        for (std::uint64_t step = 0; step <= *last - *first; ++step) {
            items.emplace_back().append(std::to_string(*first + step), origin);
        }
        return items;
    }
    for (std::size_t from = 0; contains(inner.bytes, ",") && from <= inner.bytes.size();) {
        const std::size_t to = std::min(inner.bytes.find(',', from), inner.bytes.size());
        items.push_back(inner.slice(from, to));
        from = to + 1;
    }
    return items;
}

void expand_braces(const Text& text, std::vector<Text>& results, unsigned depth = 0) {
    const std::size_t close = text.bytes.find('}');
    const std::size_t open = close == std::string::npos ? close : text.bytes.rfind('{', close);
    const bool active =
        open != std::string::npos && text.origins[open].bare && !text.origins[open].expanded;
    const std::vector<Text> items =
        active ? brace_items(text.slice(open + 1, close)) : std::vector<Text>{};
    if (items.empty()) {
        results.push_back(text);
        return;
    }
    for (const Text& item : items) {
        if (results.size() >= most_items || depth > 8 || text.bytes.size() > longest_operand) {
            results.emplace_back().append("$(...)", text.origins[open]);
            return;
        }
        Text result = text.slice(0, open);
        result.append(item);
        result.append(text.slice(close + 1, text.bytes.size()));
        expand_braces(result, results, depth + 1);
    }
}

/// ${name#pattern} and its like.
Text without_match(const Text& value, const std::string& operation, const std::string& pattern) {
    const std::size_t size = value.bytes.size();
    const bool prefix = operation.front() == '#';
    for (std::size_t step = 0; step <= size; ++step) {
        const std::size_t length = operation.size() == 2 ? size - step : step;
        const std::string part = value.bytes.substr(prefix ? 0 : size - length, length);
        if (::fnmatch(pattern.c_str(), part.c_str(), 0) == 0) {
            return prefix ? value.slice(length, size) : value.slice(0, size - length);
        }
    }
    return value;
}

/// ${name/old/new}, where old is no pattern, or only the '#' or '%' that stands for an end.
std::optional<Text> with_replacement(const Text& value, const Text& operand, bool everywhere) {
    const std::size_t slash = std::min(operand.bytes.find('/'), operand.bytes.size());
    const std::string old = operand.bytes.substr(0, slash);
    const Text added =
        operand.slice(std::min(slash + 1, operand.bytes.size()), operand.bytes.size());
    if (!everywhere && (old == "#" || old == "%")) {
        Text result = old == "#" ? added : value;
        result.append(old == "#" ? value : added);
        return result;
    }
    if (old.empty() || old.find_first_of("*?[#%") != std::string::npos) {
        return std::nullopt;
    }
    Text result;
    std::size_t from = 0;
    for (std::size_t at = value.bytes.find(old);
         at != std::string::npos && (everywhere || from == 0); at = value.bytes.find(old, from)) {
        result.append(value.slice(from, at));
        result.append(added);
        from = at + old.size();
    }
    result.append(value.slice(from, value.bytes.size()));
    return result;
}

} // namespace

Text joined(const std::vector<Text>& elements, std::string_view separator, const Origin& origin) {
    Text text;
    for (const Text& element : elements) {
        text.append(&element == elements.data() ? "" : separator, origin);
        text.append(element);
    }
    return text;
}

bool is_known(const Text& text) {
    return !contains(text.bytes, "$");
}

std::optional<std::string> key_of(const Text& element) {
    const std::size_t end =
        element.bytes.starts_with('[') ? element.bytes.find("]=") : std::string::npos;
    return end == std::string::npos ? std::nullopt
                                    : std::optional(element.bytes.substr(1, end - 1));
}

std::string Expansion::key(std::string index, bool is_number) {
    std::erase_if(index, [](char c) { return c == '"' || c == '\'' || c == '{' || c == '}'; });
    if (!index.starts_with('$') && (!is_number || parse_number(index))) {
        return index;
    }
    const std::string name = index.substr(index.starts_with('$') ? 1 : 0);
    const Value& value = variables_.get(name, choices_);
    return value && value->size() == 1 ? value->front().bytes : "$" + name;
}

Value Expansion::element(const Part& part, const std::vector<Text>& array) {
    const bool is_keyed = !array.empty() && key_of(array.back());
    const auto position = parse_number(part.name);
    const std::string index = position ? std::to_string(*position - 1)
                                       : key(part.index.empty() ? "0" : part.index, !is_keyed);
    if (contains(index, "$") && !array.empty()) { // it may be any of them
        return std::vector{
            array[choices_.pick(index + std::to_string(array.size()), array.size())]};
    }
    for (std::size_t at = array.size(); at-- > 0;) {
        if (is_keyed ? key_of(array[at]) == index : parse_number(index) == at) {
            return std::vector{array[at]};
        }
    }
    // An element that is not known may be any number of them.
    const bool is_absent =
        !is_keyed && position != 0U && parse_number(index) && std::ranges::all_of(array, is_known);
    return is_absent ? Value(std::vector<Text>{}) : std::nullopt;
}

std::string Expansion::separators() {
    const Value& value = variables_.get("IFS", choices_);
    return value && !value->empty() ? value->front().bytes : " \t\n";
}

Value Expansion::with_default(const Part& part, const Value& value) {
    const bool needs_text = part.operation.starts_with(':');
    // What comes from outside may be there or not, so both are tried.
    const bool is_set = value ? !value->empty() && !(needs_text && value->front().bytes.empty())
                              : choices_.pick("$" + part.name, 2) == 1;
    if (is_set == part.operation.ends_with('+')) {
        return std::vector{text(part.operand)};
    }
    return is_set ? value : std::vector<Text>{};
}

std::optional<Text> Expansion::edited(const Part& part, const Text& value) {
    const Text operand = text(part.operand);
    produced_ += value.bytes.size() * operand.bytes.size();
    if (!is_known(value) || !is_known(operand) || value.bytes.size() > most_items ||
        produced_ > most_produced) {
        return std::nullopt;
    }
    if (part.operation.starts_with('/')) {
        return with_replacement(value, operand, part.operation.size() == 2);
    }
    if (part.operation != ":") {
        return without_match(value, part.operation, operand.bytes);
    }
    const auto from = parse_number(operand.bytes);
    return from && *from <= value.bytes.size()
               ? std::optional(value.slice(*from, value.bytes.size()))
               : std::nullopt;
}

Value Expansion::parameter(const Part& part) {
    const auto position = parse_number(part.name);
    const bool is_argument = position || part.name == "*";
    Value value = variables_.get(is_argument ? "@" : part.name, choices_);
    const bool all = part.name == "@" || part.name == "*" || part.index == "@" || part.index == "*";
    if (value && !all) {
        value = element(part, *value);
    }
    for (std::size_t at = 0; value && !part.index.empty() && at < value->size(); ++at) {
        Text& item = (*value)[at];
        const std::optional<std::string> name = key_of(item);
        if (part.operation == "keys") {
            const bool is_certain = name || is_known(item);
            item = {};
            item.append(is_certain ? name.value_or(std::to_string(at)) : "$(...)",
                        part.text.origins.front());
        } else if (name) {
            item = item.slice(name->size() + 3, item.bytes.size());
        }
    }
    if (part.operation.find_first_of("-=+") != std::string::npos) {
        return with_default(part, value);
    }
    if (!value || part.operation.empty() || part.operation == "keys" ||
        part.operation.ends_with('?')) {
        return value;
    }
    if (all && part.operation == ":") {
        const auto from = parse_number(text(part.operand).bytes);
        const std::uint64_t dropped = from.value_or(0) - (part.index.empty() ? 1 : 0);
        if (!from || dropped > value->size()) {
            return std::nullopt;
        }
        return std::vector(value->begin() + static_cast<std::ptrdiff_t>(dropped), value->end());
    }
    for (Text& element : *value) {
        std::optional<Text> result = edited(part, element);
        if (!result) {
            return std::nullopt;
        }
        element = std::move(*result);
    }
    return value;
}

std::vector<Text> Expansion::values(const Part& part) {
    Value value;
    if (part.body) {
        if (auto output = substitute_(*part.body); output && part.kind == Part::Kind::command) {
            value = std::vector{std::move(*output)};
        }
    } else if (part.kind == Part::Kind::parameter && produced_ < most_produced) {
        value = parameter(part);
    }
    std::size_t size = 0;
    for (std::size_t at = 0; value && at < value->size(); ++at) {
        size += (*value)[at].bytes.size() + 1;
        for (Origin& origin : (*value)[at].origins) {
            origin.expanded = true;
        }
    }
    produced_ += size;
    if (!value || size > longest_value) {
        return {part.text};
    }
    if (part.quoted && part.name != "@" && part.index != "@") {
        return {joined(*value, separators().substr(0, 1), part.text.origins.front())};
    }
    return std::move(*value);
}

Text Expansion::text(const std::vector<Part>& parts) {
    Text result;
    for (const Part& part : parts) {
        if (part.kind == Part::Kind::literal || result.bytes.size() > longest_value) {
            result.append(part.text);
        } else {
            const bool starred = part.name == "*" || part.index == "*";
            result.append(joined(values(part), starred ? separators().substr(0, 1) : " ",
                                 part.text.origins.front()));
        }
    }
    return result;
}

void Expansion::add_fields(const Word& word, std::vector<Field>& fields) {
    const std::size_t first = fields.size();
    bool is_open = false;
    const auto current = [&]() -> Text& {
        if (!std::exchange(is_open, true)) {
            fields.push_back({.word = word.origin});
        }
        return fields.back().text;
    };
    for (const Part& part : word.parts) {
        if (part.kind == Part::Kind::literal) {
            current().append(part.text);
            continue;
        }
        const std::vector<Text> elements = values(part);
        const std::string ends = part.quoted || part.kind == Part::Kind::opaque ? "" : separators();
        for (const Text& element : elements) {
            is_open = is_open && &element == elements.data();
            if (part.quoted) {
                current();
            }
            for (std::size_t at = 0; at < element.bytes.size(); ++at) {
                if (ends.find(element.bytes[at]) != std::string::npos) {
                    is_open = false;
                } else {
                    current().append(std::string_view(element.bytes).substr(at, 1),
                                     element.origins[at]);
                }
            }
        }
    }
    for (std::size_t at = first; at < fields.size(); ++at) {
        fields[at].whole = fields.size() == first + 1;
    }
}

std::vector<Field> Expansion::fields(const std::vector<Word>& words) {
    std::vector<Field> result;
    for (const Word& word : words) {
        add_fields(word, result);
    }
    return result;
}

std::vector<Text> Expansion::items(const std::vector<Word>& words) {
    std::vector<Text> result;
    for (Field& field : fields(words)) {
        const std::size_t star = field.text.bytes.find('*');
        // The files that a pattern matches are not known; "sched:*" and "imc*/event=1/" match none.
        const bool is_pattern = star != std::string::npos && field.text.origins[star].bare &&
                                field.text.bytes.find_first_of(":=") == std::string::npos;
        if (is_pattern || produced_ > most_produced) {
            result.emplace_back().append("$(...)", field.word);
        } else {
            const std::size_t before = result.size();
            expand_braces(field.text, result);
            produced_ += (result.size() - before) * field.text.bytes.size();
        }
    }
    return result;
}

} // namespace evcheck::commands::shell
