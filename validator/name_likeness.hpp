// How alike two entries are called, where each source has names of its own.
#pragma once

#include "validator/catalog.hpp"

#include <unordered_map>

namespace evcheck {

/// The words of an entry's name, and the first ones of its description.
struct EntryWords {
    const Entry* entry = nullptr;
    std::vector<std::string> name;
    std::vector<std::string> description;
};

EntryWords words_of_entry(const Entry& entry);

/// Entries to tell apart. A word counts the more, the fewer of them have it.
class NameGroup {
public:
    void add(const EntryWords& member);

    const std::vector<const EntryWords*>& members() const { return members_; }
    /// The share of `words`' name that `other` has too, in full or abbreviated: from 0 to 1.
    double covered(const EntryWords& words, const EntryWords& other) const;

private:
    std::vector<const EntryWords*> members_;
    std::unordered_map<std::string_view, std::size_t> uses_;
};

/// From 0 to 1. It matters more that `theirs` has the words of `ours` than the reverse.
double likeness(const EntryWords& ours, const NameGroup& our_group, const EntryWords& theirs,
                const NameGroup& their_group);

} // namespace evcheck
