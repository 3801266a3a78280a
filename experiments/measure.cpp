#include "experiments/measure.hpp"

#include "experiments/refusal.hpp"
#include "microbench/machine_error.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace evcheck {
namespace {

constexpr std::string_view not_reached = "the run ended before it; run again";

struct OpenCounter {
    const PlannedCounter* planned = nullptr;
    std::unique_ptr<Counter> counter;
    std::optional<Reading> before;
    std::optional<Reading> after;

    /// Nothing if a reading failed.
    std::optional<Reading> change() const {
        if (!before || !after || after->value < before->value) {
            return std::nullopt;
        }
        return Reading{after->value - before->value, after->enabled_ns - before->enabled_ns,
                       after->running_ns - before->running_ns};
    }
};

std::vector<Subject*> subjects_of(Trial& trial) {
    std::vector<Subject*> all;
    all.reserve(trial.subjects.size());
    for (Subject& subject : trial.subjects) {
        all.push_back(&subject);
    }
    for (std::optional<Subject>* uncore : {&trial.controllers, &trial.home_agents}) {
        if (*uncore) {
            all.push_back(&**uncore);
        }
    }
    return all;
}

bool has_something_to_count(const Trial& trial) {
    const auto is_counted = [](const Subject& subject) { return subject.refusal.empty(); };
    return trial.subjects.empty() || (std::ranges::any_of(trial.subjects, is_counted) &&
                                      (!trial.controllers || is_counted(*trial.controllers)));
}

Count count_of(const OpenCounter& open, std::size_t run) {
    Count count{open.planned->event, open.planned->scope};
    count.run = run;
    count.state = CountState::not_counted;
    if (const std::optional<Reading> change = open.change()) {
        count.enabled_ns = change->enabled_ns;
        count.running_ns = change->running_ns;
        if (change->running_ns > 0) {
            count.value = static_cast<double>(change->value);
            count.state = change->running_ns < change->enabled_ns ? CountState::multiplexed
                                                                  : CountState::counted;
        }
    }
    return count;
}

class Measurer {
public:
    Measurer(const Plan& plan, CounterSource& source, Testbed& testbed,
             const Supervision& supervision)
        : plan_(plan), source_(source), testbed_(testbed), supervision_(supervision),
          result_(unmeasured_result(plan)) {}

    Result run(const Checkpoint& checkpoint) && {
        const auto total = std::ranges::count_if(
            plan_.trials, [](const PlannedTrial& planned) { return planned.repeats != 0; });
        std::size_t number = 0;
        for (std::size_t index = 0; index < plan_.trials.size() && !should_stop(); ++index) {
            const PlannedTrial& planned = plan_.trials[index];
            if (planned.repeats == 0) {
                continue;
            }
            if (supervision_.announce) {
                supervision_.announce(planned, ++number, static_cast<std::size_t>(total));
            }
            try_trial(index);
            checkpoint(result_);
        }
        result_.interrupted = stopped_;
        return std::move(result_);
    }

private:
    bool should_stop() {
        stopped_ = stopped_ || (supervision_.should_stop && supervision_.should_stop());
        return stopped_;
    }

    /// Notes in each subject why a counter of it was refused.
    void open_counters(const PlannedTrial& planned, Trial& trial) {
        // The dispensable ones come last, and all go if one is refused, as for lack of descriptors.
        for (const bool dispensable : {false, true}) {
            for (const PlannedCounter& counter : planned.counters) {
                if (counter.is_dispensable != dispensable) {
                    continue;
                }
                CounterRequest request = counter.request;
                if (request.type == pmu_type::breakpoint) {
                    request.raw.config1 = testbed_.watched_address();
                }
                OpenedCounter opened = source_.open(request);
                if (opened.counter) {
                    counters_.push_back({&counter, std::move(opened.counter)});
                } else if (dispensable) {
                    std::erase_if(counters_,
                                  [](const auto& open) { return open.planned->is_dispensable; });
                    return;
                } else {
                    refuse(trial, counter,
                           explain_refusal(opened.error, request, source_.conditions()));
                }
            }
        }
    }

    static void refuse(Trial& trial, const PlannedCounter& counter, const Refusal& refusal) {
        for (Subject* subject : subjects_of(trial)) {
            if (std::ranges::count(subject->events, counter.event) != 0) {
                subject->refusal = to_string(refusal);
            }
        }
    }

