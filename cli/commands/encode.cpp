#include "cli/check_events.hpp"
#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/derived_lookups.hpp"
#include "cli/lookup_loads.hpp"
#include "cli/queries.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/dialects.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/kernel_events.hpp"
#include "eventdb/libpfm/assignment.hpp"
#include "eventdb/libpfm/model_map.hpp"
#include "eventdb/support/text.hpp"
#include "results/finding_text.hpp"
#include "results/match_text.hpp"
#include "validator/commands/kernel_facts.hpp"
#include "validator/lookup_defects.hpp"
#include "validator/successors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

namespace evcheck::cli {
namespace {

/// A name and the CPUs that it is asked for.
struct Question {
    std::string query;
    std::string name;
    std::vector<CpuId> cpus;
};

/// The CPUs that get the table in a "bdw_ep::" prefix; for a table that none gets, a placeholder.
std::vector<CpuId> cpus_of_prefix(const std::string& table) {
    std::vector<CpuId> cpus = libpfm::cpus_of_table(table);
    if (cpus.empty()) {
        for (const auto& assigned :
             libpfm::assign_pmus({.all_cpus = true}, libpfm::Reach::core_and_uncore)) {
            if (libpfm::without_box_number(assigned.pmu.name) ==
                libpfm::without_box_number(table)) {
                cpus = assigned.cpus;
            }
        }
    }
    return cpus.empty() ? std::vector{CpuId{hardware::vendor_in(table)}} : cpus;
}

/// Widens the request to what the query needs.
Question ask(const std::string& query, const std::vector<CpuId>& chosen, LoadRequest& request) {
    Question question{query, plain_event_name(query), chosen};
    const EventSpec spec = parse_event_spec(question.name);
    const bool is_architectural = equals_ignoring_case(spec.pmu, "ix86arch") &&
                                  std::ranges::count(chosen, Vendor::intel, &CpuId::vendor) != 0;
    if (spec.form == SpecForm::named && equals_ignoring_case(spec.pmu, "perf_raw")) {
        const EventSpec raw = parse_event_spec(spec.name);
        question.name = fmt::format("cpu*/config={:#x}/{}", raw.raw, raw.modifiers);
    } else if (spec.form == SpecForm::named && !spec.pmu.empty() && !is_architectural) {
        const std::string table = to_lower(spec.pmu);
        std::vector<CpuId> own = cpus_of_prefix(table);
        if (request.cpus_were_given && std::ranges::find_first_of(own, chosen) != own.end()) {
            std::erase_if(own,
                          [&](const CpuId& cpu) { return std::ranges::count(chosen, cpu) == 0; });
        }
        for (const CpuId& cpu : own) {
            request.cpus.push_back(cpu);
            request.libpfm_overrides.push_back({cpu, table});
        }
        question.cpus = std::move(own);
    }
    request.only_names.push_back(question.name);
    return question;
}

std::vector<Match> answer(const Database& database, const std::vector<CpuId>& cpus,
                          const std::string& name) {
    const EventSpec spec = parse_event_spec(name);
    if (spec.form == SpecForm::terms) {
        return cpus.empty() ? std::vector<Match>{} : find_by_terms(database, cpus, spec);
    }
    std::vector<Match> matches = find_by_name(database, cpus, name);
    if (matches.size() == 1 && matches[0].event.name == likwid_generic_event) {
        const Match generic = matches[0];
        for (const Event* entry :
             find_by_config(database, generic.cpus.front(), generic.event.pmu, generic.event.raw)) {
            matches.insert(matches.end() - 1, {*entry, generic.cpus, generic.modifiers});
        }
    }
    return matches;
}

/// The events of one word. perf and LIKWID separate them with commas, and perf groups them.
std::vector<std::string> events_in(std::string_view word) {
    if (word.find_first_of("{/") == std::string_view::npos) {
        const auto parts = words(word, ",");
        return {parts.begin(), parts.end()};
    }
    if (!contains(word, ",") && !contains(word, "{")) {
        return {std::string(word)};
    }
    std::vector<std::string> events;
    for (EventGroup& group : parse_event_list(word)) {
        for (EventSpec& spec : group.events) {
            spec.modifiers += group.modifiers;
            events.push_back(to_string(spec));
        }
    }
    return events.size() == 1 && !contains(word, "{") ? std::vector{std::string(word)} : events;
}

/// The models on which the kernel has the name.
std::vector<Match> kernel_names_elsewhere(const std::string& name, const CpuId& own) {
    std::vector<CpuId> cpus = known_cpus();
    std::erase_if(cpus, [&](const CpuId& cpu) {
        return &hardware::target_of(cpu) != &hardware::target_of(own) ||
               !kernel_events_are_on_record(cpu);
    });
    return contains(name, "/") ? std::vector<Match>{} : find_by_name(Database(), cpus, name);
}

/// What took the place of another CPU's event, or else the names that this one may be a slip for.
std::vector<std::string> names_like(const Lookup& lookup, std::string_view name,
                                    const Database& database) {
    std::vector<const Event*> entries;
    std::vector<std::string> names;
    for (const auto& table : database.tables()) {
        for (const Event& event : table->events) {
            entries.push_back(&event);
            names.push_back(event.name);
        }
    }
    std::vector<std::string> successors;
    for (const Event* entry : lookup.elsewhere.empty()
                                  ? std::vector<const Event*>{}
                                  : successors_of(lookup.elsewhere.front().event, entries)) {
        successors.push_back(entry->name);
    }
    const std::size_t colons = name.find("::");
    return successors.empty()
               ? nearest_names(name.substr(colons == std::string_view::npos ? 0 : colons + 2),
                               names)
               : successors;
}

class Encode final : public Command {
public:
    std::string_view summary() const override {
        return "Give an event's encoding from every table, in every spelling";
    }
    std::string_view examples() const override {
        return "evcheck L2_RQSTS:MISS --cpu broadwell-ex\n"
               "evcheck encode l2_rqsts.miss:c=1:u cycles --cpu SKX --json\n"
               "evcheck wsm_dp::OFFCORE_RESPONSE_0:ANY_REQUEST:REMOTE_DRAM";
    }

