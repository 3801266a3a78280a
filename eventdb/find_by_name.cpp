// A name in any dialect, against every table.
#include "eventdb/dialects.hpp"
#include "eventdb/event_names.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/kernel_events.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/libpfm/loader.hpp"
#include "eventdb/libpfm/source_pmu.hpp"
#include "eventdb/name_modifiers.hpp"
#include "eventdb/resolve.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace evcheck {
namespace {

/// One way to read the parts between colons: so many as the name, the rest as modifiers.
struct Reading {
    std::string name;
    std::string key;
    NameModifiers modifiers;
    FieldOptions fields;
};

/// Longest name first, since "L2_LINES_IN:E" means a umask where there is one, and else an edge.
std::optional<Reading> reading_of(const std::vector<std::string_view>& parts, std::size_t length) {
    Reading reading{.name = std::string(kernel_name(parts[0]))};
    for (std::size_t i = 1; i < parts.size(); ++i) {
        if (i < length) {
            reading.name.append(":").append(parts[i]);
        } else if (!reading.modifiers.add(parts[i]) && !reading.fields.add(parts[i])) {
            return std::nullopt;
        }
    }
    reading.key = name_key(reading.name);
    return reading;
}

/// Stands for what a program has built in, and no file lists.
class BuiltInTable : public Table {
public:
    BuiltInTable(Source own_source, std::string_view own_version) {
        source = own_source;
        name = path = "built-in";
        version = own_version;
    }
};

class Search {
public:
    Search(const Database& database, const std::vector<CpuId>& cpus, std::string_view name)
        : database_(database), cpus_(cpus), name_(plain_event_name(name)) {
        name = name_;
        if (const std::size_t colons = name.find("::"); colons != std::string_view::npos) {
            library_pmu_ = to_lower(name.substr(0, colons));
            name.remove_prefix(colons + 2);
        }
        parts_ = split(name, ':');
        for (const auto& table : database.tables()) {
            if (cpus.empty() || !cpus_of(*table).empty()) {
                tables_.push_back(table.get());
            }
        }
    }

    std::vector<Match> run() {
        constexpr std::size_t most_parts = 64;
        if (parts_.size() > most_parts) {
            return {};
        }
        for (std::size_t length = parts_.size(); length > 0 && matches_.empty(); --length) {
            if (const auto reading = reading_of(parts_, length)) {
                add_entries(*reading);
                add_other_spellings(*reading);
                add_combinations(*reading);
                add_kernel_names(*reading);
                add_likwid_generic(*reading);
            }
        }
        if (matches_.empty() && !refusal_.empty()) {
            throw UsageError(refusal_);
        }
        std::ranges::stable_sort(matches_, {},
                                 [](const Match& match) { return match.event.source(); });
        return std::move(matches_);
    }

private:
    std::vector<CpuId> cpus_of(const Table& table) const {
        std::vector<CpuId> covered = cpus_.empty() ? table.cpus : cpus_;
        std::erase_if(covered, [&](const CpuId& cpu) { return !table.covers(cpu); });
        return covered;
    }

    const Pmu& layout_of(const Event& event, const std::vector<CpuId>& cpus) const {
        return database_.pmu(cpus.empty() ? CpuId{Vendor::intel} : cpus.front(), event.pmu);
    }

    bool is_answered(const Table& table) const {
        return std::ranges::any_of(matches_, [&](const Match& match) {
            return match.event.source() == table.source && match.event.table->cpus == table.cpus &&
                   match.event.table->core_pmu == table.core_pmu;
        });
    }