    /// The thread's own counters are first in the list, and so are read closest to the work.
    template <typename Work>
    double window(Work work) {
        for (OpenCounter& open : counters_ | std::views::reverse) {
            open.before = open.counter->read();
        }
        const double seconds = work();
        for (OpenCounter& open : counters_) {
            open.after = open.counter->read();
        }
        return seconds;
    }

    void record_run(std::size_t index) {
        const JobSetup& setup = plan_.trials[index].job;
        Run run{index, std::string(name_of(setup)), setup.cpu, setup.node, cost_of(setup).bytes};
        job_->rewind();
        run.seconds = window([this] { return job_->run(); });
        const std::size_t first = result_.counts.size();
        for (const OpenCounter& open : counters_) {
            result_.counts.push_back(count_of(open, result_.runs.size()));
        }
        const auto is_uncore = [](const OpenCounter& open) {
            const CounterRequest& request = open.planned->request;
            return request.target == CounterTarget::whole_cpu && request.type != pmu_type::software;
        };
        if (std::ranges::any_of(counters_, is_uncore)) {
            run.idle_seconds = window([&] { return testbed_.idle(run.seconds * idle_share); });
            for (std::size_t at = 0; at < counters_.size(); ++at) {
                if (is_uncore(counters_[at])) {
                    result_.counts[first + at].idle = count_of(counters_[at], 0).value;
                }
            }
        }
        result_.runs.push_back(std::move(run));
    }

    void prepare(const JobSetup& setup) {
        if (job_ && prepared_ == setup) {
            return;
        }
        job_.reset(); // frees its memory first
        job_ = testbed_.prepare(setup);
        prepared_ = setup;
        // Unrecorded: it faults the code in, and pushes what the set-up wrote out of the caches.
        job_->rewind();
        window([this] { return job_->run(); });
    }

    void run_trial(std::size_t index) {
        const PlannedTrial& planned = plan_.trials[index];
        const std::size_t first_run = result_.runs.size();
        prepare(planned.job);
        for (unsigned repeat = 0; repeat < planned.repeats && !should_stop(); ++repeat) {
            record_run(index);
        }
        const Inspection inspection = job_->inspect();
        if (!inspection.result_is_correct) {
            throw MachineError(fmt::format("{} computed a wrong result; test this machine's memory",
                                           name_of(planned.job)));
        }
        for (Run& run : result_.runs | std::views::drop(first_run)) {
            run.placed = inspection.placed;
            run.stayed_on_cpu = inspection.on_its_cpu;
        }
        if (result_.runs.size() > first_run) {
            result_.trials[index].skipped.clear();
        }
    }

    void try_trial(std::size_t index) {
        Trial& trial = result_.trials[index];
        const std::size_t runs = result_.runs.size();
        const std::size_t counts = result_.counts.size();
        const auto abandon = [&](std::string reason) {
            job_.reset();
            result_.runs.resize(runs);
            result_.counts.resize(counts);
            trial.skipped = std::move(reason);
        };
        try {
            open_counters(plan_.trials[index], trial);
            if (has_something_to_count(trial)) {
                run_trial(index);
            } else {
                trial.skipped = "its counters were refused";
            }
        } catch (const MachineError& error) {
            abandon(error.what());
        } catch (const std::bad_alloc&) {
            abandon("out of memory; give a smaller --size");
        }
        counters_.clear();
    }

    const Plan& plan_;
    CounterSource& source_;
    Testbed& testbed_;
    const Supervision& supervision_;
    Result result_;
    bool stopped_ = false;
    std::vector<OpenCounter> counters_;
    std::unique_ptr<Job> job_;
    JobSetup prepared_;
};

} // namespace

Result unmeasured_result(const Plan& plan) {
    Result result;
    result.identity = plan.identity;
    result.interrupted = true;
    for (const PlannedTrial& planned : plan.trials) {
        result.trials.push_back(planned.trial);
        if (planned.repeats != 0) {
            result.trials.back().skipped = not_reached;
        }
    }
    return result;
}

Result measure(const Plan& plan, CounterSource& counters, Testbed& testbed,
               const Supervision& supervision) {
    return measure(plan, counters, testbed, supervision, [](const Result&) {});
}

Result measure(const Plan& plan, CounterSource& counters, Testbed& testbed,
               const Supervision& supervision, const Checkpoint& checkpoint) {
    return Measurer(plan, counters, testbed, supervision).run(checkpoint);
}

} // namespace evcheck
