#include "eventdb/loaders/c/preprocessor.hpp"

#include "eventdb/loaders/c/expression.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace evcheck::c {
namespace {

namespace fs = std::filesystem;

void check_depth(unsigned depth, const Token& at) {
    constexpr unsigned deepest = 64;
    if (depth > deepest) {
        throw FileError(
            at.location(),
            fmt::format("includes or macros nest beyond the limit of {} levels", deepest));
    }
}

std::string spelling_of(Tokens tokens) {
    std::string text;
    const char* end = nullptr;
    for (const Token& token : tokens) {
        text.append(end == nullptr || end == token.text.data() ? "" : " ").append(token.text);
        end = token.text.data() + token.text.size();
    }
    return text;
}

/// An #if and its branches.
struct Branching {
    const Token* start;
    bool is_settled; // a branch was taken, or the whole lies in one that was not
    bool is_live;
};

} // namespace

Sources::Reader Sources::files_below(const std::string& root) {
    return [top = fs::absolute(root).lexically_normal()](const std::string& path) {
        const fs::path inside = fs::absolute(path).lexically_normal().lexically_relative(top);
        std::error_code ignored;
        if (inside.empty() || *inside.begin() == ".." || !fs::is_regular_file(path, ignored)) {
            return std::optional<TextFile>();
        }
        return std::optional(fs::is_empty(path, ignored) ? TextFile{path} : read_text_file(path));
    };
}

const Sources::File* Sources::find(const std::string& path) {
    const auto [place, is_new] = files_.try_emplace(fs::path(path).lexically_normal());
    if (auto content = is_new ? reader_(place->first) : std::nullopt) {
        File& file = place->second.emplace(File{std::move(*content)});
        file.tokens = tokenise(file.content);
    }
    return place->second ? &*place->second : nullptr;
}

void Sources::count_work(std::size_t amount, const Token& at) {
    constexpr std::size_t most = 20'000'000;
    work_ += amount;
    if (work_ > most) {
        throw FileError(at.location(),
                        fmt::format("the source expands beyond the limit of {} tokens", most));
    }
}

void Preprocessor::read(Tokens file, std::vector<Token>& out, unsigned depth) {
    std::vector<Branching> open;
    const auto is_live = [&] { return open.empty() || open.back().is_live; };
    while (!file.empty()) {
        const bool is_directive = file[0].text == "#";
        const auto end = std::find_if(file.begin() + 1, file.end(), [&](const Token& token) {
            return token.starts_line && (is_directive || token.text == "#");
        });
        const Tokens part(file.begin(), end);
        file = file.subspan(part.size());
        sources_.count_work(part.size(), part[0]);
        const std::string_view word = is_directive && part.size() > 1 ? part[1].text : "";
        if (word == "if" || word == "ifdef" || word == "ifndef") {
            const bool is_taken = is_live() && holds(part);
            open.push_back({part.data(), is_taken || !is_live(), is_taken});
        } else if (word == "elif" || word == "else" || word == "endif") {
            if (open.empty()) {
                throw FileError(part[0].location(), fmt::format("#{} without #if", word));
            }
            Branching& last = open.back();
            last.is_live = !last.is_settled && (word != "elif" || holds(part));
            last.is_settled = last.is_settled || last.is_live;
            if (word == "endif") {
                open.pop_back();
            }
        } else if (!is_live()) {
            continue;
        } else if (!is_directive) {
            expand(part, out, 0);
        } else if (word == "define" && part.size() > 2) {
            define(part.subspan(2));
        } else if (word == "undef" && part.size() > 2) {
            macros_.erase(part[2].text);
        } else if (word == "include" && part.size() > 2) {
            include(part.subspan(2), out, depth);
        }
    }
    if (!open.empty()) {
        throw FileError(open.back().start->location(), "this #if has no #endif");
    }
}

std::vector<Token> Preprocessor::expansion_of(std::string_view name) {
    std::vector<Token> tokens;
    if (const auto macro = macros_.find(name); macro != macros_.end()) {
        expand(macro->second.body, tokens, 0);
    }
    return tokens;
}

void Preprocessor::define(Tokens line) {
    const std::string_view name = line[0].text;
    Macro macro{.body = line.subspan(1)};
    if (line.size() > 2 && line[1].text == "(" &&
        line[1].text.data() == name.data() + name.size()) {
        const std::size_t close = std::min(closing_bracket(line, 1), line.size() - 1);
        macro = {line.subspan(close + 1), true};
        for (const Tokens parameter : split_at_commas(line.subspan(2, close - 2))) {
            if (!parameter.empty()) {
                macro.parameters.push_back(parameter[0].text == "." ? "__VA_ARGS__"
                                                                    : parameter[0].text);
            }
        }
    }
    macros_.insert_or_assign(name, std::move(macro));
}