    void add(Event event, std::vector<CpuId> cpus, const Reading& reading) {
        const NameModifiers& modifiers = reading.modifiers;
        if (!reading.fields.empty() && event.encodable) {
            const Pmu& layout = layout_of(event, cpus);
            const auto raw =
                reading.fields.applied(event.raw, layout, cpus.empty() ? CpuId{} : cpus.front());
            if (!raw) {
                return;
            }
            event.raw = *raw;
            event.encoding = unpack(event.raw, layout);
            event.libpfm.reset();
        }
        if (modifiers.changes_fields() && event.encodable) {
            // From the raw config, so that a fixed counter's event keeps its real code.
            const Pmu& layout = layout_of(event, cpus);
            event.encoding = unpack(event.raw, layout);
            modifiers.apply(event.encoding);
            event.raw = pack(event.encoding, layout);
        }
        matches_.push_back({std::move(event), std::move(cpus), modifiers.perf_letters});
    }

    /// libpfm4 is asked itself, since it has rules of its own for modifiers and combinations.
    void add_from_library(Event event, const std::string& request, const NameModifiers& modifiers) {
        const std::string full = request + modifiers.libpfm_suffix(event.is_core());
        libpfm::Encoded encoded = libpfm::encode_in(*event.table, full);
        if (!encoded.ok()) {
            if (encoded.refusal == libpfm::Refusal::other || full != request) {
                refusal_ = libpfm::encode_in(*event.table, request).ok()
                               ? fmt::format("libpfm4 refuses {}: {}", full, encoded.error)
                               : refusal_;
            }
            return;
        }
        std::vector<CpuId> cpus = cpus_of(*event.table);
        event.libpfm->request = full;
        libpfm::set_codes(event, std::move(encoded.codes), layout_of(event, cpus));
        matches_.push_back({std::move(event), std::move(cpus), modifiers.perf_letters});
    }

    /// An uncore entry's key has Intel's prefix for the box; the name may have another, or none.
    std::vector<std::string_view> keys_for(const Reading& reading) const {
        std::vector<std::string_view> keys{reading.key};
        const std::string_view ending =
            std::string_view(reading.key).substr(reading.key.rfind('_') + 1);
        for (const Table* table : tables_) {
            for (const Event& event : table->events) {
                if (event.is_core() && event.key == reading.key) {
                    return {reading.key};
                }
                if (!event.is_core() && !table->cpus.empty() && event.key.ends_with(ending) &&
                    uncore_key(reading.name, table->cpus.front(), event.pmu) == event.key) {
                    keys.emplace_back(event.key);
                }
            }
        }
        return keys;
    }

    void add_entries(const Reading& reading) {
        const std::vector<std::string_view> keys = keys_for(reading);
        for (const Table* table : tables_) {
            for (const Event& event : table->events) {
                if (std::ranges::find(keys, event.key) == keys.end()) {
                    continue;
                }
                if (event.libpfm && reading.fields.empty() &&
                    !reading.modifiers.libpfm_suffix(true).empty()) {
                    add_from_library(event, event.libpfm->request, reading.modifiers);
                } else {
                    add(event, cpus_of(*table), reading);
                }
            }
        }
    }

    /// "L1D_CACHE_LD" for "L1D_CACHE_RD", where the architecture's tables differ so.
    void add_other_spellings(const Reading& reading) {
        for (const Table* table : tables_) {
            const hardware::Target& target =
                hardware::target_of(table->cpus.empty() ? CpuId{} : table->cpus.front());
            if (!target.has_lasting_codes || is_answered(*table)) {
                continue;
            }
            const std::string wanted = target.plain_name(reading.key);
            for (const Event& event : table->events) {
                // "MEM" is not a name of MEM_ACCESS.
                if (event.is_core() && contains(reading.key, "_") &&
                    target.plain_name(event.key) == wanted) {
                    add(event, cpus_of(*table), reading);
                }
            }
        }
    }

    void add_combinations(const Reading& reading) {
        for (const Table* table : tables_) {
            if (is_answered(*table)) {
                continue;
            }
            if (table->source == Source::libpfm) {
                add_library_combination(*table, reading);
            } else if (reading.key.starts_with("OFFCORE_RESPONSE_")) {
                add_matrix_combination(*table, reading);
            }
        }
    }