    void declare(Options& options) override {
        options.positional("EVENT", events_,
                           "A name as libpfm4, perf, Intel or LIKWID spells it; with none, or "
                           "with '-', those on standard input");
        options_.declare(options);
        options.flag("--derived", wants_derived_,
                     "Look for a group, preset or metric even where an event has the name");
        options.flag("--check-events", check_events_,
                     "Print and exit as libpfm4's check_events does");
    }

    ExitCode run() override {
        if (check_events_) {
            return run_as_check_events();
        }
        LoadRequest request = options_.request();
        const std::vector<Question> questions = gather_questions(request);
        const Database database = load_for_lookup(request);
        std::vector<Lookup> lookups;
        lookups.reserve(questions.size());
        for (const Question& question : questions) {
            lookups.push_back({question.query, answer(database, question.cpus, question.name)});
        }
        DerivedLookups formulas(request);
        bool all_known = true;
        for (const Lookup& lookup : lookups) {
            const bool is_derived =
                (wants_derived_ || lookup.matches.empty()) && formulas.add(lookup.query);
            all_known = all_known && (is_derived || !lookup.matches.empty());
        }
        // The matches found on other CPUs point into this.
        const Database wider = all_known ? Database() : add_leads(lookups, questions, request);
        if (!all_known) {
            formulas.add_near_names(lookups);
        }
        if (options_.json) {
            LookupDefects defects(database);
            std::vector<Finding> findings;
            for (const Lookup& lookup : lookups) {
                std::ranges::move(defects.of(lookup.matches), std::back_inserter(findings));
            }
            print(with_derived(lookups_json("encode", lookups, findings, database),
                               formulas.found()));
        } else {
            print_text(lookups, questions, database, formulas);
        }
        return all_known ? ExitCode::done : ExitCode::failed;
    }

private:
    std::vector<Question> gather_questions(LoadRequest& request) const {
        const std::vector<CpuId> chosen = request.cpus;
        std::vector<Question> questions;
        for (const std::string& line : gather_queries(events_, "encode")) {
            for (const std::string_view word : words(line)) {
                for (const std::string& query : events_in(word)) {
                    questions.push_back(ask(query, chosen, request));
                }
            }
        }
        // Terms and numbers may select any entry.
        if (std::ranges::any_of(request.only_names, [](auto& name) {
                return contains(name, "/") || starts_with_ignoring_case(name, likwid_generic_event);
            })) {
            request.only_names.clear();
        }
        if (request.cpus != chosen) {
            sort_unique(request.cpus);
            // This machine's sysfs describes no other CPU.
            request.sysfs = options_.sysfs;
        }
        if (questions.empty()) {
            throw UsageError("nothing to encode; see 'evcheck encode --help'");
        }
        return questions;
    }

