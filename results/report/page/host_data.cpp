// A fleet's checks are too many for one page. Every host gets its outcomes and their causes; the
// rest of the room goes first to the hosts that show something that no other host shows.
#include "eventdb/support/text.hpp"
#include "results/json_mapping.hpp"
#include "results/report/page/page_data.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <span>
#include <tuple>

namespace evcheck::page {
namespace {

/// So many hosts have all their checks on the page; more if it takes more to show every outcome.
constexpr std::size_t usual_whole_hosts = 200;
/// Of the other hosts' failures, beyond the first of each experiment.
constexpr std::size_t most_further_failures = 10'000;

struct PageHost {
    std::span<const CurrentResult> results;
    std::map<Experiment, Standing> outcomes;
    bool is_whole = false;

    const SavedResult& first() const { return *results.front().result; }
};

std::string outcome_key(Standing standing) {
    return standing == Standing::partial ? "partial" : to_lower(to_string(standing));
}

Json matrix_json(const Matrix& matrix) {
    Json json;
    for (const char* key : {"experiments", "rows", "disagreements", "changes", "undecided"}) {
        json[key] = Json::array();
    }
    for (const Experiment experiment : matrix.experiments) {
        json["experiments"].push_back(
            {{"name", to_string(experiment)}, {"hardware", tests_hardware_event(experiment)}});
    }
    for (const MatrixRow& row : matrix.rows) {
        json["rows"].push_back({{"model", row.model}, {"hosts", row.hosts}});
    }
    for (const Disagreement& item : matrix.disagreements) {
        Json sides = Json::array();
        for (const auto& [standing, names] : item.sides) {
            sides.push_back({{"outcome", outcome_key(standing)}, {"hosts", names}});
        }
        json["disagreements"].push_back({{"model", item.model},
                                         {"subject", item.subject},
                                         {"sides", std::move(sides)},
                                         {"difference", item.difference}});
    }
    for (const VerdictChange& item : matrix.changes) {
        json["changes"].push_back({{"model", item.model},
                                   {"subject", item.subject},
                                   {"before", outcome_key(item.before)},
                                   {"after", outcome_key(item.after)},
                                   {"cause", item.cause},
                                   {"hosts", item.hosts}});
    }
    for (const UndecidedHosts& item : matrix.undecided) {
        json["undecided"].push_back({{"model", item.model},
                                     {"state", item.state},
                                     {"reason", item.reason},
                                     {"hosts", item.hosts}});
    }
    return json;
}

/// The results of one host follow each other. Each recording is a host of its own.
std::vector<PageHost> hosts_of(std::span<const CurrentResult> rest) {
    std::vector<PageHost> hosts;
    while (!rest.empty()) {
        const SavedResult& first = *rest.front().result;
        std::size_t count = 1;
        while (!first.host.empty() && count < rest.size() &&
               rest[count].result->host == first.host && rest[count].result->cpu == first.cpu) {
            ++count;
        }
        hosts.push_back({rest.first(count)});
        rest = rest.subspan(count);
    }
    return hosts;
}

void add_outcome(const Check& check, PageHost& host) {
    const Standing own = standing_of(check.verdict);
    Standing& outcome = host.outcomes.try_emplace(check.experiment, own).first->second;
    outcome = combine(outcome, own);
}

void choose_whole_hosts(std::vector<PageHost>& hosts) {
    using Sight = std::tuple<Experiment, Verdict, std::string_view, std::string_view>;
    std::map<std::optional<CpuId>, std::set<Sight>> seen_on_model;
    std::size_t chosen = 0;
    for (PageHost& host : hosts) {
        std::set<Sight>& seen = seen_on_model[host.first().cpu];
        for (const CurrentResult& current : host.results) {
            for (const Check* check : current.checks) {
                add_outcome(*check, host);
                host.is_whole |=
                    seen.insert({check->experiment, check->verdict, check->quantity, check->event})
                        .second;
            }
        }
        chosen += host.is_whole ? 1 : 0;
    }
    for (const Standing worst : {Standing::fail, Standing::inconclusive, Standing::pass}) {
        for (PageHost& host : hosts) {
            const auto is_as_bad = [&](const auto& outcome) { return outcome.second <= worst; };
            if (chosen < usual_whole_hosts && !host.is_whole &&
                std::ranges::any_of(host.outcomes, is_as_bad)) {
                host.is_whole = true;
                ++chosen;
            }
        }
    }
}

class HostWriter {
public:
    explicit HostWriter(const FindingsOfChecks& findings) : findings_(findings) {}

