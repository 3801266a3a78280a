// parse_words.cpp has the words, and parse_commands.cpp the commands.
#pragma once

#include "validator/commands/shell/syntax.hpp"

#include <optional>

namespace evcheck::commands::shell {

class Parser {
public:
    explicit Parser(const Text& source, unsigned depth = 0) : source_(source), depth_(depth) {}

    Node whole();

private:
    enum class Quotes { none, single, twin, document };

    struct PendingDocument {
        std::shared_ptr<Word> body;
        std::string delimiter;
        bool is_literal = false;
    };

    /// Bounds the recursion for as long as it lives.
    class Nesting {
    public:
        explicit Nesting(Parser& parser);
        Nesting(const Nesting&) = delete;
        Nesting& operator=(const Nesting&) = delete;
        ~Nesting() { --parser_.depth_; }

    private:
        Parser& parser_;
    };

    std::string_view rest() const { return std::string_view(source_.bytes).substr(at_); }
    bool take(std::string_view symbol);
    Origin span(std::size_t from) const;
    [[noreturn]] void fail(std::size_t at, const std::string& cause) const;

    bool skip_continuation();
    void skip_blanks();
    void skip_lines();
    void skip_balanced(char open, char close);
    std::string take_name();

    std::size_t placeholder_length() const;
    std::optional<Word> word();
    void read_parts(std::vector<Part>& parts, Quotes quotes, std::string_view ends);
    void add_byte(std::vector<Part>& parts, Quotes quotes, std::size_t written);
    void read_quoted(std::vector<Part>& parts, Quotes quotes);
    Part expansion(Quotes quotes);
    void read_braced(Part& part, Quotes quotes);
    std::shared_ptr<const Node> parenthesised();
    std::shared_ptr<const Node> backquoted();
    void read_documents();

    bool at_keyword(std::string_view keyword) const;
    bool take_keyword(std::string_view keyword);
    Node sequence_until(std::string_view closer, std::size_t opened);
    Node sequence();
    Node alternatives();
    Node pipeline();
    Node command();
    std::optional<Node> compound();
    Node if_command(std::size_t start);
    Node for_command(std::size_t start);
    Node case_command(std::size_t start);
    Node loop_body(std::size_t start);
    Node function(std::string name);
    Node test_command(std::size_t start);
    Node simple_command();
    std::optional<Assignment> assignment();
    bool redirection(Node& node);

    const Text& source_;
    std::size_t at_ = 0;
    unsigned depth_;
    std::vector<PendingDocument> documents_;
};

} // namespace evcheck::commands::shell
