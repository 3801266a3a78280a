#include "eventdb/resolve.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/event_names.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/terms.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace evcheck {
namespace {

std::optional<unsigned> box_number(std::string_view name) {
    const std::size_t kind_size = pmu_kind(name).size();
    const auto number =
        kind_size < name.size() ? parse_number(name.substr(kind_size + 1)) : std::nullopt;
    return number ? std::optional(static_cast<unsigned>(*number)) : std::nullopt;
}

/// perf's terms that choose how to sample or print, not what to count;
/// tools/perf/util/parse-events.l.
bool is_setting(std::string_view name) {
    const auto settings =
        words("period freq branch_type time call-graph stack-size max-stack nr inherit no-inherit "
              "overwrite no-overwrite percore aux-output aux-action aux-sample-size metric-id cpu");
    return std::ranges::find(settings, name) != settings.end();
}

class Resolver {
public:
    Resolver(const Database& database, const CpuId& cpu) : database_(database), cpu_(cpu) {}

    /// One selection per kind of PMU, from the source that perf would most likely agree with.
    std::vector<Selection> by_name(const std::string& name) const {
        std::vector<Selection> selections;
        for (const std::string& pmu : core_pmu_names(cpu_)) {
            if (Selection selection{.pmu = pmu}; apply_alias(selection, name)) {
                selections.push_back(std::move(selection));
            }
        }
        if (!selections.empty()) {
            return selections;
        }
        std::vector<Match> matches = find_by_name(database_, {cpu_}, name);
        const bool is_libpfm_spelling = contains(name, ":");
        std::ranges::stable_sort(matches, {}, [&](const Match& match) {
            constexpr std::array order{Source::sysfs,  Source::perf,   Source::intel, Source::arm,
                                       Source::libpfm, Source::likwid, Source::xml};
            const Source source = match.event.source();
            return is_libpfm_spelling && source == Source::libpfm
                       ? -1
                       : std::ranges::find(order, source) - order.begin();
        });
        for (Match& match : matches) {
            const std::string kind(pmu_kind(match.event.pmu));
            if (match.event.encodable &&
                std::ranges::find(selections, kind, &Selection::pmu) == selections.end()) {
                Selection selection{kind, box_number(match.event.pmu)};
                if (match.event.source() != Source::sysfs || !apply_alias(selection, name)) {
                    selection.raw = match.event.raw;
                }
                selection.entry = std::move(match.event);
                selections.push_back(std::move(selection));
            }
        }
        return selections;
    }

    std::vector<Selection> by_terms(const EventSpec& spec) const {
        std::vector<Selection> selections = pmus_matching(spec.pmu);
        if (selections.empty() && !is_core_pmu(spec.pmu)) {
            selections = by_name(spec.pmu);
        }
        // A wildcard may also match PMUs that lack the event; perf passes over those.
        std::string first_error;
        std::erase_if(selections, [&](Selection& selection) {
            try {
                for (const Term& term : spec.terms) {
                    apply(selection, term);
                }
                return false;
            } catch (const UsageError& error) {
                first_error = first_error.empty() ? error.what() : first_error;
                return true;
            }
        });
        if (selections.empty() && !first_error.empty()) {
            throw UsageError(first_error);
        }
        return selections;
    }

private:
    /// Linux may have several names for one core, and "cpu*" is any core's.
    bool names_core(std::string_view written, std::string_view kind) const {
        return written == "cpu*" ||
               (written != "cpu" && hardware::table_pmu(cpu_, written) == kind);
    }

    std::vector<Selection> pmus_matching(std::string_view written) const {
        std::vector<Selection> selections;
        const auto consider = [&](std::string_view name) {
            const std::string kind(hardware::table_pmu(cpu_, name));
            const auto matches = [&](const std::string& candidate) {
                return glob_matches(pmu_kind(written), candidate) ||
                       (is_core_pmu(kind) && names_core(written, kind)) ||
                       (!is_core_pmu(kind) && glob_matches(written, candidate + "_0"));
            };
            // perf lets "uncore_" be left out.
            if ((matches(kind) || (kind.starts_with("uncore_") && matches(kind.substr(7)))) &&
                std::ranges::find(selections, kind, &Selection::pmu) == selections.end()) {
                selections.push_back(
                    {kind, is_core_pmu(kind) ? std::nullopt : box_number(written)});
            }
        };
        for (const Pmu& pmu : database_.machine_pmus(cpu_)) {
            if (!pmu.fields.empty()) {
                consider(pmu.name);
            }
        }
        for (const Pmu& pmu : builtin_pmus(cpu_)) {
            consider(pmu.name);
        }
        std::string_view previous;
        for (const Table* table :
             selections.empty() ? database_.tables_for(cpu_) : std::vector<const Table*>{}) {
            for (const Event& event : table->events) {
                if (event.encodable && std::exchange(previous, event.pmu) != event.pmu) {
                    consider(event.pmu);
                }
            }
        }
        return selections;
    }