    Json host_json(const PageHost& host) {
        Json json{{"name", host.first().label()}, {"model", model_name(host.first().cpu)}};
        if (host.first().host.empty()) {
            json["recording"] = true;
        }
        for (const auto& [experiment, outcome] : host.outcomes) {
            json["outcomes"][std::string(to_string(experiment))] = outcome_key(outcome);
        }
        explained_.clear();
        for (const CurrentResult& current : host.results) {
            json["results"].push_back(result_json(current, host));
        }
        return json;
    }

    Json take_checks() { return std::move(checks_); }

private:
    Json result_json(const CurrentResult& current, const PageHost& host) {
        std::vector<std::size_t> shown;
        std::size_t failures_left_out = 0;
        for (const Check* check : current.checks) {
            if (is_first_of_its_finding(*check) || host.is_whole || finds_room(*check, host)) {
                shown.push_back(place_of(*check));
            } else if (check->verdict == Verdict::fail) {
                ++failures_left_out;
            }
        }
        const SavedResult& result = *current.result;
        Json json{{"checks", shown}};
        result_fields::Writer writer(json);
        writer.optional("time", result.time);
        writer.optional("kernel", result.kernel);
        writer.optional("microcode", result.microcode);
        writer.optional("tables", result.tables);
        writer.optional("leftOut", current.checks.size() - shown.size());
        writer.optional("failuresLeftOut", failures_left_out);
        return json;
    }

    bool finds_room(const Check& check, const PageHost& host) {
        const Standing outcome = host.outcomes.at(check.experiment);
        const Standing cause = outcome == Standing::partial ? Standing::skipped : outcome;
        if (check.verdict == Verdict::pass || standing_of(check.verdict) != cause) {
            return false;
        }
        return explained_.insert(check.experiment).second ||
               (check.verdict == Verdict::fail && further_failures_++ < most_further_failures);
    }

    bool is_first_of_its_finding(const Check& check) {
        bool is_first = false;
        if (const auto found = findings_.find(&check); found != findings_.end()) {
            for (const std::size_t finding : found->second) {
                is_first |= measured_.insert({finding, check.verdict, check.event}).second;
            }
        }
        return is_first;
    }

    /// Hosts that skip a check mostly give the same reason, which is then stored once.
    std::size_t place_of(const Check& check) {
        const auto joined = findings_.find(&check);
        if (check.verdict == Verdict::skipped && joined == findings_.end()) {
            auto& alike = skipped_[{check.reason, check.event}];
            for (const auto& [other, place] : alike) {
                if (*other == check) {
                    return place;
                }
            }
            alike.emplace_back(&check, checks_.size());
        }
        Json& json = checks_.emplace_back(Json::object());
        result_fields::Writer writer(json);
        Check bare = check;
        bare.claims.clear();
        fields(writer, bare);
        json.erase("sources");
        for (const Claim& claim : check.claims) {
            json["claims"].push_back({{"source", claim.source}, {"event", claim.event}});
        }
        if (joined != findings_.end()) {
            json["findings"] = joined->second;
        }
        return checks_.size() - 1;
    }

    const FindingsOfChecks& findings_;
    Json checks_ = Json::array();
    std::set<Experiment> explained_; // on the host that is being written
    std::size_t further_failures_ = 0;
    std::set<std::tuple<std::size_t, Verdict, std::string_view>> measured_;
    std::map<std::pair<std::string_view, std::string_view>,
             std::vector<std::pair<const Check*, std::size_t>>>
        skipped_;
};

} // namespace

void add_hosts(const Matrix& matrix, const FindingsOfChecks& findings, Json& data) {
    std::vector<PageHost> hosts = hosts_of(matrix.current);
    choose_whole_hosts(hosts);
    HostWriter writer(findings);
    Json list = Json::array();
    for (const PageHost& host : hosts) {
        list.push_back(writer.host_json(host));
    }
    data["matrix"] = matrix_json(matrix);
    data["hosts"] = std::move(list);
    data["checks"] = writer.take_checks();
}

} // namespace evcheck::page
