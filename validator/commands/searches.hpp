// Loads as little of the other CPUs' tables as it takes to trace a code or a name to them.
#pragma once

#include "eventdb/code_search.hpp"
#include "validator/commands/listing.hpp"

#include <list>

namespace evcheck::commands {

class Searches {
public:
    explicit Searches(LoadRequest request);

    /// Each is null once so many searches were made that loading everything is quicker.
    /// The listing has at least the entries with these codes.
    const Listing* listing(const Unit& unit, const CodeSearch& codes);
    const Database* tables_naming(const std::string& name);

private:
    struct Found {
        CodeSearch codes;
        Database database;
        std::map<Unit, Listing> listings;
    };

    bool may_load() const;

    LoadRequest request_;
    std::list<Found> by_code_;
    std::map<std::string, Database> by_name_;
};

} // namespace evcheck::commands
