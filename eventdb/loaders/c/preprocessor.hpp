// Includes, conditions and macros, as far as tables need them.
#pragma once

#include "eventdb/loaders/c/tokens.hpp"

#include <deque>
#include <functional>
#include <map>
#include <unordered_map>

namespace evcheck::c {

/// The files of one source tree, each read once. Tokens point into it.
class Sources {
public:
    /// The text of a file, or nothing if there is none. May throw FileError.
    using Reader = std::function<std::optional<TextFile>(const std::string& path)>;

    struct File {
        TextFile content;
        std::vector<Token> tokens;
    };

    explicit Sources(Reader reader) : reader_(std::move(reader)) {}
    Sources(const Sources&) = delete;
    Sources& operator=(const Sources&) = delete;

    /// Reads the regular files below `root`, and no others, whatever an #include names.
    static Reader files_below(const std::string& root);

    /// Null if there is no such file.
    const File* find(const std::string& path);
    std::string_view keep(std::string text) { return made_.emplace_back(std::move(text)); }
    /// Throws FileError once includes and macros have made far more than any real tree does.
    void count_work(std::size_t amount, const Token& at);

private:
    Reader reader_;
    std::map<std::string, std::optional<File>> files_;
    std::deque<std::string> made_;
    std::size_t work_ = 0;
};

/// One translation unit.
class Preprocessor {
public:
    /// `include_folder` is searched after the including file's own. A <header> that is not there
    /// is the system's, and is passed over.
    Preprocessor(Sources& sources, std::string include_folder)
        : sources_(sources), include_folder_(std::move(include_folder)) {}

    /// Appends the file's tokens, expanded. Throws FileError.
    void read(Tokens file, std::vector<Token>& out, unsigned depth = 0);
    /// What a macro without parameters stands for; empty if there is none of that name.
    std::vector<Token> expansion_of(std::string_view name);

private:
    struct Macro {
        Tokens body;
        bool takes_arguments = false;
        std::vector<std::string_view> parameters;
        bool is_expanding = false;
    };

    void define(Tokens line);
    void include(Tokens line, std::vector<Token>& out, unsigned depth);
    bool holds(Tokens line);
    void expand(Tokens input, std::vector<Token>& out, unsigned depth);
    std::vector<Token> substitute(const Macro& macro, Tokens arguments, unsigned depth);

    Sources& sources_;
    std::string include_folder_;
    std::unordered_map<std::string_view, Macro> macros_;
};

} // namespace evcheck::c
