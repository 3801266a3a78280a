// Intel's and perf's event files, and Intel's matrix and metric files.
#include "eventdb/hardware/target.hpp"
#include "eventdb/loaders/arm_table.hpp"
#include "eventdb/loaders/formats.hpp"
#include "eventdb/loaders/json_records.hpp"
#include "eventdb/loaders/record_events.hpp"
#include "eventdb/loaders/standard_events.hpp"
#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>

namespace evcheck::loaders {
namespace {

/// What the entries give away about a file that no map describes.
struct Survey {
    int intel_votes = 0;
    int perf_votes = 0;
    bool has_known_entry = false;
    bool has_core_event = false;
    bool has_big_core_event = false;

    void add(const Record& record) {
        const auto has = [&](Field field) { return record.has(field); };
        // perf leaves these out when they are zero.
        const auto is_zero = [&](Field field) { return parse_number(record.text(field)) == 0; };
        const bool is_intel =
            std::ranges::any_of(std::array{Field::intel_only, Field::taken_alone, Field::offcore,
                                           Field::pebs_counters, Field::counter_ht_off,
                                           Field::umask_ext, Field::ext_sel, Field::counter_type,
                                           Field::matrix_value, Field::bit_name, Field::precise},
                                has) ||
            std::ranges::any_of(std::array{Field::counter_mask, Field::invert, Field::edge_detect,
                                           Field::any_thread, Field::msr_index, Field::pebs},
                                is_zero);
        intel_votes += is_intel ? 1 : 0;
        perf_votes +=
            has(Field::perf_only) || has(Field::experimental) || has(Field::standard_event) ? 1 : 0;
        has_known_entry = has_known_entry || has(Field::event_name) || has(Field::metric_name) ||
                          has(Field::matrix_value) || has(Field::bit_name) ||
                          has(Field::counters_generic) || has(Field::standard_event);
        has_core_event = has_core_event || (has(Field::event_name) && !has(Field::unit));
        // Only the big cores count top-down slots.
        has_big_core_event =
            has_big_core_event ||
            starts_with_ignoring_case(record.text(Field::event_name), "TOPDOWN.SLOTS");
    }
};

bool has_intel_file_name(std::string_view path) {
    return !cpus_of_file_name(file_name_of(path)).empty();
}

void identify(const LoadRequest& request, const PaddedText& file, TableOrigin& origin) {
    Survey survey;
    const JsonHeader header =
        read_json_records(file, NameFilter({}), [&](const Record& record) { survey.add(record); });
    if (!survey.has_known_entry) {
        throw NotATable({file.name, 1}, "JSON, but not an event table: it has no entry with an "
                                        "EventName, in an array or under \"Events\"");
    }
    const bool is_intel = !header.is_bare_array || survey.intel_votes > survey.perf_votes ||
                          (survey.perf_votes == 0 && has_intel_file_name(file.name));
    origin.source = is_intel ? Source::intel : Source::perf;
    if (!request.wants(origin.source)) {
        return;
    }
    place(origin, request, cpus_of_intel_header(header.info));
    if (!choose_core_by_file_name(origin) && survey.has_core_event) {
        const bool is_small_core = !survey.has_big_core_event && !header.info.empty();
        origin.core_pmu = is_small_core ? "cpu_atom" : "cpu_core";
    }
}

} // namespace

Tables load_json(const LoadContext& context, const PaddedText& file, TableOrigin origin) {
    if (origin.cpus.empty() && looks_like_arm_table(file.text)) {
        return load_arm(context, file, std::move(origin));
    }
    if (origin.cpus.empty()) {
        identify(context.request, file, origin);
    }
    Tables tables;
    if (!context.request.wants(origin.source) || !is_needed(context.request, origin.cpus)) {
        return tables;
    }
    TableBuilder builder(context, std::move(origin));
    constexpr std::size_t short_entry_bytes = 400;
    builder.expect(file.text.size() / short_entry_bytes);
    const StandardEvents standard =
        hardware::has_numbered_events(builder.cpu()) && contains(file.text, "ArchStdEvent")
            ? read_standard_events(context.request, file.name)
            : StandardEvents{};
    const JsonHeader header = read_json_records(file, context.filter, [&](const Record& record) {
        if (record.has(Field::standard_event)) {
            add_standard_record(builder, standard, record);
        } else {
            add_record(builder, record);
        }
    });
    finish_records(builder);
    Table& table = builder.table();
    // perf keeps descriptions of metric groups beside its events.
    if (!header.has_entries && table.source == Source::intel) {
        throw FileError({file.name, 1}, "JSON, but not an event table: it has no \"Events\" array");
    }
    if (!header.version.empty()) {
        table.version = header.version;
    }
    if (header.has_entries) {
        tables.push_back(builder.finish());
    }
    return tables;
}

} // namespace evcheck::loaders
