#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/derived_lookups.hpp"
#include "cli/lookup_loads.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/kernel_events.hpp"
#include "eventdb/support/text.hpp"
#include "results/match_text.hpp"
#include "validator/names.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

namespace evcheck::cli {
namespace {

/// What the user looks for. Several words may stand in any order, each in the name or in the text.
class ListPattern {
public:
    explicit ListPattern(const std::string& text) : text_(text), key_(name_key(text)) {
        if (const auto parts = words(text); parts.size() > 1) {
            for (const std::string_view word : parts) {
                words_.push_back(name_key(word));
            }
        }
    }

    bool fits_name(const Event& event) const {
        if (is_glob()) {
            return glob_matches(key_, event.key) || glob_matches(text_, event.name);
        }
        return contains(event.key, key_) || contains_ignoring_case(event.name, text_) ||
               has_every_word(event.key);
    }

    bool fits_text(const Event& event) const {
        if (is_glob()) {
            return glob_matches(text_, event.description);
        }
        return contains_ignoring_case(event.description, text_) ||
               contains_ignoring_case(event.long_description, text_) ||
               (!words_.empty() && has_every_word(name_key(event.key + ' ' + event.description)));
    }

private:
    bool is_glob() const { return text_.find_first_of("*?") != std::string::npos; }

    /// A word may begin one of the text's, so that "miss" finds "misses".
    bool has_every_word(std::string_view key) const {
        const auto begins_a_word = [&](std::string_view word) {
            std::size_t at = key.find(word);
            while (at != std::string_view::npos && at != 0 && is_alnum(key[at - 1])) {
                at = key.find(word, at + 1);
            }
            return at != std::string_view::npos;
        };
        return !words_.empty() && std::ranges::all_of(words_, [&](const std::string& word) {
            return begins_a_word(word) || begins_a_word(common_key(word));
        });
    }

    std::string text_;
    std::string key_;
    std::vector<std::string> words_;
};

/// Those that the machine's own sysfs has not given already.
void add_kernel_names(std::vector<Match>& matches, const ListPattern& pattern,
                      const std::vector<CpuId>& cpus) {
    std::set<std::string> done;
    for (const Match& match : matches) {
        done.insert(match.event.name);
    }
    for (const CpuId& cpu : cpus) {
        for (const KernelEvent& known : kernel_events(cpu)) {
            const Event named{.name = std::string(known.name), .key = name_key(known.name)};
            if (pattern.fits_name(named) && done.insert(named.name).second) {
                std::ranges::move(find_by_name(Database(), cpus, named.name),
                                  std::back_inserter(matches));
            }
        }
    }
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
                           "Words to find in names and descriptions, or a pattern with * and ? "
                           "that must match a whole one");
        options.flag("--names", names_only_, "Print only the names, one per line");
        options_.declare(options);
    }

    ExitCode run() override {
        const LoadRequest request = options_.request();
        const Database database = load_for_lookup(request);
        std::vector<Lookup> found{{.query = pattern_.value_or("")}};
        std::vector<Match>& matches = found[0].matches;
        const ListPattern pattern(found[0].query);
        std::size_t problems = 0;
        for (const auto& table : database.tables()) {
            std::vector<CpuId> cpus = request.cpus;
            std::erase_if(cpus, [&](const CpuId& cpu) { return !table->covers(cpu); });
            for (const Event& event : table->events) {
                if (pattern.fits_name(event) || pattern.fits_text(event)) {
                    matches.push_back({event, cpus});
                }
            }
            problems +=
                static_cast<std::size_t>(std::ranges::count_if(table->problems, [](auto& problem) {
                    return problem.kind != ProblemKind::unsupported;
                }));
        }
        if (!found[0].query.empty() && request.wants(Source::sysfs)) {
            add_kernel_names(matches, pattern, request.cpus);
        }
        DerivedLookups formulas(request);
        const std::vector<derived::Place> places = formulas.matching(found[0].query);
        if (options_.json) {
            for (const derived::Place& place : places) {
                formulas.add(found[0].query, place);
            }
            print(with_derived(lookups_json("list", found, database), formulas.found()));
        } else if (names_only_) {
            print_names(matches, places);
        } else {
            print(render_names_first(matches, pattern, database) +
                  render_derived_list(places, output_style()) + fetch_hint(options_, database));
        }
        if (problems > 0) {
            print_message(fmt::format(
                "note: {} of the tables could not be read as events; 'evcheck lint' says why",
                counted(problems, "line")));
        }
        if (matches.empty() && places.empty()) {
            print_message(
                fmt::format("no event of {} matches '{}'", describe(request.cpus), found[0].query));
        }
        return matches.empty() && places.empty() ? ExitCode::failed : ExitCode::done;
    }

private:
    static std::string render_names_first(const std::vector<Match>& matches,
                                          const ListPattern& pattern, const Database& database) {
        std::array<std::vector<Match>, 2> parts;
        for (const Match& match : matches) {
            parts.at(pattern.fits_name(match.event) ? 0 : 1).push_back(match);
        }
        return render_list(parts[0], database, output_style()) +
               render_list(parts[1], database, output_style());
    }

    static void print_names(const std::vector<Match>& matches,
                            const std::vector<derived::Place>& places) {
        std::set<std::string> names;
        for (const derived::Place& place : places) {
            names.insert(printable(place.definition->name));
        }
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
