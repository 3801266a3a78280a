#include "results/report/matrix.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "results/report/markup.hpp"
#include "results/report/standing_checks.hpp"
#include "results/report/subjects.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <tuple>

namespace evcheck {
namespace {

/// A host's checks of one experiment, as they stood after one result.
struct Observation {
    const SavedResult* result = nullptr;
    Standing standing = Standing::skipped;
    std::vector<StandingCheck> checks;
};

/// Oldest first.
using History = std::vector<Observation>;

struct Host {
    std::string label;
    const SavedResult* newest = nullptr;
    std::map<Experiment, History> histories;
    std::map<Experiment, const SavedResult*> last_tried;
};

/// By host name; each recording stands for a host of its own.
using Hosts = std::map<std::string, Host>;

struct Circumstance {
    std::string_view name;
    std::string SavedResult::* value;
};

constexpr std::array<Circumstance, 4> circumstances{{{"kernel", &SavedResult::kernel},
                                                     {"microcode", &SavedResult::microcode},
                                                     {"tables", &SavedResult::tables},
                                                     {"evcheck", &SavedResult::version}}};

std::string known(const std::string& value) {
    return value.empty() ? "unknown" : value;
}

Observation observe(const SavedResult& result, std::vector<StandingCheck> checks) {
    Observation observation{&result, standing_of(checks.front().check->verdict)};
    for (const StandingCheck& item : checks) {
        observation.standing = combine(observation.standing, standing_of(item.check->verdict));
    }
    observation.checks = std::move(checks);
    return observation;
}

/// The standings of the subjects that `is_wanted` picks. Most hosts are never asked for them.
std::map<SubjectKey, Standing> standings_by_subject(const Observation& observation,
                                                    const auto& is_wanted) {
    std::map<SubjectKey, Standing> standings;
    for (const StandingCheck& item : observation.checks) {
        if (const SubjectKey key(item.check->quantity, item.check->event); is_wanted(key)) {
            const Standing standing = standing_of(item.check->verdict);
            Standing& so_far = standings.try_emplace(key, standing).first->second;
            so_far = combine(so_far, standing);
        }
    }
    return standings;
}

std::set<SubjectKey> failed_subjects(const std::vector<const Observation*>& observations) {
    std::set<SubjectKey> failed;
    for (const Observation* observation : observations) {
        if (observation->standing != Standing::fail) {
            continue;
        }
        for (const StandingCheck& item : observation->checks) {
            if (item.check->verdict == Verdict::fail) {
                failed.emplace(item.check->quantity, item.check->event);
            }
        }
    }
    return failed;
}

void add_result(const SavedResult& result, Host& host) {
    host.label = result.label();
    host.newest = &result;
    std::map<Experiment, std::vector<StandingCheck>> by_experiment;
    for (const Check& check : result.checks) {
        by_experiment[check.experiment].push_back({&result, &check});
    }
    for (auto& [experiment, checks] : by_experiment) {
        host.last_tried[experiment] = &result;
        History& history = host.histories[experiment];
        if (!history.empty()) {
            checks = still_standing(history.back().checks, checks);
        }
        if (history.empty() || checks != history.back().checks) {
            history.push_back(observe(result, std::move(checks)));
        }
    }
}

using Sides = std::map<Standing, std::vector<const SavedResult*>>;

/// The circumstances of which no value occurs on two sides.
std::string difference_between(const Sides& sides) {
    std::vector<std::string> differences;
    for (const Circumstance& circumstance : circumstances) {
        std::set<std::string> all;
        std::size_t sum = 0;
        std::vector<std::string> parts;
        for (const auto& [standing, results] : sides) {
            std::set<std::string> values;
            for (const SavedResult* result : results) {
                values.insert(known(result->*circumstance.value));
            }
            sum += values.size();
            all.insert(values.begin(), values.end());
            parts.push_back(fmt::format("{} ({})", first_few({values.begin(), values.end()}, 3),
                                        to_string(standing)));
        }
        if (all.size() == sum) {
            differences.push_back(
                fmt::format("{} {}", circumstance.name, join(parts, " against ")));
        }
    }
    return join(differences, "; ");
}

void add_disagreement(const std::string& model, std::string_view subject, const Sides& sides,
                      Matrix& matrix) {
    Disagreement disagreement{model, std::string(subject), {}, difference_between(sides)};
    for (const auto& [standing, results] : sides) {
        for (const SavedResult* result : results) {
            disagreement.sides[standing].push_back(result->label());
        }
    }
    matrix.disagreements.push_back(std::move(disagreement));
}

/// Names the event where one host passes it and another fails it; else compares whole experiments.
void find_disagreements(const std::string& model, Experiment experiment,
                        const std::vector<const Observation*>& newest, Matrix& matrix) {
    std::map<SubjectKey, Sides> by_subject;
    Sides whole;
    const std::set<SubjectKey> failed = failed_subjects(newest);
    const auto has_failed = [&](const SubjectKey& key) { return failed.contains(key); };
    for (const Observation* observation : newest) {
        // Recordings count whatever their authors chose, so as wholes they are not comparable.
        if (!observation->result->host.empty()) {
            whole[observation->standing].push_back(observation->result);
        }
        for (const auto& [subject, standing] : standings_by_subject(*observation, has_failed)) {
            by_subject[subject][standing].push_back(observation->result);
        }
    }
    const std::size_t before = matrix.disagreements.size();
    for (const auto& [subject, sides] : by_subject) {
        if (sides.contains(Standing::fail) &&
            (sides.contains(Standing::pass) || sides.contains(Standing::partial))) {
            add_disagreement(model, subject_text(experiment, subject), sides, matrix);
        }
    }
    if (matrix.disagreements.size() == before && whole.size() > 1) {
        add_disagreement(model, to_string(experiment), whole, matrix);
    }
}

std::string what_changed(const SavedResult& before, const SavedResult& after) {
    std::vector<std::string> changes;
    for (const auto& [name, value] : circumstances) {
        if (before.*value != after.*value) {
            changes.push_back(
                fmt::format("{} {} to {}", name, known(before.*value), known(after.*value)));
        }
    }
    return join(changes, "; ");
}

/// The hosts, by subject, the two standings and the cause.
using Changes =
    std::map<std::tuple<std::string, Standing, Standing, std::string>, std::set<std::string>>;

void find_changes(Experiment experiment, const History& history, Changes& changes) {
    for (std::size_t i = 1; i < history.size(); ++i) {
        const Observation& before = history[i - 1];
        const Observation& after = history[i];
        bool found = false;
        const auto compare = [&](const SubjectKey& subject, Standing was, Standing is) {
            if (was != is) {
                changes[{subject_text(experiment, subject), was, is,
                         what_changed(*before.result, *after.result)}]
                    .insert(after.result->label());
                found = true;
            }
        };
        const auto all = [](const SubjectKey& /*key*/) { return true; };
        const std::map<SubjectKey, Standing> earlier = standings_by_subject(before, all);
        for (const auto& [subject, standing] : standings_by_subject(after, all)) {
            if (const auto old = earlier.find(subject); old != earlier.end()) {
                compare(subject, old->second, standing);
            }
        }
        if (!found) {
            compare({}, before.standing, after.standing);
        }
    }
}

MatrixRow compare_hosts(const std::string& model, const Hosts& hosts, Matrix& matrix) {
    MatrixRow row{model, hosts.size()};
    Changes changes;
    for (const Experiment experiment : matrix.experiments) {
        HostsByStanding& cell = row.cells.emplace_back();
        std::vector<const Observation*> newest;
        for (const auto& [name, host] : hosts) {
            if (const auto found = host.histories.find(experiment); found != host.histories.end()) {
                newest.push_back(&found->second.back());
                cell[newest.back()->standing].push_back(host.label);

                find_changes(experiment, found->second, changes);
            }
        }
        find_disagreements(model, experiment, newest, matrix);
    }
    for (const auto& [change, names] : changes) {
        const auto& [subject, before, after, cause] = change;
        matrix.changes.push_back(
            {model, subject, before, after, cause, {names.begin(), names.end()}});
    }
    return row;
}

void add_current_results(const Host& host, std::vector<CurrentResult>& current) {
    std::map<const SavedResult*, std::vector<const Check*>> standing;
    for (const auto& [experiment, history] : host.histories) {
        for (const auto& [result, check] : history.back().checks) {
            standing[result].push_back(check);
        }
    }
    for (auto& [result, checks] : standing) {
        std::ranges::sort(checks); // as the result has them
        current.push_back({result, std::move(checks)});
    }
}

/// The hosts, by model, state and reason.
using Undecided =
    std::map<std::tuple<std::string, std::string, std::string>, std::vector<std::string>>;

void add_if_undecided(const std::string& model, const Host& host, Undecided& undecided) {
    if (host.newest == nullptr) {
        return;
    }
    if (host.newest->interrupted) {
        undecided[{model, "interrupted", "the run was stopped before its end"}].push_back(
            host.label);
        return;
    }
    const Check* telling = nullptr;
    for (const auto& [experiment, result] : host.last_tried) {
        for (const Check& check : result->checks) {
            if (check.experiment != experiment || !tests_hardware_event(experiment)) {
                continue;
            }
            if (check.verdict == Verdict::pass || check.verdict == Verdict::fail) {
                return;
            }
            // The core events need the least, so their reason says most about the machine.
            if (telling == nullptr || (experiment == Experiment::core_events &&
                                       telling->experiment != Experiment::core_events)) {
                telling = &check;
            }
        }
    }
    if (telling == nullptr) {
        undecided[{model, "not checked", "no hardware event was checked"}].push_back(host.label);
    } else {
        undecided[{model, std::string(to_string(telling->verdict)), telling->reason}].push_back(
            host.label);
    }
}

/// Adds the nodes whose last attempt gave no result, and returns their names.
std::set<std::string> add_failed_attempts(const ReportInputs& inputs,
                                          std::map<std::string, Hosts>& models,
                                          Undecided& undecided) {
    std::map<std::string, const NodeAttempt*> last_attempt;
    for (const NodeAttempt& attempt : inputs.attempts) {
        last_attempt[attempt.host] = &attempt;
    }
    std::map<std::string, const SavedResult*> last_result;
    std::map<std::string, std::set<std::optional<CpuId>>> cpus_of_feature;
    for (const SavedResult& result : inputs.results) {
        last_result[result.host] = &result;
        if (const auto found = last_attempt.find(result.host); found != last_attempt.end()) {
            cpus_of_feature[found->second->feature].insert(result.cpu);
        }
    }
    std::set<std::string> names;
    for (const auto& [name, attempt] : last_attempt) {
        const SavedResult* result = last_result[name];
        if (result != nullptr && (attempt->state == "done" || result->time > attempt->time)) {
            continue;
        }
        const auto& alike = cpus_of_feature[attempt->feature];
        std::string model = model_name(result != nullptr ? result->cpu : std::nullopt);
        if (result == nullptr && !attempt->feature.empty()) {
            model = alike.size() == 1 ? model_name(*alike.begin())
                                      : fmt::format("{} with feature {}", model, attempt->feature);
        }
        models[model][name].label = name;
        const bool lost = attempt->state == "done";
        undecided[{model, lost ? "missing" : attempt->state,
                   lost ? "the run ended, but its result cannot be read" : attempt->reason}]
            .push_back(name);
        names.insert(name);
    }
    return names;
}

} // namespace

Matrix build_matrix(const ReportInputs& inputs) {
    std::map<std::string, Hosts> models;
    std::set<Experiment> experiments;
    for (const SavedResult& result : inputs.results) {
        const std::string name = result.host.empty() ? fmt::format("{}\n{}", result.file,
                                                                   &result - inputs.results.data())
                                                     : result.host;
        add_result(result, models[model_name(result.cpu)][name]);
        for (const Check& check : result.checks) {
            experiments.insert(check.experiment);
        }
    }
    Matrix matrix{.experiments = {experiments.begin(), experiments.end()}};
    std::ranges::stable_partition(matrix.experiments, tests_hardware_event);

    Undecided undecided;
    const std::set<std::string> unreached = add_failed_attempts(inputs, models, undecided);
    for (const auto& [model, hosts] : models) {
        matrix.rows.push_back(compare_hosts(model, hosts, matrix));
        for (const auto& [name, host] : hosts) {
            if (!unreached.contains(name)) {
                add_if_undecided(model, host, undecided);
            }
            add_current_results(host, matrix.current);
        }
    }
    for (auto& [key, hosts] : undecided) {
        const auto& [model, state, reason] = key;
        matrix.undecided.push_back({model, state, reason, std::move(hosts)});
    }
    return matrix;
}

} // namespace evcheck
