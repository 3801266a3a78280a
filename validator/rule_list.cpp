#include "validator/rule_list.hpp"

#include <array>

namespace evcheck {

using Check = void(const Catalog&, Observations&);
Check check_field_order;
Check check_field_overflow;
Check check_fixed_placeholder;
Check check_hex_for_decimal;
Check check_listed_code;
Check check_kernel_alias;
Check check_offcore_bit_meaning;
Check check_swapped_pair;
Check check_wrong_model;
Check check_encoding_mismatch;
Check check_offcore_name;
Check check_offcore_mask;
Check check_offcore_zero;
Check check_implied_modifier;
Check check_lone_departure;
Check check_extra_msr;
Check check_stray_code;
Check check_series_break;
Check check_parallel_family;
Check check_alias_mismatch;
Check check_duplicate_encoding;
Check check_incomplete_union;
Check check_impossible_counter;
Check check_counter_mismatch;
Check check_pebs_mismatch;
Check check_metric_event;
Check check_malformed_entry;

std::span<const Rule> table_rules() {
    using enum Stage;
    static constexpr auto rules = std::to_array<Rule>({
        {"field-order", first, check_field_order, "Event and umask stand in the wrong order"},
        {"field-overflow", first, check_field_overflow,
         "A value overflows its field or sets reserved bits"},
        {"fixed-placeholder", first, check_fixed_placeholder,
         "A programmable event has a fixed counter's code"},
        {"hex-for-decimal", first, check_hex_for_decimal,
         "A number from the name is written in the wrong base"},
        {"listed-code", first, check_listed_code, "libpfm4 encodes another value than it lists"},
        {"kernel-alias", first, check_kernel_alias, "An entry contradicts the kernel's own event"},
        {"offcore-bit-meaning", first, check_offcore_bit_meaning,
         "Sources give one offcore bit different meanings"},
        {"swapped-pair", second, check_swapped_pair, "Two entries have each other's encodings"},
        {"wrong-model", second, check_wrong_model, "A model is given another model's table"},
        {"encoding-mismatch", second, check_encoding_mismatch,
         "Two tables encode one event differently"},
        {"offcore-name", first, check_offcore_name,
         "An offcore value is at odds with its name or matrix"},
        {"offcore-mask", first, check_offcore_mask,
         "An offcore value is outside the kernel's valid mask"},
        {"offcore-zero", first, check_offcore_zero, "An offcore value is bound to count zero"},
        {"implied-modifier", first, check_implied_modifier,
         "A name implies a modifier that the entry lacks"},
        {"lone-departure", first, check_lone_departure,
         "An entry departs from what related models share"},
        {"extra-msr", first, check_extra_msr, "The extra MSR is wrong or missing"},
        {"stray-code", first, check_stray_code, "An event code strays from its family"},
        {"series-break", first, check_series_break, "An entry breaks a numbered series"},
        {"parallel-family", first, check_parallel_family,
         "An entry departs from a family that mirrors its own"},
        {"alias-mismatch", first, check_alias_mismatch,
         "One name, or a declared alias, has two encodings"},
        {"duplicate-encoding", first, check_duplicate_encoding,
         "Siblings share an encoding and are not aliases"},
        {"incomplete-union", first, check_incomplete_union, "ALL or ANY does not cover its parts"},
        {"impossible-counter", first, check_impossible_counter,
         "A counter or PEBS constraint cannot hold"},
        {"counter-mismatch", first, check_counter_mismatch,
         "Tables allow an event on different counters"},
        {"pebs-mismatch", first, check_pebs_mismatch,
         "Tables differ on whether an event is precise"},
        {"metric-event", first, check_metric_event, "A metric names an event that is missing"},
        {"malformed-entry", first, check_malformed_entry,
         "A line is malformed or belongs to no entry"},
    });
    return rules;
}

} // namespace evcheck
