// Holds patched tables against what the patch was meant to do.
#pragma once

#include "eventdb/database.hpp"
#include "validator/fix/patch_writer.hpp"

namespace evcheck::fix {

/// The repairs that must not be offered, each with the reason.
using Objections = std::map<const Repair*, std::string>;

/// An old warning about an entry, which a repair of another entry turns into an error.
struct Exposure {
    const Finding* warning = nullptr;
    std::string name;
    const Repair* cause = nullptr;
};

struct Outcome {
    Objections objections;
    std::vector<Exposure> exposures;
};

class Trial {
public:
    /// Lints the tables as they are.
    explicit Trial(const Database& before);

    /// Whether another source for one of its CPUs has the entry's event code.
    bool has_right_event(const Event& entry) const { return agreed_.contains(&entry); }

    /// `after` holds the tables with all of `repairs`.
    Outcome judge(const std::vector<const Repair*>& repairs, const Database& after) const;

private:
    class Hearing;
    /// A name in a file, and what about it is at fault.
    using Mark = std::tuple<std::string, std::string, Aspect>;
    /// The file and line of an entry, and a new value for it.
    using Proposal = std::tuple<std::string, unsigned, Field, std::uint64_t>;

    const Database& before_;
    std::vector<Finding> findings_;
    std::map<Mark, const Finding*> marks_;                // the worst of each
    std::map<Proposal, std::set<std::string>> proposals_; // the models on which each holds
    std::set<const Event*> agreed_;
};

} // namespace evcheck::fix
