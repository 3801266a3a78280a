#include "validator/commands/likwid_events.hpp"

#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"

namespace evcheck::commands {

bool is_likwid_source(Source source) {
    return source_info(source).authority == Authority::tool;
}

bool is_for_likwid(PerfMode mode, const EventSpec& spec) {
    const std::string counter = likwid_counter(spec);
    return mode == PerfMode::likwid ||
           (mode == PerfMode::specs &&
            (glob_matches("PMC?", counter) || glob_matches("FIXC?", counter) ||
             (glob_matches("?BOX*C?", counter) && is_digit(counter.back()))));
}

std::string likwid_counter(const EventSpec& spec) {
    const std::vector<std::string_view> parts = split(spec.name, ':');
    return parts.size() > 1 ? std::string(parts[1]) : "";
}

const Event* find_likwid_entry(const Database& database, const CpuId& cpu, const EventSpec& spec) {
    const std::string_view name = std::string_view(spec.name).substr(0, spec.name.find(':'));
    const std::string counter = likwid_counter(spec);
    const bool on_core = counter.starts_with("PMC") || counter.starts_with("FIXC");
    const Event* found = nullptr;
    for (const Table* table : database.tables_for(cpu)) {
        if (!is_likwid_source(table->source)) {
            continue;
        }
        for (const Event& entry : table->events) {
            if (entry.name == name && (found == nullptr || (found->is_core() != on_core))) {
                found = &entry;
            }
        }
    }
    return found;
}

} // namespace evcheck::commands
