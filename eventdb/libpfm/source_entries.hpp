// From the C initialisers of a libpfm4 PMU and of its events to a SourcePmu.
#pragma once

#include "eventdb/libpfm/source_pmu.hpp"
#include "eventdb/loaders/c/unit.hpp"

namespace evcheck::libpfm {

/// The members of a struct's initialiser. Those left out are 0 or empty. Throws c::Unreadable.
class Members {
public:
    Members(const c::Unit& unit, const c::Initialiser& list)
        : unit_(&unit), start_(list.start), items_(list.items()) {}

    const c::Token& start() const { return *start_; }
    /// As in C, the last of two counts. `index` is for an array.
    const c::Initialiser* find(std::string_view member, std::uint64_t index = 0) const;
    std::uint64_t number(std::string_view member, std::uint64_t index = 0) const;
    std::string text(std::string_view member) const;
    /// The function or object that the member names.
    std::string_view name(std::string_view member, std::uint64_t index = 0) const;
    /// The array that the member names or holds, or null if it is left out.
    const c::Initialiser* array(std::string_view member) const;

private:
    const c::Unit* unit_;
    const c::Token* start_;
    std::vector<c::Initialiser> items_;
};

/// `pmu` is a pfmlib_pmu_t. An entry that cannot be read becomes a problem. Throws FileError.
SourcePmu read_source_pmu(c::Unit& unit, const Members& pmu, Scheme scheme);

} // namespace evcheck::libpfm