    /// Several umasks, none for the default, or a modifier that only libpfm4 has.
    void add_library_combination(const Table& table, const Reading& reading) {
        std::vector<std::string> parts;
        for (const std::string_view part : words(reading.name, ":.")) {
            const bool is_labelled = starts_with_ignoring_case(part, "request=") ||
                                     starts_with_ignoring_case(part, "response=");
            parts.emplace_back(is_labelled ? part.substr(part.find('=') + 1) : part);
        }
        if (parts.empty() || !reading.fields.empty()) {
            return;
        }
        const std::string family = name_key(parts[0]);
        const auto sibling = std::ranges::find_if(table.events, [&](const Event& event) {
            return event.family.size() == parts[0].size()
                       ? name_key(event.family) == family
                       : family == "OFFCORE_RESPONSE" && event.family == "OFFCORE_RESPONSE_0";
        });
        // What can be read as a modifier is left to a shorter reading, which all tables share.
        if (sibling == table.events.end() ||
            (parts.size() > 1 && is_shared_modifier(parts.back(), table))) {
            return;
        }
        parts[0] = sibling->family;
        Event event{.table = &table,
                    .name = join(parts, ":"),
                    .family = sibling->family,
                    .key = reading.key,
                    .pmu = sibling->pmu,
                    .description = sibling->long_description.empty() ? sibling->description
                                                                     : sibling->long_description,
                    .encodable = sibling->encodable,
                    .libpfm = LibpfmEntry{.listed_event = sibling->libpfm->listed_event}};
        if (std::string text = describe_umasks(table, parts); !text.empty()) {
            event.description = std::move(text);
        }
        const std::string request = fmt::format("{}::{}", table.name, event.name);
        add_from_library(std::move(event), request, reading.modifiers);
    }

    /// `parts` is the event's name and then its umasks.
    static std::string describe_umasks(const Table& table, const std::vector<std::string>& parts) {
        std::vector<std::string> descriptions;
        for (const std::string& part : std::span(parts).subspan(1)) {
            const std::string key = name_key(fmt::format("{}:{}", parts[0], part));
            const auto entry = std::ranges::find(table.events, key, &Event::key);
            if (entry != table.events.end()) {
                descriptions.push_back(entry->description);
            }
        }
        return join(descriptions, "; ");
    }

    static bool is_shared_modifier(const std::string& word, const Table& table) {
        // On an uncore PMU, libpfm4's "t" is the threshold.
        const bool is_threshold =
            starts_with_ignoring_case(word, "t=") && !table.events[0].is_core();
        return !is_threshold && NameModifiers().add(word);
    }

    void add_matrix_combination(const Table& table, const Reading& reading) {
        const std::vector<CpuId> cpus = cpus_of(table);
        if (table.offcore_terms.empty() || cpus.empty()) {
            return;
        }
        const auto& registers = extra_registers(cpus.front(), table.core_pmu);
        for (const OffcoreTerm& request : table.offcore_terms) {
            for (const OffcoreTerm& response : table.offcore_terms) {
                const std::string name =
                    fmt::format("OFFCORE_RESPONSE.{}.{}", request.name, response.name);
                if (request.part == OffcorePart::request &&
                    response.part == OffcorePart::response && registers && !registers->empty() &&
                    name_key(name) == reading.key) {
                    Event event{.table = &table,
                                .line = response.line,
                                .name = name,
                                .family = "OFFCORE_RESPONSE",
                                .key = reading.key,
                                .pmu = table.core_pmu,
                                .description = request.description + ", " + response.description,
                                .raw = {registers->front().code, request.value | response.value}};
                    event.encoding = unpack(event.raw, layout_of(event, cpus));
                    add(std::move(event), cpus, reading);
                    return;
                }
            }
        }
    }

    /// Where events are numbered, perf's table leaves out names that the kernel has, and tools too.
    bool may_be_left_to_kernel() const {
        const auto is_tools = [](const Match& match) {
            const Authority authority = source_info(match.event.source()).authority;
            return authority == Authority::library || authority == Authority::tool;
        };
        return std::ranges::all_of(cpus_, hardware::has_numbered_events) &&
               std::ranges::all_of(matches_, is_tools) &&
               std::ranges::any_of(tables_, [](const Table* table) {
                   return source_info(table->source).is_vendor();
               });
    }

