#include "eventdb/derived/event_spellings.hpp"

#include "eventdb/dialects.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/kernel_events.hpp"
#include "eventdb/libpfm/library.hpp"
#include "eventdb/libpfm/loader.hpp"
#include "eventdb/libpfm/source_pmu.hpp"
#include "eventdb/resolve.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <span>

namespace evcheck::derived {
namespace {

using Pieces = std::span<const std::string_view>;

/// The first entry of that key, unless it is another core type's.
const Event* own_entry(const Surroundings& where, std::string_view key, std::string_view core) {
    const std::vector<const Event*> found = where.scope.events.find(key);
    const auto own = std::ranges::find_if(found, [&](const Event* event) {
        return !event->is_core() || core == "cpu" || event->pmu == core;
    });
    return own == found.end() ? nullptr : *own;
}

Bound bound_to(const Event& entry) {
    return {.outcome = Outcome::found,
            .entries = {&entry},
            .pmu = entry.pmu,
            .raw = entry.encodable ? std::optional(entry.raw) : std::nullopt};
}

Outcome lacking(const Surroundings& where) {
    return where.scope.tables.empty() ? Outcome::unchecked : Outcome::unknown;
}

/// Takes the encoding from whichever table or kernel alias has the name.
std::optional<Selection> borrow(const Surroundings& where, const EventSpec& spec, Bound& bound) {
    try {
        for (Selection& each : resolve(where.database, where.scope.cpu, spec)) {
            if (!is_core_pmu(each.pmu) || spec.form == SpecForm::terms || where.core_pmu == "cpu" ||
                each.pmu == where.core_pmu) {
                bound.pmu = each.box ? fmt::format("{}_{}", each.pmu, *each.box) : each.pmu;
                bound.raw = each.raw;
                return std::move(each);
            }
        }
    } catch (const UsageError& error) {
        bound.refusal = error.what();
    }
    return std::nullopt;
}

/// perf knows the top-down events by their names, and puts them in a group.
void keep_alias(const Surroundings& where, std::string_view name, Bound& bound) {
    if (name.starts_with("topdown-") && bound.raw) {
        bound.alias = fmt::format("{}/{}/{}", bound.pmu, name, bound.modifiers);
    } else if (name.starts_with("topdown-")) {
        bound.alias = fmt::format("{}/{}/", where.core_pmu, name);
    }
}

bool bind_outside(const Surroundings& where, std::string_view name, Bound& bound) {
    for (const DataRow& row : hardware::facts_for("outside_events.txt", where.scope.cpu)) {
        if (row.text("name") == name) {
            const std::string alias(row.text("perf's name"));
            bound.raw.reset();
            if (alias.empty() || contains(alias, "/")) {
                bound.pmu = alias.substr(0, alias.find('/'));
                bound.alias = alias;
            } else {
                borrow(where, {.name = alias}, bound);
                keep_alias(where, alias, bound);
            }
            return true;
        }
    }
    return false;
}

bool replace_field(RawConfig& raw, const Pmu& pmu, std::string_view name, std::uint64_t value) {
    const FormatField* field = pmu.field(name);
    if (field != nullptr) {
        field->insert(raw, value);
    }
    return field != nullptr;
}

/// Source: parseOptions in LIKWID's src/perfmon.c.
bool apply_likwid_option(const Surroundings& where, std::string_view option, Bound& bound) {
    const Pmu& pmu = where.database.pmu(where.scope.cpu, bound.pmu);
    const std::vector<std::string_view> sides = split(option, '=');
    const std::string name = to_upper(sides[0]);
    const std::uint64_t value = sides.size() > 1 ? parse_hex(sides[1]).value_or(0) : 1;
    RawConfig& raw = *bound.raw;
    if (is_core_pmu(bound.pmu) && (name == "MATCH0" || name == "MATCH1")) {
        const int shift =
            name == "MATCH0" ? 0 : std::countr_one(offcore_request_mask(where.scope.cpu));
        raw.config1 |= value << shift;
        return true;
    }
    const std::string_view field = name == "EDGEDETECT"  ? "edge"
                                   : name == "INVERT"    ? "inv"
                                   : name == "ANYTHREAD" ? "any"
                                   : name == "STATE"     ? "filter_state"
                                   : name == "OPCODE"    ? "filter_opc"
                                   : name == "THRESHOLD"
                                       ? (is_core_pmu(bound.pmu) ? "cmask" : "thresh")
                                       : "";
    return name == "KERNEL" || replace_field(raw, pmu, field, value);
}

/// Without any state the event would count nothing.
void select_default_states(const Surroundings& where, Bound& bound) {
    constexpr std::uint64_t cache_lookup = 0x34;
    if (!bound.raw || (bound.raw->config & 0xff) != cache_lookup || bound.raw->config1 != 0) {
        return;
    }
    for (const DataRow& row : hardware::facts_for("likwid_states.txt", where.scope.cpu)) {
        replace_field(*bound.raw, where.database.pmu(where.scope.cpu, bound.pmu), "filter_state",
                      row.number("states"));
    }
}

Bound bind_likwid(const Surroundings& where, std::string_view written) {
    const std::vector<std::string_view> parts = split(written, ':');
    const Event* entry = own_entry(where, parts[0], where.core_pmu);
    Bound bound = entry != nullptr ? bound_to(*entry) : Bound{.outcome = lacking(where)};
    if (!bind_outside(where, parts[0], bound) && bound.outcome == Outcome::unchecked) {
        borrow(where, {.name = std::string(parts[0])}, bound);
    }
    select_default_states(where, bound);
    for (const std::string_view option : Pieces(parts).subspan(1)) {
        if (bound.raw && !apply_likwid_option(where, option, bound)) {
            bound.raw.reset();
        }
    }
    return bound;
}

/// Attributes of libpfm4's perf_event layer, which PAPI encodes with.
bool is_perf_attribute(std::string_view part) {
    constexpr std::array names{"period", "freq", "precise", "excl",   "mg",
                               "mh",     "cpu",  "pinned",  "hw_smpl"};
    return std::ranges::find(names, to_lower(part.substr(0, part.find('=')))) != names.end();
}

void encode_with_library(const Surroundings& where, const std::string& request, Bound& bound) {
    const std::vector<const Table*>& tables = where.scope.tables;
    const std::string full = fmt::format("{}::{}", where.sheet.library_table, request);
    if (tables.empty() || !tables[0]->as_built) {
        libpfm::activate_all();
    }
    libpfm::Encoded encoded =
        tables.empty() ? libpfm::encode(full) : libpfm::encode_in(*tables[0], full);
    if (!encoded.ok()) {
        bound.outcome = Outcome::unknown;
        bound.refusal = encoded.error;
        return;
    }
    Event event{.pmu = std::string(where.core_pmu), .libpfm = LibpfmEntry{}};
    libpfm::set_codes(event, std::move(encoded.codes),
                      where.database.pmu(where.scope.cpu, event.pmu));
    bound.outcome = Outcome::found;
    bound.pmu = event.pmu;
    if (std::ranges::all_of(bound.entries, &Event::encodable)) {
        bound.raw = event.raw;
    }
}

/// PAPI's names are libpfm4's, even if --source leaves that out.
bool library_stands_in(const Surroundings& where) {
    if (where.database.has(Source::libpfm)) {
        return false;
    }
    libpfm::activate_all();
    return std::ranges::count(libpfm::pmus(), where.sheet.library_table, &libpfm::PmuInfo::name) >
           0;
}

Bound bind_papi(const Surroundings& where, std::string_view written) {
    const std::size_t colons = written.find("::");
    const std::string table =
        to_lower(written.substr(0, colons == std::string_view::npos ? 0 : colons));
    std::vector<std::string> parts;
    for (const std::string_view part :
         words(written.substr(table.empty() ? 0 : colons + 2), ":.")) {
        if (parts.empty() || !is_perf_attribute(part)) {
            parts.emplace_back(part);
        }
    }
    const std::string request = join(parts, ":");
    Bound bound;
    const auto is_architectural = [&] {
        // libpfm4 fills this table from the CPUID instruction, so it cannot be asked about another
        // machine.
        const std::string name(architectural_event(request));
        return where.scope.cpu.vendor == Vendor::intel && !name.empty() &&
               borrow(where, {.name = name}, bound);
    };
    if (!table.empty() && table != where.sheet.library_table) {
        bound.outcome =
            table == "ix86arch" && is_architectural() ? Outcome::found : Outcome::unchecked;
        return bound;
    }
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const std::string name = i == 0 ? parts[0] : parts[0] + ':' + parts[i];
        if (const Event* entry = own_entry(where, name_key(name), where.core_pmu)) {
            bound.entries.push_back(entry);
        } else if (parts[i] == "u" || parts[i] == "k" || parts[i] == "u=1" || parts[i] == "k=1") {
            bound.modifiers += parts[i][0];
        }
    }
    if (!where.scope.tables.empty() || library_stands_in(where)) {
        encode_with_library(where, request, bound);
    }
    // A name without a prefix may be that of any PMU which the machine has.
    if (bound.outcome == Outcome::unknown && table.empty() && is_architectural()) {
        bound.outcome = Outcome::found;
    }
    // The installed library may be older than PAPI's, and lack the name or the whole table.
    if (bound.outcome != Outcome::found) {
        borrow(where, {.name = request}, bound);
    }
    return bound;
}

/// Whether a name is spelt like a table's event, and not like one of the kernel's or of perf's own.
bool is_table_name(const Surroundings& where, std::string_view name) {
    if (name.find_first_of("._") == std::string_view::npos ||
        name.find_first_of("-:") != std::string_view::npos || name.ends_with("_time")) {
        return false;
    }
    const bool is_uncore = starts_with_ignoring_case(name, "UNC_");
    return std::ranges::any_of(where.scope.tables, [&](const Table* table) {
        return table->events.front().is_core() != is_uncore;
    });
}

Bound bind_perf(const Surroundings& where, const std::string& written) {
    Bound bound{.outcome = Outcome::outside};
    // ":R" asks for the event's retirement latency, which is no count.
    const bool is_latency = written.ends_with(":R") || written.ends_with("/R");
    EventSpec spec;
    try {
        spec = parse_event_spec(
            is_latency ? written.substr(0, written.size() - (written.ends_with(":R") ? 2 : 1))
                       : written);
    } catch (const UsageError& error) {
        return {.outcome = Outcome::unknown, .refusal = error.what()};
    }
    std::string name = spec.name;
    std::string core(where.core_pmu);
    std::vector<Term> terms = spec.terms;
    if (spec.form == SpecForm::terms && !terms.empty() && !terms[0].value) {
        name = terms[0].name;
        core = is_core_pmu(spec.pmu) ? spec.pmu : core;
        terms.erase(terms.begin());
    } else if (spec.form == SpecForm::terms) {
        name = spec.pmu;
    }
    const Event* entry = own_entry(where, name_key(name), core);
    if (entry != nullptr) {
        bound = bound_to(*entry);
    }
    if (entry == nullptr || !terms.empty()) {
        bound.raw.reset();
        const auto selection = borrow(where, spec, bound);
        const bool is_box = name == spec.pmu && selection && !selection->entry;
        const bool is_plain = spec.form == SpecForm::named || is_core_pmu(spec.pmu) ||
                              starts_with_ignoring_case(name, "UNC_");
        // There, the kernel names events in the manner of the tables.
        const bool is_kernels =
            selection &&
            (!selection->entry ||
             source_info(selection->entry->source()).authority == Authority::kernel) &&
            hardware::has_numbered_events(where.scope.cpu);
        if (entry == nullptr && !is_box && !is_kernels && is_plain && is_table_name(where, name)) {
            bound.outcome = Outcome::unknown;
        } else if (entry == nullptr && !selection && !contains(name, ".") &&
                   (!is_plain || !contains(name, "_"))) {
            bound.pmu = spec.pmu;
            bound.alias = written;
        }
    }
    bound.modifiers = spec.modifiers;
    keep_alias(where, name, bound);
    if (is_latency) {
        bound.raw.reset();
    }
    return bound;
}

/// Source: the README of intel/perfmon, and its scripts/create_perf_json.py.
bool apply_intel_suffix(const Pmu& pmu, const std::string& suffix, Bound& bound) {
    if (suffix == "sup" || suffix == "user") {
        bound.modifiers = suffix == "sup" ? "k" : "u";
        return true;
    }
    const std::size_t digits = suffix.find('=') != std::string::npos
                                   ? suffix.find('=') + 1
                                   : suffix.find_first_of("0123456789");
    const std::string name = suffix.substr(0, digits);
    const auto value =
        digits == std::string::npos ? std::nullopt : parse_number(suffix.substr(digits));
    if (!value) {
        return suffix == "percore" || suffix == "one_unit" || suffix == "perf_metrics";
    }
    RawConfig& raw = *bound.raw;
    if (name == "ocr_msr_val=" || name == "filter1=") {
        raw.config1 = name == "filter1=" ? (raw.config1 & 0xffffffff) | *value << 32U : *value;
        return true;
    }
    const std::string_view field = name == "c"      ? (is_core_pmu(bound.pmu) ? "cmask" : "thresh")
                                   : name == "e"    ? "edge"
                                   : name == "i"    ? "inv"
                                   : name == "u"    ? "umask"
                                   : name == "opc=" ? "filter_opc"
                                   : name == "tid=" ? "filter_tid"
                                                    : std::string_view(name);
    if (name == "tid=") {
        replace_field(raw, pmu, "tid_en", 1);
    }
    return replace_field(raw, pmu, field, *value);
}

Bound bind_intel(const Surroundings& where, std::string_view written) {
    std::string name;
    std::vector<std::string> suffixes;
    for (const std::string_view part : split(written, ':')) {
        if (name.empty() || part.starts_with("request=") || part.starts_with("response=")) {
            name.append(name.empty() ? "" : ":").append(part);
        } else {
            suffixes.push_back(to_lower(part));
        }
    }
    const Event* entry = own_entry(where, name_key(name), where.core_pmu);
    Bound bound = entry != nullptr ? bound_to(*entry) : Bound{.outcome = Outcome::outside};
    if (entry == nullptr && !bind_outside(where, name, bound) &&
        !borrow(where, {.name = name}, bound)) {
        bound.outcome = lacking(where);
    }
    for (const std::string& suffix : suffixes) {
        if (bound.raw &&
            !apply_intel_suffix(where.database.pmu(where.scope.cpu, bound.pmu), suffix, bound)) {
            bound.raw.reset();
        }
    }
    return bound;
}

Bound bind_in_dialect(const Surroundings& where, const std::string& written) {
    switch (where.sheet.dialect) {
    case Dialect::likwid:
        return bind_likwid(where, written);
    case Dialect::papi:
        return bind_papi(where, written);
    case Dialect::perf:
        return bind_perf(where, written);
    case Dialect::intel:
        break;
    }
    return bind_intel(where, written);
}

/// A tool that programs the registers itself can count what perf_event_open cannot.
std::string obstacle_in_linux(const Bound& bound, const CpuId& cpu) {
    const std::vector<std::string_view> parts = words(bound.alias, "/");
    const std::vector<std::string_view> names =
        parts.size() > 1 ? package_event_names(cpu, parts[0]) : std::vector<std::string_view>{};
    if (!names.empty() && std::ranges::count(names, parts[1]) == 0) {
        return fmt::format("Linux 6.12 has no event {} on this CPU", bound.alias);
    }
    const ExtraRegister* extra = bound.raw && is_core_pmu(bound.pmu)
                                     ? find_extra_register(cpu, bound.pmu, bound.raw->config)
                                     : nullptr;
    return extra != nullptr && (bound.raw->config1 & ~extra->valid_mask) != 0
               ? fmt::format("Linux refuses the {} value {}", field_name(extra->kind),
                             hex(bound.raw->config1))
               : "";
}

} // namespace

Bound bind_spelling(const Surroundings& where, const std::string& written) {
    Bound bound = bind_in_dialect(where, written);
    bound.obstacle = obstacle_in_linux(bound, where.scope.cpu);
    return bound;
}

} // namespace evcheck::derived