    /// Looks for each unknown name on other CPUs, and failing that for names like it.
    static Database add_leads(std::vector<Lookup>& lookups, const std::vector<Question>& questions,
                              LoadRequest request) {
        constexpr std::size_t most_explained = 50;
        Database wider = load_all_cpus(request);
        request.only_names.clear();
        const Database own = load_database(request);
        std::size_t explained = 0;
        for (std::size_t i = 0; i < lookups.size(); ++i) {
            Lookup& lookup = lookups[i];
            if (!lookup.matches.empty() || ++explained > most_explained) {
                continue;
            }
            lookup.elsewhere = answer(wider, {}, questions[i].name);
            if (lookup.elsewhere.empty()) {
                lookup.elsewhere =
                    kernel_names_elsewhere(questions[i].name, questions[i].cpus.front());
            }
            lookup.nearest_names = names_like(lookup, questions[i].name, own);
        }
        return wider;
    }

    void print_text(const std::vector<Lookup>& lookups, const std::vector<Question>& questions,
                    const Database& database, const DerivedLookups& formulas) const {
        std::vector<std::string> blocks;
        LookupDefects defects(database);
        for (std::size_t i = 0; i < lookups.size(); ++i) {
            const Lookup& lookup = lookups[i];
            if (std::string text = formulas.text_for(lookup); !text.empty()) {
                blocks.push_back(std::move(text));
                if (lookup.matches.empty()) {
                    continue;
                }
            }
            blocks.push_back(lookup.matches.empty()
                                 ? render_unknown(lookup, questions[i].cpus, database) +
                                       command_advice(lookup.query)
                                 : render_lookup(lookup, database, output_style()));
            for (const Finding& finding : defects.of(lookup.matches)) {
                blocks.push_back(render_finding(finding, output_style()));
            }
        }
        if (std::string hint = fetch_hint(options_, database); !hint.empty()) {
            blocks.push_back(std::move(hint));
        } else if (!database.has(Source::perf) && options_.sources.empty() &&
                   std::ranges::any_of(lookups, &std::vector<Match>::empty, &Lookup::matches)) {
            blocks.emplace_back("No table of perf's is loaded for this CPU; 'evcheck fetch' gets "
                                "those that perf has.\n");
        }
        print(join(blocks, "\n"));
    }

    /// Any first word that is no command arrives here as an event.
    static std::string command_advice(const std::string& query) {
        if (parse_number(query) || parse_event_spec(query).form != SpecForm::named) {
            return "For a code, use 'evcheck decode'.\n";
        }
        const commands::OtherName* other = commands::find_other_event(query);
        if (other != nullptr && other->kind == commands::OtherKind::software) {
            return wrap(fmt::format("It is a software event, which has no encoding and counts {}.",
                                    other->counts));
        }
        for (const CommandEntry& command : all_commands()) {
            if (edit_distance(query, command.name) <= 2) {
                return fmt::format("Did you mean the command 'evcheck {}'?\n", command.name);
            }
        }
        return "";
    }

    ExitCode run_as_check_events() const {
        if (options_.json) {
            throw UsageError("--check-events has an output format of its own; leave out --json");
        }
        std::string table;
        if (options_.cpu) {
            const auto assigned = libpfm::assign_pmus(options_.request(), libpfm::Reach::core);
            if (assigned.size() != 1) {
                throw UsageError(fmt::format("libpfm4 has {} for '{}'; name one with a prefix "
                                             "such as bdw_ep::",
                                             counted(assigned.size(), "core table"),
                                             *options_.cpu));
            }
            table = assigned[0].pmu.name;
        }
        return imitate_check_events(events_.empty() ? events_ : gather_queries(events_, "encode"),
                                    table);
    }

    std::vector<std::string> events_;
    TableOptions options_;
    bool check_events_ = false;
    bool wants_derived_ = false;
};

} // namespace

std::unique_ptr<Command> make_encode_command() {
    return std::make_unique<Encode>();
}

} // namespace evcheck::cli