    /// Generic names such as "cycles", where no sysfs is at hand to define them.
    void add_kernel_names(const Reading& reading) {
        static const BuiltInTable kernel(Source::sysfs, "Linux 6.12");
        const bool is_architectural = library_pmu_ == "ix86arch";
        if ((!matches_.empty() && !may_be_left_to_kernel()) || contains(reading.name, ":") ||
            (!library_pmu_.empty() && !is_architectural)) {
            return;
        }
        const std::string key =
            is_architectural ? name_key(architectural_event(reading.name)) : reading.key;
        for (const CpuId& cpu : cpus_) {
            for (const KernelEvent& known : kernel_events(cpu)) {
                if (known.name.size() == key.size() && name_key(known.name) == key &&
                    (!is_architectural || cpu.vendor == Vendor::intel)) {
                    add_on(cpu, kernel_entry(kernel, cpu, known), reading);
                }
            }
        }
    }

    static Event kernel_entry(const Table& table, const CpuId& cpu, const KernelEvent& known) {
        const Pmu& pmu = builtin_pmu(cpu, known.pmu);
        const PmuAlias* alias = pmu.alias(known.name);
        return {.table = &table,
                .name = std::string(known.name),
                .family = std::string(known.name),
                .key = name_key(known.name),
                .pmu = pmu.name,
                .description =
                    alias != nullptr ? "The kernel's name for " + alias->terms
                    : known.is_cache_event
                        ? "A generic cache event, which the kernel maps to this code"
                        : fmt::format("An event that the kernel names only if {}", known.condition),
                .encoding = unpack(known.raw, pmu),
                .raw = known.raw};
    }

    /// "GENERIC_EVENT:PMC0:CONFIG=0x24:UMASK=0x3f".
    void add_likwid_generic(const Reading& reading) {
        if (!equals_ignoring_case(reading.name, likwid_generic_event) || reading.fields.empty()) {
            return;
        }
        static const BuiltInTable likwid(Source::likwid, "");
        const auto counter = std::ranges::find_if(parts_, is_likwid_counter_name);
        for (const CpuId& cpu : cpus_) {
            const std::string_view pmu =
                pmu_of_likwid_counter(cpu, counter == parts_.end() ? "PMC0" : *counter);
            if (!pmu.empty()) {
                add_on(cpu,
                       {.table = &likwid,
                        .name = std::string(likwid_generic_event),
                        .family = std::string(likwid_generic_event),
                        .key = std::string(likwid_generic_event),
                        .pmu = std::string(pmu)},
                       reading);
            }
        }
    }

    /// CPUs that have the same built-in entry share one match.
    void add_on(const CpuId& cpu, Event event, const Reading& reading) {
        const std::size_t before = matches_.size();
        add(std::move(event), {cpu}, reading);
        if (matches_.size() == before) {
            return;
        }
        const Event& added = matches_.back().event;
        const auto same = std::ranges::find_if(matches_, [&](const Match& match) {
            return match.event.table == added.table && match.event.pmu == added.pmu &&
                   match.event.raw == added.raw;
        });
        if (&same->event != &added) {
            same->cpus.push_back(cpu);
            matches_.pop_back();
        }
    }

    const Database& database_;
    const std::vector<CpuId>& cpus_;
    std::string name_;
    std::string library_pmu_;
    std::vector<std::string_view> parts_;
    std::vector<const Table*> tables_;
    std::vector<Match> matches_;
    std::string refusal_;
};

} // namespace

std::vector<Match> find_by_name(const Database& database, const std::vector<CpuId>& cpus,
                                std::string_view name) {
    return words(name, ":. \t").empty() ? std::vector<Match>{} : Search(database, cpus, name).run();
}

} // namespace evcheck
