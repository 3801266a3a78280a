#include "results/plan_output.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "results/response_text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <set>

namespace evcheck {
namespace {

/// "local DRAM reads, in Intel's encoding", for each subject that the event is part of.
std::vector<std::string> purposes_of(const std::string& event, const Trial& trial) {
    std::vector<std::string> purposes;
    for (const Subject& subject : trial.subjects) {
        if (std::ranges::count(subject.events, event) != 0 && !subject.claims.empty() &&
            trial.experiment != Experiment::event_response) {
            Check claimed;
            claimed.claims = subject.claims;
            purposes.push_back(fmt::format(
                "{}, in {}", trial.disputed_entry.empty() ? subject.quantity : trial.disputed_entry,
                whose_encoding(claimed)));
        }
    }
    return purposes;
}

std::string counters_text(const std::vector<const PlannedTrial*>& trials) {
    struct Line {
        const PlannedCounter* counter = nullptr;
        std::set<unsigned> cpus;
        std::set<std::string> purposes;
    };
    std::vector<Line> lines;
    for (const PlannedTrial* planned : trials) {
        for (const PlannedCounter& counter : planned->counters) {
            auto line = std::ranges::find(lines, counter.event,
                                          [](const Line& own) { return own.counter->event; });
            line = line == lines.end() ? lines.insert(line, {&counter}) : line;
            line->cpus.insert(counter.request.cpu.value_or(0));
            const std::vector<std::string> purposes = purposes_of(counter.event, planned->trial);
            line->purposes.insert(purposes.begin(), purposes.end());
        }
    }
    std::ranges::stable_sort(lines, {},
                             [](const Line& line) { return line.counter->request.target; });
    std::string text;
    for (const Line& line : lines) {
        text += fmt::format("  {:<56} CPU {}\n", printable(line.counter->event),
                            format_number_list({line.cpus.begin(), line.cpus.end()}));
        for (const std::string& purpose : line.purposes) {
            text += wrap(printable(purpose), "      ");
        }
    }
    return text;
}

Json counter_json(const PlannedCounter& counter) {
    const CounterRequest& request = counter.request;
    return {{"pmu", request.pmu},
            {"type", counter.type_is_known ? Json(request.type) : Json()},
            {"cpu", request.cpu ? Json(*request.cpu) : Json()},
            {"config", hex(request.raw.config)},
            {"config1", hex(request.raw.config1)},
            {"config2", hex(request.raw.config2)},
            {"perf", counter.event},
            {"scope", counter.scope},
            {"whole_cpu", request.target == CounterTarget::whole_cpu},
            {"user_only", request.user_only}};
}

Json pass_json(const PlannedTrial& planned) {
    const Trial& trial = planned.trial;
    Json pass{{"experiment", to_string(trial.experiment)}};
    if (trial.socket) {
        pass["socket"] = *trial.socket;
    }
    if (planned.repeats == 0) {
        pass["skipped"] = trial.skipped;
        return pass;
    }
    std::set<std::string> events;
    for (const PlannedCounter& counter : planned.counters) {
        events.insert(counter.event);
    }
    pass.update({{"kernel", trial.kernel},
                 {"cpu", planned.job.cpu},
                 {"node", planned.job.node},
                 {"bytes", planned.job.bytes},
                 {"repeats", planned.repeats},
                 {"experimental", std::ranges::any_of(trial.subjects, &Subject::experimental)},
                 {"events", events}});
    return pass;
}

} // namespace

std::string plan_text(const Plan& plan, const Style& style) {
    std::string text = wrap(fmt::format(
        "Plan for {}, with {} and {}; about {:.0f} s on a slow machine.",
        describe(*plan.identity.cpu), counted(plan.identity.sockets.size(), "socket"),
        counted(plan.identity.nodes.size(), "node"), std::ceil(estimated_seconds(plan))));
    std::map<Experiment, std::vector<const PlannedTrial*>> experiments;
    for (const PlannedTrial& planned : plan.trials) {
        experiments[planned.trial.experiment].push_back(&planned);
    }
    for (const auto& [experiment, trials] : experiments) {
        const auto passes = std::ranges::count_if(
            trials, [](const auto* planned) { return planned->repeats != 0; });
        text += fmt::format("\n{}: {}\n{}", style.paint(Tone::strong, to_string(experiment)),
                            counted(static_cast<std::size_t>(passes), "measurement"),
                            counters_text(trials));
        std::set<std::string> skipped;
        for (const PlannedTrial* planned : trials) {
            const Trial& trial = planned->trial;
            if (planned->repeats == 0) {
                skipped.insert(
                    trial.subjects.empty()
                        ? trial.skipped
                        : fmt::format("{}: {}", trial.subjects.front().quantity, trial.skipped));
            }
        }
        for (const std::string& reason : skipped) {
            text += wrap(printable(reason), "  skipped: ");
        }
    }
    text += plan.notes.empty() ? "" : "\n";
    for (const std::string& note : plan.notes) {
        text += wrap(printable(note), "Note: ");
    }
    return text;
}

std::string plan_json_text(const Plan& plan) {
    Json document = new_document("run");
    document["cpu"] = to_string(*plan.identity.cpu);
    document["estimated_seconds"] = std::ceil(estimated_seconds(plan));
    document["notes"] = plan.notes;
    Json counters = Json::array();
    for (const PlannedCounter& counter : distinct_counters(plan)) {
        counters.push_back(counter_json(counter));
    }
    Json passes = Json::array();
    for (const PlannedTrial& planned : plan.trials) {
        passes.push_back(pass_json(planned));
    }
    document["counters"] = std::move(counters);
    document["passes"] = std::move(passes);
    return dump_json(document);
}

std::string describe(const PlannedTrial& planned) {
    return fmt::format("{}: {} on CPU {}, node {}", to_string(planned.trial.experiment),
                       planned.trial.kernel, planned.job.cpu, planned.job.node);
}

} // namespace evcheck
