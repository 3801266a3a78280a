#include "cli/command.hpp"
#include "cli/console.hpp"
#include "cli/lookup_loads.hpp"
#include "cli/queries.hpp"
#include "eventdb/code_search.hpp"
#include "eventdb/cpu_models.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "results/finding_text.hpp"
#include "results/match_text.hpp"
#include "validator/code_findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck::cli {
namespace {

std::vector<Lookup> unnamed_codes(const std::vector<std::string>& queries,
                                  const std::vector<Decoding>& decodings) {
    std::set<std::string_view> done;
    for (const Decoding& decoding : decodings) {
        if (!decoding.decoded.names.empty()) {
            done.insert(decoding.query);
        }
    }
    std::vector<Lookup> unnamed;
    for (const std::string& query : queries) {
        if (done.insert(query).second) {
            unnamed.push_back({.query = query});
        }
    }
    return unnamed;
}

/// The entries of any CPU that have the code, on the same kind of PMU.
std::vector<Match> names_elsewhere(const Database& database, const Decoded& decoded,
                                   const CpuId& own) {
    std::vector<Match> matches;
    for (const auto& table : database.tables()) {
        std::vector<CpuId> cpus = table->cpus;
        std::erase_if(cpus, [&](const CpuId& cpu) {
            // Nearly every small number is some core's event.
            return find_model(cpu) == nullptr ||
                   (hardware::has_numbered_events(cpu) && cpu.vendor != own.vendor);
        });
        for (const Event& event : table->events) {
            if (event.raw == decoded.raw && event.encodable && !cpus.empty() &&
                (is_core_pmu(decoded.pmu) ? event.is_core() : pmu_kind(event.pmu) == decoded.pmu)) {
                matches.push_back({event, cpus});
            }
        }
    }
    return matches;
}

class Decode final : public Command {
public:
    std::string_view summary() const override { return "Give the fields and names of an encoding"; }
    std::string_view examples() const override {
        return "evcheck decode r3f24 --cpu BDX\n"
               "evcheck decode 0x5301b7 0x10ff --cpu westmere-ex\n"
               "evcheck decode uncore_imc/event=0x04,umask=0x03/ --cpu SKX";
    }

    void declare(Options& options) override {
        options.positional("CODE", codes_,
                           "r3f24, 0x533f24, libpfm4's two words, or perf's terms; with none, or "
                           "with '-', those on standard input");
        options.value("--pmu", "PMU", pmu_, "The PMU of a plain number, if not the core's");
        options_.declare(options);
    }

    ExitCode run() override {
        const LoadRequest request = options_.request();
        const std::vector<std::string> queries = pair_words(request.cpus.front());
        const Database database = load_for_lookup(request);
        std::vector<Decoding> decodings;
        std::vector<Finding> findings;
        for (const CpuId& cpu : distinct_models(request.cpus)) {
            commands::Explainer explainer(database, cpu, {},
                                          [&] { return load_all_cpus(request); });
            explainer.search_in(request);
            for (const std::string& query : queries) {
                for (Decoding& decoding : decode_query(database, query, cpu, request.cpus)) {
                    const Pmu& layout = database.pmu(cpu, decoding.decoded.pmu);
                    std::ranges::move(findings_about_code(explainer, layout, cpu, decoding.decoded),
                                      std::back_inserter(findings));
                    decodings.push_back(std::move(decoding));
                }
            }
        }
        // A code means the same on a machine that cannot count it.
        std::erase_if(findings, [](const Finding& each) { return each.rule == "no-core-pmu"; });
        std::vector<Lookup> unnamed = unnamed_codes(queries, decodings);
        CodeSearch codes;
        for (const Decoding& decoding : decodings) {
            if (decoding.decoded.names.empty()) {
                codes.add(decoding.decoded.raw,
                          database.pmu(decoding.cpus.front(), decoding.decoded.pmu));
            }
        }
        // The names found on other CPUs point into this.
        const Database wider = unnamed.empty() ? Database() : load_for_codes(request, codes);
        for (Lookup& code : unnamed) {
            const auto own = std::ranges::find(decodings, code.query, &Decoding::query);
            code.elsewhere = names_elsewhere(wider, own->decoded, own->cpus.front());
        }
        if (options_.json) {
            print(decodings_json(decodings, unnamed, findings, database));
        } else {
            print_text(decodings, unnamed, findings, database);
        }
        return unnamed.empty() &&
                       std::ranges::count(findings, Severity::error, &Finding::severity) == 0
                   ? ExitCode::done
                   : ExitCode::failed;
    }

private:
    /// A number after a code that takes a second word is that word; within one argument, always.
    std::vector<std::string> pair_words(const CpuId& cpu) const {
        std::vector<std::string> queries;
        bool takes_second = false;
        for (const std::string& query : gather_queries(codes_, "decode")) {
            const auto number = parse_hex(query);
            if (number && takes_second) {
                queries.back() += ' ' + query;
                takes_second = false;
                continue;
            }
            const auto config = query.starts_with('r') ? parse_hex(query.substr(1)) : number;
            takes_second = config && (find_extra_register(cpu, "cpu", *config) != nullptr ||
                                      find_extra_register(cpu, "cpu_atom", *config) != nullptr);
            queries.push_back(query);
        }
        return queries;
    }

