#include "experiments/judge/recorded_event.hpp"

#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/support/text.hpp"
#include "microbench/byte_size.hpp"
#include "microbench/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <ranges>

namespace evcheck {
namespace {

std::optional<EventSpec> parse_spec(std::string_view text) {
    try {
        return parse_event_spec(text);
    } catch (const UsageError&) {
        return std::nullopt; // perf prints whatever a name= term says
    }
}

std::optional<Selection> select(const EventSpec& spec, const std::string& pmu,
                                const RecordingContext& context) {
    try {
        for (Selection& selection : resolve(context.database, context.cpu, spec)) {
            if (pmu.empty() || selection.pmu == pmu) {
                return std::move(selection);
            }
        }
        return std::nullopt;
    } catch (const UsageError&) {
        return std::nullopt; // the recording is of another CPU
    }
}

/// The one word that names the event: "cas_count_read" in "uncore_imc_0/cas_count_read/".
std::string plain_name(const EventSpec& spec) {
    if (spec.form != SpecForm::terms) {
        return spec.name;
    }
    if (spec.terms.size() != 1) {
        return "";
    }
    const Term& term = spec.terms.front();
    return term.name == "event" ? term.value.value_or("") : term.name;
}

void identify_by_name(RecordedEvent& event, std::string_view name) {
    static const std::vector<DataRow> rows = hardware::all_facts("traffic_events.txt");
    const std::string key = name_key(name);
    for (const DataRow& row : rows) {
        // "read" alone could be anything.
        const bool pmu_fits =
            event.pmu.empty() ? contains(row.text("name"), "_") : event.pmu == row.text("PMU");
        if (!pmu_fits || key != name_key(row.text("name"))) {
            continue;
        }
        event.pmu = row.text("PMU");
        const Traffic one_way = row.text("direction") == "read" ? Traffic::reads : Traffic::writes;
        event.traffic = row.text("direction") == "both" ? Traffic::reads_and_writes : one_way;
        event.part = static_cast<unsigned>(row.number("part"));
        event.parts = static_cast<unsigned>(row.number("parts"));
        event.most_bytes_per_second =
            1e9 * static_cast<double>(row.number("GB/s per box") *
                                      (event.box ? 1 : row.number("most boxes in a socket")));
        event.most_boxes = static_cast<unsigned>(row.number("most boxes in a socket"));
        event.most_sockets = static_cast<unsigned>(row.number("most sockets"));
        return;
    }
}

std::optional<unsigned> position_in(const std::vector<Selection>& sum, const Selection& selection,
                                    const CpuId& cpu) {
    for (unsigned index = 0; index < sum.size(); ++index) {
        if (sum[index].pmu == selection.pmu && comparable(sum[index].raw, cpu, selection.pmu) ==
                                                   comparable(selection.raw, cpu, selection.pmu)) {
            return index;
        }
    }
    return std::nullopt;
}

/// The role of an offcore value that differs from the recipe's in request or snoop bits only, or
/// that a table calls DRAM of this locality.
std::optional<CoreRole> offcore_role(const Selection& selection, Locality locality,
                                     const DramEvents& dram) {
    const std::uint64_t supplier_mask = dram.recipe().supplier_bits;
    const std::uint64_t request_mask = offcore_request_mask(dram.cpu(), selection.pmu);
    const std::uint64_t value = selection.raw.config1;
    const std::uint64_t suppliers = value & supplier_mask;
    const auto own_value = [&dram](Locality of) {
        return dram.terms(of).empty() ? 0 : dram.terms(of).front().raw.config1;
    };
    const std::uint64_t own = locality == Locality::any
                                  ? own_value(Locality::local) | own_value(Locality::remote)
                                  : own_value(locality);
    const std::uint64_t own_suppliers = own & supplier_mask;

    CoreRole role{locality};
    role.requests = value & request_mask;
    role.as_in_recipe = own_suppliers != 0 && suppliers == own_suppliers;
    role.is_contrary = own_suppliers != 0 && (suppliers & own_suppliers) == 0;
    role.is_narrower = (own & ~supplier_mask & ~request_mask & ~value) != 0; // snoop bits
    bool whole = false;
    for (const SupplierClaim& entry : dram.supplier_claims()) {
        if (entry.locality == locality && entry.bits == suppliers) {
            role.claims.push_back(entry.claim);
            whole = whole || !entry.partial;
        }
    }
    if (role.claims.size() > 1) { // the recipe speaks only where no table does
        std::erase_if(role.claims, [](const Claim& claim) { return claim.source == own_source; });
    }
    if (!role.claims.empty()) {
        role.is_narrower = role.is_narrower || !whole;
        return role;
    }
    if (own_suppliers == 0 || (suppliers & own_suppliers) != own_suppliers) {
        return std::nullopt;
    }
    role.is_wider = !role.as_in_recipe;
    role.claims = {dram.recipe_claim("local", dram.terms(Locality::local))};
    return role;
}

std::vector<CoreRole> roles_of(const Selection& selection, const DramEvents& dram) {
    const std::vector<Selection>& local = dram.terms(Locality::local);
    const bool offcore = dram.is_offcore(selection) && dram.is_offcore(local.front());
    const std::uint64_t requests =
        offcore ? selection.raw.config1 & offcore_request_mask(dram.cpu(), selection.pmu) : 0;
    std::vector<CoreRole> roles;
    for (const Locality locality : {Locality::local, Locality::remote}) {
        const auto position = position_in(dram.terms(locality), selection, dram.cpu());
        if (position && (*position > 0 || !offcore || dram.recipe().supplier_bits == 0)) {
            CoreRole role{locality, {}, true, *position > 0};
            role.requests = requests;
            role.claims = role.is_addend ? role.claims : dram.encodings(locality).front().claims;
            return {role};
        }
    }
    // A threshold or an edge makes it count something other than requests.
    const auto event_select = [&](const Selection& of) {
        return comparable(of.raw, dram.cpu(), of.pmu).config;
    };
    if (!offcore || event_select(selection) != event_select(local.front())) {
        return roles;
    }
    if (const auto any = offcore_role(selection, Locality::any, dram);
        any && !dram.terms(Locality::remote).empty()) {
        return {*any};
    }
    for (const Locality locality : {Locality::local, Locality::remote}) {
        if (auto role = offcore_role(selection, locality, dram)) {
            roles.push_back(std::move(*role));
        }
    }
    return roles;
}

void identify_by_recipe(RecordedEvent& event, const Selection& selection, const DramEvents& dram) {
    if (const auto part = position_in(dram.controllers(), selection, dram.cpu())) {
        event.traffic = Traffic::reads;
        event.part = *part;
        event.parts = static_cast<unsigned>(dram.controllers().size());
    } else if (position_in(dram.home_agents(), selection, dram.cpu())) {
        event.traffic = Traffic::home_agent_reads;
    } else if (is_core_pmu(selection.pmu)) {
        event.roles = roles_of(selection, dram);
        const std::vector<Selection>& cluster = dram.terms(Locality::other_cluster);
        for (CoreRole& role : event.roles) {
            role.misses_clusters =
                !cluster.empty() && (cluster.front().raw.config1 & dram.recipe().supplier_bits &
                                     ~selection.raw.config1) != 0;
        }
    }
}

/// By perf's modifiers (tools/perf/Documentation/perf-list.txt), or by libpfm4's ":u", ":k=0".
bool is_filtered(const EventSpec& spec) {
    std::string given = spec.modifiers;
    for (const std::string_view attribute : split(spec.name, ':') | std::views::drop(1)) {
        const std::string word = to_lower(attribute);
        if (word == "u=0" || word == "k=0") {
            return true;
        }
        if (word == "u" || word == "u=1" || word == "k" || word == "k=1") {
            given += word.front();
        }
    }
    const auto has = [&given](std::string_view letter) { return contains(given, letter); };
    return ((has("u") || has("k") || has("h")) && !(has("u") && has("k"))) ||
           has("G") != has("H") || has("I");
}

bool is_pattern_for_some(std::string_view pmu) {
    const std::size_t star = pmu.find('*');
    return pmu.find_first_of("[?") != std::string_view::npos ||
           (star != std::string_view::npos && std::ranges::any_of(pmu, is_digit));
}

} // namespace

RecordedEvent identify(const Count& count, const RecordingContext& context,
                       const DramEvents* dram) {
    RecordedEvent event{count.event};
    std::optional<EventSpec> spec = parse_spec(count.event);
    if (spec && spec->form == SpecForm::terms) {
        spec = parse_spec(to_lower(count.event)).value_or(*spec);
    }
    const bool has_pmu = spec && spec->form == SpecForm::terms;
    const std::string box_name = count.pmu.empty() && has_pmu ? spec->pmu : to_lower(count.pmu);
    event.pmu = pmu_kind(box_name);
    if (event.pmu.size() < box_name.size()) {
        event.box = parse_number(box_name.substr(event.pmu.size() + 1));
    }
    if (has_pmu && event.box) {
        event.name = event.pmu + count.event.substr(count.event.find('/'));
    }
    event.is_stray = is_core_pmu(event.pmu) && starts_with_ignoring_case(count.event, "unc_");
    if (!count.pmu.empty() && is_core_pmu(event.pmu)) {
        event.name = fmt::format("{} [{}]", count.event, event.pmu);
    }

    std::string what = to_lower(event.name);
    if (spec && !event.is_stray) {
        if (const auto selection = select(*spec, count.pmu.empty() ? "" : event.pmu, context)) {
            // Only the recipe's events are known well enough to tell two spellings for one.
            RecordedEvent known = event;
            if (dram != nullptr) {
                identify_by_recipe(known, *selection, *dram);
            }
            if (known.traffic != Traffic::none || !known.roles.empty()) {
                event = std::move(known);
                event.pmu = selection->pmu;
                event.raw = comparable(selection->raw, context.cpu, selection->pmu);
                what = fmt::format("{:x} {:x}", event.raw->config, event.raw->config1);
            }
        }
        const Traffic by_recipe = event.traffic;
        identify_by_name(event, plain_name(*spec));
        event.traffic = by_recipe == Traffic::none ? event.traffic : by_recipe;
        event.is_filtered = !event.roles.empty() && is_filtered(*spec);
        event.is_some_boxes = has_pmu && is_pattern_for_some(box_name);
        event.is_per_core = std::ranges::any_of(spec->terms, [](const Term& term) {
            return term.name == "percore" && term.value != "0";
        });
        what += event.is_filtered ? fmt::format(" {}:{}", spec->name, spec->modifiers) : "";
    }
    if (event.traffic != Traffic::none) {
        what = fmt::format("traffic {} {}", static_cast<int>(event.traffic), event.part);
    }
    event.identity =
        fmt::format("{} {} {}", event.pmu, event.box ? std::to_string(*event.box) : "", what);
    return event;
}

std::optional<double> lines_of(const Count& count) {
    if (!count.value || count.unit.empty()) {
        // A fraction was scaled, and has lost its unit.
        return count.value && *count.value == std::floor(*count.value) ? count.value : std::nullopt;
    }
    const auto unit_bytes =
        equals_ignoring_case(count.unit, "Bytes") ? 1 : parse_size("1" + count.unit);
    if (!unit_bytes) {
        return std::nullopt;
    }
    return *count.value * static_cast<double>(*unit_bytes) / cache_line_bytes;
}

} // namespace evcheck
