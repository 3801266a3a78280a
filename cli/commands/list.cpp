#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/lookup_loads.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "results/match_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck::cli {
namespace {

bool fits(const Event& event, const std::string& pattern, const std::string& key) {
    if (pattern.find_first_of("*?") != std::string::npos) {
        return glob_matches(key, event.key) || glob_matches(pattern, event.name) ||
               glob_matches(pattern, event.description);
    }
    return contains(event.key, key) || contains_ignoring_case(event.name, pattern) ||
           contains_ignoring_case(event.description, pattern) ||
           contains_ignoring_case(event.long_description, pattern);
}

class List final : public Command {
public:
    std::string_view summary() const override {
        return "List events, searching names and descriptions";
    }
    std::string_view examples() const override {
        return "evcheck list l2_rqsts --cpu BDX\n"
               "evcheck list 'remote dram' --cpu SKX\n"
               "evcheck list 'UNC_M_CAS*' --cpu haswell-ep --names";
    }

    void declare(Options& options) override {
        options.positional("PATTERN", pattern_,
                           "Part of a name or description, or a whole one with * and ?");
        options.flag("--names", names_only_, "Print only the names, one per line");
        options_.declare(options);
    }

    ExitCode run() override {
        const LoadRequest request = options_.request();
        const Database database = load_for_lookup(request);
        std::vector<Lookup> found{{.query = pattern_.value_or("")}};
        std::vector<Match>& matches = found[0].matches;
        const std::string key = name_key(found[0].query);
        std::size_t problems = 0;
        for (const auto& table : database.tables()) {
            std::vector<CpuId> cpus = request.cpus;
            std::erase_if(cpus, [&](const CpuId& cpu) { return !table->covers(cpu); });
            for (const Event& event : table->events) {
                if (fits(event, found[0].query, key)) {
                    matches.push_back({event, cpus});
                }
            }
            problems +=
                static_cast<std::size_t>(std::ranges::count_if(table->problems, [](auto& problem) {
                    return problem.kind != ProblemKind::unsupported;
                }));
        }
        if (options_.json) {
            print(lookups_json("list", found, database));
        } else if (names_only_) {
            print_names(matches);
        } else {
            print(render_list(matches, database, output_style()) + fetch_hint(options_, database));
        }
        if (problems > 0) {
            print_message(fmt::format("note: {} of the tables gave no event; see 'evcheck lint'",
                                      counted(problems, "line")));
        }
        if (matches.empty()) {
            print_message(
                fmt::format("no event of {} matches '{}'", describe(request.cpus), found[0].query));
        }
        return matches.empty() ? ExitCode::failed : ExitCode::done;
    }

private:
    static void print_names(const std::vector<Match>& matches) {
        std::set<std::string> names;
        for (const Match& match : matches) {
            names.insert(printable(match.event.name));
        }
        print(names.empty() ? "" : join({names.begin(), names.end()}, "\n") + '\n');
    }

    std::optional<std::string> pattern_;
    bool names_only_ = false;
    TableOptions options_;
};

} // namespace

std::unique_ptr<Command> make_list_command() {
    return std::make_unique<List>();
}

} // namespace evcheck::cli