    /// One CPU for each model; the steppings and variants of a model share their tables.
    static std::vector<CpuId> distinct_models(std::vector<CpuId> cpus) {
        std::vector<const CpuModel*> seen;
        std::erase_if(cpus, [&](const CpuId& cpu) {
            seen.push_back(find_model(cpu));
            return std::ranges::count(seen, seen.back()) > 1;
        });
        return cpus;
    }

    EventSpec spec_of(const std::string& query) const {
        const auto parts = words(query);
        if (contains(query, "=") && !contains(query, "/")) {
            return parse_event_spec(fmt::format("{}/{}/", pmu_.value_or("cpu*"), query));
        }
        if (contains(query, "/") || parts.empty()) {
            return parse_event_spec(query);
        }
        EventSpec spec{.form = SpecForm::terms, .pmu = pmu_.value_or("cpu*")};
        for (std::size_t i = 0; i < parts.size(); ++i) {
            const EventSpec word = parse_event_spec(parts[i]);
            const auto value = word.form == SpecForm::raw ? word.raw : parse_hex(parts[i]);
            if (!value || i > 2) {
                throw UsageError(fmt::format("'{}' is not a code such as r3f24, 0x533f24 or "
                                             "cpu/event=0x24/; for a name, use 'evcheck encode'",
                                             query));
            }
            spec.terms.push_back({i == 0 ? "config" : fmt::format("config{}", i), hex(*value)});
        }
        return spec;
    }

    std::vector<Decoding> decode_query(const Database& database, const std::string& query,
                                       const CpuId& cpu, std::vector<CpuId> cpus) const {
        const EventSpec spec = spec_of(query);
        const std::vector<Selection> selections = resolve(database, cpu, spec);
        if (selections.empty()) {
            std::vector<std::string> names;
            for (const Pmu& pmu : builtin_pmus(cpu)) {
                names.push_back(pmu.name);
            }
            throw UsageError(fmt::format("{} has no PMU '{}'; it has {}", describe(cpu), spec.pmu,
                                         join(names, ", ")));
        }
        std::erase_if(cpus,
                      [&](const CpuId& other) { return find_model(other) != find_model(cpu); });
        std::vector<Decoding> decodings;
        decodings.reserve(selections.size());
        for (const Selection& selection : selections) {
            decodings.push_back({query, cpus, decode(database, cpu, selection.pmu, selection.raw)});
        }
        // On a hybrid CPU, a code that one kind of core knows was meant for that kind.
        const auto is_unnamed = [](const Decoding& decoding) {
            return decoding.decoded.names.empty();
        };
        if (!std::ranges::all_of(decodings, is_unnamed)) {
            std::erase_if(decodings, is_unnamed);
        }
        return decodings;
    }

    void print_text(const std::vector<Decoding>& decodings, const std::vector<Lookup>& unnamed,
                    const std::vector<Finding>& findings, const Database& database) const {
        std::vector<std::string> blocks;
        blocks.reserve(decodings.size());
        for (const Decoding& decoding : decodings) {
            const auto traced = std::ranges::find(unnamed, decoding.query, &Lookup::query);
            blocks.push_back(render_decoding(decoding, database, output_style()) +
                             (traced == unnamed.end() ? "" : render_other_meanings(*traced)));
        }
        for (const Finding& finding : findings) {
            // The notes would only repeat the nearest names.
            if (finding.severity != Severity::note) {
                blocks.push_back(render_finding(finding, output_style()));
            }
        }
        if (std::string hint = fetch_hint(options_, database); !hint.empty()) {
            blocks.push_back(std::move(hint));
        }
        print(join(blocks, "\n"));
    }

    std::vector<std::string> codes_;
    std::optional<std::string> pmu_;
    TableOptions options_;
};

} // namespace

std::unique_ptr<Command> make_decode_command() {
    return std::make_unique<Decode>();
}

} // namespace evcheck::cli
