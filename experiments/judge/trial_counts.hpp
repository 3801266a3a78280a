// The runs and counts of each trial, ready to compare.
#pragma once

#include "experiments/result.hpp"

namespace evcheck {

/// A subject's count in each run.
struct Series {
    std::vector<double> values; // less the idle baseline; empty if there is no value
    double baseline = 0;        // the mean of what was subtracted
    std::string doubt;

    double mean() const;
};

class TrialCounts {
public:
    enum class Sockets { all, home, others };

    /// One for each trial. The result must outlive them.
    static std::vector<TrialCounts> of(const Result& result);

    const Trial& trial() const { return *trial_; }
    Series series(const Subject& subject, Sockets sockets = Sockets::all) const;
    /// That of the home socket if the trial has one, else all.
    Series series_near_work(const Subject& subject) const;
    /// Why the subject has no counts, or empty.
    std::string obstacle(const Subject& subject) const;
    /// Why the runs do not show what the trial was meant to, or empty.
    std::string doubt() const;
    /// The subject's events on the home socket that counted nothing in any run.
    std::vector<std::string> silent_events(const Subject& subject) const;
    std::vector<const Run*> runs() const;

    /// With all that the trial and the subject say, and no verdict.
    Check new_check(const Subject& subject) const;

private:
    struct Window {
        const Run* run = nullptr;
        std::vector<const Count*> counts;
    };

    const Trial* trial_ = nullptr;
    std::vector<Window> windows_;
    bool has_several_nodes_ = false;
};

} // namespace evcheck
