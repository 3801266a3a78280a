#include "eventdb/loaders/c/unit.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::c {
namespace {

Initialiser initialiser_of(Tokens tokens) {
    Initialiser item{.start = tokens.data()};
    std::size_t at = 0;
    if (tokens.size() > 2 && tokens[0].text == ".") {
        item.member = tokens[1].text;
        at = 2;
    }
    if (tokens[at].text == "[") {
        const std::size_t close = closing_bracket(tokens, at);
        item.index = tokens.subspan(at + 1, close - at - 1);
        at = close + 1;
    }
    if (at > 0 && (at + 1 >= tokens.size() || tokens[at++].text != "=")) {
        throw Unreadable(tokens[0], "a member needs '=' and a value");
    }
    item.value = tokens.subspan(at);
    item.is_list = item.value[0].text == "{";
    if (item.is_list) {
        const std::size_t close = closing_bracket(item.value, 0);
        if (close + 1 != item.value.size()) {
            throw Unreadable(item.value[std::min(close, item.value.size() - 1)],
                             "a comma is missing after '}'");
        }
        item.value = item.value.subspan(1, close - 1);
    }
    return item;
}

} // namespace

std::vector<Initialiser> Initialiser::items() const {
    if (!is_list) {
        throw Unreadable(*start, "a list in braces is expected here");
    }
    std::vector<Initialiser> all;
    for (const Tokens piece : split_at_commas(value)) {
        if (!piece.empty()) {
            all.push_back(initialiser_of(piece));
        }
    }
    return all;
}

Unit::Unit(Sources& sources, const Sources::File& file, const std::string& include_folder,
           Tokens prelude, Scope::Lookup outside)
    : preprocessor_(sources, include_folder) {
    scope_.value = [this, outside = std::move(outside)](std::string_view name) {
        const auto found = enumerators_.find(name);
        return found == enumerators_.end() ? outside(name) : found->second;
    };
    scope_.length = [this](std::string_view name) {
        const auto found = lengths_.find(name);
        return found == lengths_.end() ? std::nullopt : std::optional(found->second);
    };
    preprocessor_.read(prelude, tokens_);
    preprocessor_.read(file.tokens, tokens_);
    std::size_t start = 0;
    for (std::size_t i = 0; i < tokens_.size(); ++i) {
        const Token& token = tokens_[i];
        if (token.text == "}") {
            throw FileError(token.location(), "this '}' closes nothing");
        }
        if (token.text == "{") {
            const std::size_t close = closing_bracket(tokens_, i);
            if (close == tokens_.size() || tokens_[close].text != "}") {
                throw FileError(token.location(), "the brackets from here on do not pair up");
            }
            declare(i, close, start);
            i = close;
        }
        start = token.text == "{" || token.text == ";" ? i + 1 : start;
    }
}

void Unit::declare(std::size_t open, std::size_t close, std::size_t start) {
    const Tokens head = Tokens(tokens_).subspan(start, open - start);
    const Tokens inside = Tokens(tokens_).subspan(open + 1, close - open - 1);
    const auto after_name = std::ranges::find_if(head, [](const Token& token) {
        return token.text == "[" || token.text == "=" || token.text == "(";
    });
    if (after_name == head.end()) {
        if (std::ranges::find(head, "enum", &Token::text) != head.end()) {
            declare_enumerators(inside);
        }
    } else if (head.back().text == ")" && after_name != head.begin()) {
        functions_[after_name[-1].text] = inside;
    } else if (head.back().text == "=" && after_name - head.begin() >= 2) {
        const std::string_view name = after_name[-1].text;
        objects_[name] = {after_name[-2].text,
                          {.start = &after_name[-1], .value = inside, .is_list = true}};
        const std::vector<Tokens> pieces = split_at_commas(inside);
        lengths_[name] = pieces.size() - (pieces.back().empty() ? 1 : 0);
    }
}

void Unit::declare_enumerators(Tokens list) {
    std::uint64_t next = 0;
    try {
        for (const Tokens item : split_at_commas(list)) {
            next = item.size() > 2 ? evaluate(item.subspan(2), scope_) : next;
            if (!item.empty()) {
                enumerators_[item[0].text] = next++;
            }
        }
    } catch (const Unreadable&) {
        return; // The rest stay undefined, which is reported if a table uses one.
    }
}

const Object* Unit::object_named_by(const Initialiser& reference) const {
    const auto found =
        reference.value.empty() ? objects_.end() : objects_.find(reference.value.back().text);
    return found == objects_.end() ? nullptr : &found->second;
}

std::optional<Tokens> Unit::function(std::string_view name) const {
    const auto found = functions_.find(name);
    return found == functions_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::uint64_t> Unit::constant(std::string_view name) {
    const std::vector<Token> tokens = preprocessor_.expansion_of(name);
    return tokens.empty() ? scope_.value(name) : evaluate(tokens, scope_);
}

} // namespace evcheck::c