    static void merge(RawConfig& raw, const RawConfig& added) {
        raw = {raw.config | added.config, raw.config1 | added.config1, raw.config2 | added.config2};
    }

    bool apply_alias(Selection& selection, std::string_view name) const {
        const Pmu& pmu = database_.pmu(cpu_, selection.pmu);
        const PmuAlias* alias = pmu.alias(kernel_name(name));
        if (alias != nullptr) {
            merge(selection.raw, config_of_terms(alias->terms, pmu));
            selection.scale = alias->scale;
            selection.unit = alias->unit;
        }
        return alias != nullptr;
    }

    bool apply_event_name(Selection& selection, const std::string& name) const {
        if (apply_alias(selection, name)) {
            return true;
        }
        if (const auto raw = name.starts_with('r') ? parse_hex(name.substr(1)) : std::nullopt) {
            selection.raw.config |= *raw;
            return true;
        }
        for (Selection& named : by_name(name)) {
            if (named.pmu == selection.pmu) {
                merge(selection.raw, named.raw);
                selection.entry = std::move(named.entry);
                return true;
            }
        }
        return false;
    }

    void apply(Selection& selection, const Term& term) const {
        const Pmu& pmu = database_.pmu(cpu_, selection.pmu);
        if (term.name == "name") {
            selection.label = replace_all(term.value.value_or(""), "'", "");
            return;
        }
        // "event=" may be followed by a name, even on a PMU without such a field.
        const bool gives_name = term.name == "event" && term.value && !parse_number(*term.value);
        if ((gives_name && apply_event_name(selection, *term.value)) ||
            apply_term(selection.raw, term, pmu) || is_setting(term.name)) {
            return;
        }
        if (term.value.value_or("1") != "1" || !apply_event_name(selection, term.name)) {
            throw UsageError(unknown_term_message(gives_name ? Term{*term.value} : term, pmu));
        }
    }

    const Database& database_;
    const CpuId& cpu_;
};

} // namespace

std::vector<std::string> core_pmu_names(const CpuId& cpu) {
    const CpuModel* model = find_model(cpu);
    std::vector<std::string> names;
    for (const CoreType& core : model == nullptr
                                    ? std::vector<CoreType>{{hardware::target_of(cpu).core_pmu}}
                                    : model->cores) {
        names.emplace_back(core.pmu);
    }
    return names;
}

RawConfig comparable(const RawConfig& raw, const CpuId& cpu, std::string_view pmu) {
    if (!is_core_pmu(pmu)) {
        return raw;
    }
    RawConfig plain{hardware::without_control_bits(raw.config, cpu), raw.config1};
    const auto& registers = extra_registers(cpu, pmu);
    const ExtraRegister* extra = find_extra_register(cpu, pmu, plain.config);
    if (registers && extra == nullptr) {
        plain.config1 = 0;
    } else if (extra != nullptr && extra->kind == ExtraKind::offcore) {
        plain.config = (plain.config & ~std::uint64_t{0xffff}) | registers->front().code;
    }
    return plain;
}

std::vector<const Event*> find_by_config(const Database& database, const CpuId& cpu,
                                         std::string_view pmu, const RawConfig& raw) {
    const RawConfig wanted = comparable(raw, cpu, pmu);
    const bool has_extra =
        is_core_pmu(pmu) && find_extra_register(cpu, pmu, wanted.config) != nullptr;
    pmu = hardware::table_pmu(cpu, pmu);
    std::vector<const Event*> found;
    for (const Table* table : database.tables_for(cpu)) {
        for (const Event& event : table->events) {
            const bool may_match = event.raw.config == wanted.config ||
                                   (has_extra && event.raw.config1 == wanted.config1);
            if (may_match && event.encodable && pmu_kind(event.pmu) == pmu &&
                comparable(event.raw, cpu, pmu) == wanted) {
                found.push_back(&event);
            }
        }
    }
    return found;
}

std::vector<Selection> resolve(const Database& database, const CpuId& cpu, const EventSpec& spec) {
    const Resolver resolver(database, cpu);
    if (spec.form == SpecForm::terms) {
        return resolver.by_terms(spec);
    }
    if (spec.form == SpecForm::named) {
        return resolver.by_name(spec.pmu.empty() ? spec.name : spec.pmu + "::" + spec.name);
    }
    std::vector<Selection> selections;
    for (std::string& pmu : core_pmu_names(cpu)) {
        selections.push_back({.pmu = std::move(pmu), .raw = {spec.raw}});
    }
    return selections;
}

} // namespace evcheck