void Preprocessor::include(Tokens line, std::vector<Token>& out, unsigned depth) {
    check_depth(depth, line[0]);
    const std::string spelled = spelling_of(line);
    const std::string name = spelled.substr(1, spelled.size() - 2);
    const Sources::File* file = sources_.find(fs::path(line[0].file->name).parent_path() / name);
    file = file != nullptr ? file : sources_.find(fs::path(include_folder_) / name);
    if (file != nullptr) {
        read(file->tokens, out, depth + 1);
    } else if (line[0].kind == TokenKind::string) {
        throw FileError(line[0].location(), fmt::format("includes {}, which is missing", name));
    }
}

bool Preprocessor::holds(Tokens line) {
    if (line.size() < 3) {
        throw FileError(line[0].location(), "this #if has no condition");
    }
    if (line[1].text.ends_with("def")) {
        return macros_.contains(line[2].text) == (line[1].text == "ifdef");
    }
    std::vector<Token> condition(line.begin() + 2, line.end());
    bool is_asked_about = false;
    for (Token& token : condition) {
        if (token.text == "defined") {
            is_asked_about = true;
            token.text = "+";
            token.kind = TokenKind::punctuation;
        } else if (token.kind == TokenKind::name && is_asked_about) {
            is_asked_about = false;
            token.text = macros_.contains(token.text) ? "1" : "0";
            token.kind = TokenKind::number;
        }
    }
    std::vector<Token> expanded;
    expand(condition, expanded, 0);
    const auto zero = [](std::string_view) { return std::optional<std::uint64_t>(0); };
    return !expanded.empty() && evaluate(expanded, {.value = zero, .call = zero}) != 0;
}

void Preprocessor::expand(Tokens input, std::vector<Token>& out, unsigned depth) {
    for (std::size_t i = 0; i < input.size(); ++i) {
        const Token& token = input[i];
        const auto found = token.kind == TokenKind::name ? macros_.find(token.text) : macros_.end();
        if (found == macros_.end() || found->second.is_expanding) {
            out.push_back(token);
            continue;
        }
        check_depth(depth, token);
        Macro& macro = found->second;
        Tokens arguments;
        if (macro.takes_arguments) {
            const bool is_called = i + 1 < input.size() && input[i + 1].text == "(";
            const std::size_t close = is_called ? closing_bracket(input, i + 1) : i;
            sources_.count_work(close - i, token);
            if (!is_called || close == input.size()) {
                out.push_back(token);
                continue;
            }
            arguments = input.subspan(i + 2, close - i - 2);
            i = close;
        }
        const std::vector<Token> body = substitute(macro, arguments, depth);
        macro.is_expanding = true;
        expand(body, out, depth + 1);
        macro.is_expanding = false;
    }
}

std::vector<Token> Preprocessor::substitute(const Macro& macro, Tokens arguments, unsigned depth) {
    std::vector<Tokens> values = split_at_commas(arguments);
    const std::size_t count = macro.parameters.size();
    if (count > 0 && values.size() > count) { // the last parameter is variadic
        values[count - 1] = Tokens(values[count - 1].data(), arguments.data() + arguments.size());
    }
    values.resize(count);
    std::vector<Token> out;
    bool has_left_side = false;
    for (std::size_t i = 0; i < macro.body.size(); ++i) {
        Token token = macro.body[i];
        token.is_from_macro = true;
        const auto is_at = [&](std::size_t place, std::string_view text) {
            return place < macro.body.size() && macro.body[place].text == text;
        };
        if (token.text == "##" || (token.text == "#" && count > 0)) {
            continue;
        }
        const auto index = static_cast<std::size_t>(
            std::ranges::find(macro.parameters, token.text) - macro.parameters.begin());
        const std::size_t start = out.size();
        if (index == count) {
            out.push_back(token);
        } else if (is_at(i - 1, "#")) {
            const std::string text = replace_all(spelling_of(values[index]), "\"", "\\\"");
            sources_.count_work(text.size(), token);
            token.text = sources_.keep('"' + text + '"');
            token.kind = TokenKind::string;
            out.push_back(token);
        } else if (is_at(i - 1, "##") || is_at(i + 1, "##")) {
            out.insert(out.end(), values[index].begin(), values[index].end());
        } else {
            expand(values[index], out, depth + 1);
        }
        sources_.count_work(1 + count + out.size() - start, token);
        const bool is_empty = out.size() == start;
        const bool is_pasted = is_at(i - 1, "##") && has_left_side;
        if (is_pasted && !is_empty && out[start - 1].text != ",") {
            Token& left = out[start - 1];
            left.text = sources_.keep(std::string(left.text).append(out[start].text));
            sources_.count_work(left.text.size(), token);
            out.erase(out.begin() + static_cast<std::ptrdiff_t>(start));
        }
        has_left_side = is_pasted || !is_empty;
    }
    return out;
}

} // namespace evcheck::c
