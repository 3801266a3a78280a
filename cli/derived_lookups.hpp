// The groups, presets and metrics in the answers of encode and list.
#pragma once

#include "results/derived_output.hpp"
#include "results/match_json.hpp"

namespace evcheck::cli {

/// The request for the groups, presets and metrics too, and for every event that they may name.
LoadRequest with_formulas(LoadRequest request);

/// Reads the formulas, and all events that they may name, when it is first asked. A lookup that an
/// event answers never asks.
class DerivedLookups {
public:
    explicit DerivedLookups(LoadRequest request);

    /// Adds the answers to a name. Returns whether there are any.
    bool add(const std::string& query);
    void add(const std::string& query, const derived::Place& place);

    /// Those whose name, description or metric group the pattern of `list` fits.
    std::vector<derived::Place> matching(const std::string& pattern);
    /// Gives each name that nothing answers the groups, presets and metrics that are spelt like it.
    void add_near_names(std::vector<Lookup>& lookups);

    const std::vector<DerivedLookup>& found() const { return found_; }
    /// The answers, or else the other CPUs that have the name; empty if there is neither.
    std::string text_for(const Lookup& lookup) const;

private:
    derived::Binder& binder();
    std::string elsewhere(const std::string& query) const;

    LoadRequest request_;
    std::optional<Database> database_;
    std::optional<derived::Binder> binder_;
    std::optional<std::vector<Finding>> findings_;
    std::vector<DerivedLookup> found_;
    mutable unsigned searches_ = 0;
};

} // namespace evcheck::cli
