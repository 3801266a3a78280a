// What one C file defines: initialised objects, enumerators, macros and functions.
#pragma once

#include "eventdb/loaders/c/expression.hpp"
#include "eventdb/loaders/c/preprocessor.hpp"

namespace evcheck::c {

/// `.member[index] = value`, where the value is an expression or a list in braces.
struct Initialiser {
    const Token* start = nullptr;
    std::string_view member; // empty without a designator
    Tokens index;
    Tokens value; // without the braces of a list
    bool is_list = false;

    /// Throws Unreadable if it is no list, or a malformed one.
    std::vector<Initialiser> items() const;
};

struct Object {
    std::string_view type; // its last word
    Initialiser initialiser;
};

class Unit {
public:
    /// `prelude` stands for the compiler's -D options. `outside` gives the names that come from
    /// headers which are not read. Throws FileError.
    Unit(Sources& sources, const Sources::File& file, const std::string& include_folder,
         Tokens prelude, Scope::Lookup outside);
    Unit(const Unit&) = delete;
    Unit& operator=(const Unit&) = delete;

    const std::map<std::string_view, Object>& objects() const { return objects_; }
    /// The object that an initialiser such as `table` or `&table` names, or null.
    const Object* object_named_by(const Initialiser& reference) const;
    /// The statements of a function, or nothing.
    std::optional<Tokens> function(std::string_view name) const;

    /// Enumerators and the lengths of arrays.
    const Scope& scope() const { return scope_; }
    /// The value of a macro or enumerator.
    std::optional<std::uint64_t> constant(std::string_view name);

private:
    void declare(std::size_t open, std::size_t close, std::size_t start);
    void declare_enumerators(Tokens list);

    Preprocessor preprocessor_;
    std::vector<Token> tokens_;
    std::map<std::string_view, Object> objects_;
    std::map<std::string_view, std::uint64_t> lengths_;
    std::map<std::string_view, Tokens> functions_;
    std::unordered_map<std::string_view, std::uint64_t> enumerators_;
    Scope scope_;
};

} // namespace evcheck::c
