// The grammar of bash, as far as it decides which commands run with which words.
#pragma once

#include "validator/commands/shell/text.hpp"

#include <memory>
#include <stdexcept>

namespace evcheck::commands::shell {

struct Node;

struct Part {
    enum class Kind { literal, parameter, command, opaque };

    Kind kind = Kind::literal;
    bool quoted = false;
    Text text; // a literal's value; for the others, what stands in for a value that is not known
    // Of ${name[index]<operation><operand>}:
    std::string name;
    std::string index;
    std::string operation;
    std::vector<Part> operand;
    std::shared_ptr<const Node> body; // of a command substitution
};

struct Word {
    std::vector<Part> parts;
    Origin origin;
};

struct Assignment {
    std::string name;
    bool appends = false;
    bool is_array = false;
    std::string index; // of name[index]=
    std::vector<Word> words;
};

struct Node {
    enum class Kind {
        simple,
        sequence,
        both,   // the children with && between them
        either, // with ||
        negation,
        subshell, // each child in one of its own, as in a pipeline
        branches, // if: a condition and a body in turn, and perhaps a last body
        cases,    // words: the subject; children: sequences, whose words are their patterns
        each,     // for NAME in words
        repeat,   // while, until, select and for ((...))
        function,
    };

    Kind kind = Kind::sequence;
    std::uint32_t offset = 0; // in the script
    std::string name;
    std::vector<Word> words;
    std::vector<Assignment> assignments;
    std::vector<Node> children;
    /// The targets of redirections, and here-documents, which are read after their command.
    std::vector<std::shared_ptr<Word>> redirections;
    bool is_piped = false;
};

class SyntaxError : public std::runtime_error {
public:
    SyntaxError(std::uint32_t where, const std::string& cause)
        : std::runtime_error(cause), offset(where) {}

    std::uint32_t offset;
};

/// Throws SyntaxError.
Node parse_script(const Text& script);

} // namespace evcheck::commands::shell
