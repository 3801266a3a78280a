// One entry with the field names of Intel's and perf's JSON, whatever syntax carried it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace evcheck::loaders {

enum class Field {
    event_name,
    event_code,
    umask,
    umask_ext,
    counter_mask,
    invert,
    edge_detect,
    any_thread,
    equal,
    port_mask,
    fc_mask,
    ext_sel,
    msr_index,
    msr_value,
    filter,
    filter_value,
    unit,
    counter,
    counter_ht_off,
    counter_type,
    pebs_counters,
    pebs,
    precise,
    collect_pebs_record,
    taken_alone,
    offcore,
    deprecated,
    experimental,
    errata,
    brief_description,
    public_description,
    config_code,
    rdwr_mask,
    en_all_cores,
    en_all_slices,
    slice_id,
    thread_mask,
    matrix_request,
    matrix_response,
    matrix_value,
    bit_name,
    metric_name,
    counters_generic,
    perf_only,  // a field without bearing on the encoding that only perf has
    intel_only, // the same for Intel
    harmless,   // the same for both
    standard_event,
};

/// Ignores letter case and spaces around the name.
std::optional<Field> parse_field(std::string_view name);
std::string_view to_string(Field field);

/// Its text belongs to the reader, and lasts until the next record.
class Record {
public:
    unsigned line = 0;
    std::string_view fault;                // why the entry is no record at all, if it is not
    std::vector<std::string_view> unknown; // fields that evcheck does not know, if not zero
    std::vector<std::string_view> metric_events;

    void clear();
    void set(std::optional<Field> field, std::string_view name, std::string_view value);
    void replace(Field field, std::string_view value) {
        values_[static_cast<std::size_t>(field)] = value;
    }

    bool has(Field field) const { return slot(field).data() != nullptr; }
    /// Trimmed, and empty for "null", "na" and the like.
    std::string_view text(Field field) const;
    /// A field that the entry gives twice with different values.
    std::optional<Field> conflict() const { return conflict_; }

private:
    const std::string_view& slot(Field field) const {
        return values_[static_cast<std::size_t>(field)];
    }

    std::array<std::string_view, static_cast<std::size_t>(Field::standard_event) + 1> values_;
    std::optional<Field> conflict_;
};

} // namespace evcheck::loaders
