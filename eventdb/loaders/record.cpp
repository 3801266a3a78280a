#include "eventdb/loaders/record.hpp"

#include "eventdb/support/text.hpp"

#include <algorithm>

namespace evcheck::loaders {
namespace {

struct FieldName {
    std::string_view name;
    Field field;
};

constexpr auto field_names = std::to_array<FieldName>({
    {"EventName", Field::event_name},
    {"EventCode", Field::event_code},
    {"UMask", Field::umask},
    {"UMaskExt", Field::umask_ext},
    {"UMask2", Field::umask_ext},
    {"CounterMask", Field::counter_mask},
    {"Invert", Field::invert},
    {"EdgeDetect", Field::edge_detect},
    {"AnyThread", Field::any_thread},
    {"Equal", Field::equal},
    {"PortMask", Field::port_mask},
    {"FCMask", Field::fc_mask},
    {"ExtSel", Field::ext_sel},
    {"Internal", Field::ext_sel}, // its older name, as pmu-tools' ocperf.py reads it
    {"MSRIndex", Field::msr_index},
    {"MSRValue", Field::msr_value},
    {"Filter", Field::filter},
    {"FILTER_VALUE", Field::filter_value},
    {"Unit", Field::unit},
    {"Counter", Field::counter},
    {"CounterHTOff", Field::counter_ht_off},
    {"CounterType", Field::counter_type},
    {"PEBScounters", Field::pebs_counters},
    {"PEBS", Field::pebs},
    {"Precise", Field::precise},
    {"CollectPEBSRecord", Field::collect_pebs_record},
    {"TakenAlone", Field::taken_alone},
    {"Offcore", Field::offcore},
    {"Deprecated", Field::deprecated},
    {"Experimental", Field::experimental},
    {"Errata", Field::errata},
    {"BriefDescription", Field::brief_description},
    {"PublicDescription", Field::public_description},
    {"Description", Field::public_description},
    {"ConfigCode", Field::config_code},
    {"RdWrMask", Field::rdwr_mask},
    {"EnAllCores", Field::en_all_cores},
    {"EnAllSlices", Field::en_all_slices},
    {"SliceId", Field::slice_id},
    {"ThreadMask", Field::thread_mask},
    {"MATRIX_REQUEST", Field::matrix_request},
    {"MATRIX_RESPONSE", Field::matrix_response},
    {"MATRIX_VALUE", Field::matrix_value},
    {"BitName", Field::bit_name},
    {"MetricName", Field::metric_name},
    {"CountersNumGeneric", Field::counters_generic},
    {"ArchStdEvent", Field::standard_event},
    {"Compat", Field::perf_only},
    {"PerPkg", Field::perf_only},
    {"ScaleUnit", Field::perf_only},
    {"MetricExpr", Field::perf_only},
    {"MetricGroup", Field::perf_only},
    {"ELLC", Field::intel_only},
    {"L1_Hit_Indication", Field::intel_only},
    {"PDISTCounter", Field::intel_only},
    {"PDIR_COUNTER", Field::intel_only},
    {"PRECISE_STORE", Field::intel_only},
    {"Offmodule", Field::intel_only},
    {"ProgrammingRestriction", Field::intel_only},
    {"MATRIX_REGISTER", Field::intel_only},
    {"Speculative", Field::harmless},
    {"SampleAfterValue", Field::harmless},
    {"Data_LA", Field::harmless},
    {"RetirementLatencyMean", Field::harmless},
    {"RetirementLatencyMin", Field::harmless},
    {"RetirementLatencyMax", Field::harmless},
});

bool means_nothing(std::string_view value) {
    constexpr auto words = std::to_array<std::string_view>({"null", "na", "n/a", "none"});
    return value.empty() ||
           (to_lower(value[0]) == 'n' && std::ranges::any_of(words, [&](std::string_view word) {
                return equals_ignoring_case(value, word);
            }));
}

} // namespace

std::optional<Field> parse_field(std::string_view name) {
    name = trim(name);
    for (const FieldName& known : field_names) {
        if (known.name.size() == name.size() && equals_ignoring_case(known.name, name)) {
            return known.field;
        }
    }
    return std::nullopt;
}

std::string_view to_string(Field field) {
    return std::ranges::find(field_names, field, &FieldName::field)->name;
}

void Record::clear() {
    fault = {};
    unknown.clear();
    metric_events.clear();
    values_ = {};
    conflict_.reset();
}

void Record::set(std::optional<Field> field, std::string_view name, std::string_view value) {
    if (!field) {
        if (!means_nothing(trim(value)) && parse_number(value) != 0) {
            unknown.push_back(name);
        }
        return;
    }
    const bool sets_bits = *field <= Field::filter_value;
    if (sets_bits && has(*field) && slot(*field) != value &&
        (!parse_number(value) || parse_number(value) != parse_number(slot(*field)))) {
        conflict_ = field;
    }
    values_[static_cast<std::size_t>(*field)] = value.data() == nullptr ? "" : value;
}

std::string_view Record::text(Field field) const {
    const std::string_view value = trim(slot(field));
    return means_nothing(value) ? std::string_view{} : value;
}

} // namespace evcheck::loaders
