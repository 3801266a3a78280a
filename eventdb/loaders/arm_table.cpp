#include "eventdb/loaders/arm_table.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/support/json.hpp"
#include "eventdb/support/json_limits.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <set>

namespace evcheck::loaders {
namespace {

namespace ondemand = simdjson::ondemand;
using ondemand::json_type;

/// The text of an object's members that hold a string or a number.
using Scalars = std::map<std::string_view, std::string_view>;

std::string_view scalar(const Scalars& members, std::string_view key) {
    const auto found = members.find(key);
    return found == members.end() ? "" : trim(found->second);
}

struct ArmEntry {
    Scalars members;
    const char* place = nullptr; // of its code
};

/// Its text lasts as long as the parser and the file.
struct ArmFile {
    Scalars header; // with the members of "product_configuration"
    std::vector<ArmEntry> entries;
};

void add_scalar(Scalars& members, std::string_view key, ondemand::value value) {
    const json_type type = value.type();
    if (type == json_type::string) {
        members[key] = value.get_string();
    } else if (type == json_type::number) {
        members[key] = value.raw_json_token();
    }
}

ArmEntry read_arm_entry(ondemand::value value) {
    ArmEntry entry{.place = std::to_address(value.raw_json_token().begin())};
    if (value.type() == json_type::object) {
        for (ondemand::field field : value.get_object()) {
            const std::string_view key = field.unescaped_key();
            entry.place = key == "code" ? field.value().raw_json_token().data() : entry.place;
            add_scalar(entry.members, key, field.value());
        }
    }
    return entry;
}

/// The data has an array of events, and the telemetry an object with their names as its keys.
ArmFile read_arm_file(ondemand::document& document, const std::string& path) {
    ArmFile file;
    const auto add = [&](ondemand::value value) -> ArmEntry& {
        if (file.entries.size() == max_entries) {
            throw FileError({path},
                            fmt::format("beyond the limit of {} entries in one file", max_entries));
        }
        return file.entries.emplace_back(read_arm_entry(value));
    };
    for (ondemand::field field : document.get_object()) {
        const std::string_view key = field.unescaped_key();
        const json_type type = field.value().type();
        if (key == "events" && type == json_type::array) {
            for (const ondemand::value value : field.value().get_array()) {
                add(value);
            }
        } else if (key == "events" && type == json_type::object) {
            for (ondemand::field event : field.value().get_object()) {
                const std::string_view name = event.unescaped_key();
                add(event.value()).members["name"] = name;
            }
        } else if (key == "product_configuration") {
            file.header.merge(read_arm_entry(field.value()).members);
        } else {
            add_scalar(file.header, key, field.value());
        }
    }
    if (!document.current_location().error()) {
        throw simdjson::simdjson_error(simdjson::TRAILING_CONTENT);
    }
    return file;
}

std::optional<CpuId> core_of(const Scalars& header) {
    const auto implementer = parse_number(scalar(header, "implementer"));
    const auto part = parse_number(scalar(header, "part_num"));
    const auto id = implementer && part ? *implementer << 12 | *part
                                        : parse_hex(scalar(header, "cpuid")).value_or(0);
    return id == 0 || id > 0xfffff
               ? std::nullopt
               : std::optional(CpuId{Vendor::arm, static_cast<unsigned>(id >> 12),
                                     static_cast<unsigned>(id & 0xfff)});
}

/// Returns false for a table that a lookup cannot be asking for.
bool identify_arm_table(const LoadRequest& request, const Scalars& header, TableOrigin& origin) {
    // The others are 32-bit cores and the interconnect.
    const std::string pmu = replace_all(scalar(header, "pmu_architecture"), "_", "");
    const auto core = core_of(header);
    if (pmu.empty() ? !core && !header.contains("cpu") : pmu != "pmuv3") {
        if (request.all_cpus) {
            throw UnplacedTable(origin.path, "not a table of an Arm64 core");
        }
        return false;
    }
    if (core) {
        origin.cpus = {*core};
    } else if (scalar(header, "cpu").starts_with("common")) {
        std::ranges::copy_if(request.cpus, std::back_inserter(origin.cpus),
                             [](const CpuId& cpu) { return cpu.vendor == Vendor::arm; });
    } else {
        place(origin, request, {});
    }
    if (header.contains("major_revision")) {
        origin.version = printable(fmt::format("r{}p{}", scalar(header, "major_revision"),
                                               scalar(header, "minor_revision")));
    }
    return is_needed(request, origin.cpus);
}

void add_arm_event(TableBuilder& builder, const Scalars& members, unsigned line) {
    const std::string_view name = scalar(members, "name");
    std::string_view written = scalar(members, "code");
    written.remove_suffix(written.ends_with(".0") ? 2 : 0); // a converter's whole number
    const auto code = parse_number(written);
    if (!code) {
        // An entry with neither is a signal for the trace unit, which no counter can select.
        if (members.contains("code") || !name.empty() || members.empty()) {
            builder.report(ProblemKind::malformed, line, name,
                           "the entry has no number as its code");
        }
        return;
    }
    // The only name that the others have is perf's for a raw code.
    Event event{.line = line,
                .name = name.empty() ? fmt::format("r{:x}", *code) : std::string(name),
                .pmu = builder.table().core_pmu,
                .encoding = {.event = *code}};
    if (builder.wants(event.name)) {
        const std::string_view title = scalar(members, "title");
        const std::string_view description = scalar(members, "description");
        event.description = title.empty() ? description : title;
        event.long_description = title.empty() ? "" : description;
        builder.pack_and_add(std::move(event));
    }
}

Tables build_arm_table(const LoadContext& context, const PaddedText& text, const ArmFile& file,
                       TableOrigin origin) {
    Tables tables;
    if (!identify_arm_table(context.request, file.header, origin)) {
        return tables;
    }
    if (context.request.all_cpus &&
        context.filter.passes_all()) { // simdjson steps over what it is not asked for
        check_json_limits({text.name, std::string(text.text)});
    }
    TableBuilder builder(context, std::move(origin));
    builder.table().is_architectural = scalar(file.header, "cpu").starts_with("common");
    const char* counted_to = text.text.data();
    unsigned line = 1;
    for (const ArmEntry& entry : file.entries) {
        line += static_cast<unsigned>(std::count(counted_to, entry.place, '\n'));
        counted_to = entry.place;
        add_arm_event(builder, entry.members, line);
    }
    tables.push_back(builder.finish());
    return tables;
}

} // namespace

bool looks_like_arm_table(std::string_view text) {
    const std::size_t start = find_json_start(text);
    if (start == std::string_view::npos || text[start] != '{' ||
        contains(text.substr(start, 200), "\"Header\"")) {
        return false;
    }
    return contains(text, "\"events\"") && !contains(text, "json-schema.org") &&
           std::ranges::any_of(
               std::array{"\"cpuid\"", "\"pmu_architecture\"", "\"product_configuration\""},
               [&](const char* key) { return contains(text, key); });
}

Tables load_arm(const LoadContext& context, const PaddedText& file, TableOrigin origin) {
    if (!context.request.wants(Source::arm)) {
        return {};
    }
    origin.source = Source::arm;
    const std::size_t start = find_json_start(file.text);
    try {
        ondemand::parser parser;
        ondemand::document document = parser.iterate(
            file.text.data() + start, file.text.size() - start, file.readable - start);
        return build_arm_table(context, file, read_arm_file(document, file.name),
                               std::move(origin));
    } catch (const simdjson::simdjson_error& error) {
        parse_json({file.name, std::string(file.text)}); // simdjson does not say where the fault is
        throw FileError({file.name}, std::string("malformed JSON: ") + error.what());
    }
}

void unite_arm_tables(const LoadRequest& request, const std::vector<Table*>& tables) {
    std::map<std::vector<CpuId>, std::set<std::pair<std::string, std::uint64_t>>> listed;
    for (Table* table : tables) {
        if (table->source != Source::arm) {
            continue;
        }
        std::erase_if(table->cpus, [&](const CpuId& cpu) {
            return table->is_architectural && std::ranges::any_of(tables, [&](const Table* own) {
                       return !own->is_architectural && own->covers(cpu);
                   });
        });
        auto& earlier = listed[table->cpus];
        // Whoever tries a patch looks for the corrected entry in its own file.
        const bool is_patched = request.replaced_files.contains(table->path);
        std::erase_if(table->events, [&](const Event& event) {
            return !is_patched && earlier.contains({event.key, event.encoding.event});
        });
        for (const Event& event : table->events) {
            earlier.emplace(event.key, event.encoding.event);
        }
    }
}

} // namespace evcheck::loaders
