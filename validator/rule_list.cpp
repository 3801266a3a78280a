#include "validator/rule_list.hpp"

#include "validator/rule_thresholds.hpp"

#include <algorithm>

namespace evcheck {

using Check = void(const Catalog&, Observations&);
Check check_misbuilt_entry;
Check check_lost_entry;
Check check_cut_code;
Check check_absent_event;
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
Check check_renamed_mismatch;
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

std::span<const RuleInfo> all_rules() {
    using enum Aspect;
    using enum Stage;
    using namespace threshold;
    static const std::vector<RuleInfo> rules{
        {"misbuilt-entry", encoding, "A tool programs other values than its table says",
         check_misbuilt_entry},
        {"cut-code",
         encoding,
         "A code has lost its upper bits",
         check_cut_code,
         {},
         first,
         Relay::always},
        {"field-order",
         encoding,
         "The event code and the umask are exchanged",
         check_field_order,
         {largest_chance_code}},
        {"field-overflow", encoding, "A value overflows its field or sets reserved bits",
         check_field_overflow},
        {"fixed-placeholder", encoding, "A programmable event has a fixed counter's code",
         check_fixed_placeholder},
        {"hex-for-decimal", encoding, "A number from the name is written in the wrong base",
         check_hex_for_decimal},
        {"listed-code",
         encoding,
         "libpfm4 encodes another value than it lists",
         check_listed_code,
         {},
         first,
         Relay::always},
        {"kernel-alias", encoding, "An entry contradicts an event that Linux defines",
         check_kernel_alias},
        {"offcore-bit-meaning",
         encoding,
         "Sources give one offcore bit different meanings",
         check_offcore_bit_meaning,
         {},
         first,
         Relay::never},
        {"swapped-pair",
         encoding,
         "Two entries have each other's encodings",
         check_swapped_pair,
         {},
         second},
        {"wrong-model",
         encoding,
         "A model is given another model's table",
         check_wrong_model,
         {},
         second},
        {"encoding-mismatch",
         encoding,
         "Two tables encode one event differently",
         check_encoding_mismatch,
         {},
         second},
        {"renamed-mismatch",
         encoding,
         "An AMD event differs from one with a similar name",
         check_renamed_mismatch,
         {least_likeness, sure_likeness, likeness_lead, most_matched_entries},
         second},
        {"absent-event",
         encoding,
         "The core lacks the event",
         check_absent_event,
         {},
         second,
         Relay::never},
        {"offcore-name",
         encoding,
         "An offcore value does not fit its name",
         check_offcore_name,
         {fewest_request_users, fewest_response_users}},
        {"offcore-mask",
         encoding,
         "An offcore value has bits that Linux refuses",
         check_offcore_mask,
         {},
         first,
         Relay::never},
        {"offcore-zero",
         encoding,
         "An offcore value always counts zero",
         check_offcore_zero,
         {},
         first,
         Relay::never},
        {"implied-modifier",
         encoding,
         "A name implies a modifier that the entry lacks",
         check_implied_modifier,
         {fewest_masked_siblings}},
        {"lone-departure",
         encoding,
         "An entry differs from that of related models",
         check_lone_departure,
         {farthest_generation, fewest_twin_entries, most_twin_differences, most_slips,
          redesigned_share}},
        {"extra-msr",
         encoding,
         "The extra MSR is wrong or missing",
         check_extra_msr,
         {},
         first,
         Relay::never},
        {"stray-code",
         encoding,
         "An entry has another event code than its family",
         check_stray_code,
         {rarest_second_code}},
        {"series-break",
         encoding,
         "An entry breaks a numbered series",
         check_series_break,
         {shortest_series, most_misfits, fitting_per_misfit}},
        {"parallel-family",
         encoding,
         "An entry differs from that of a similar family",
         check_parallel_family,
         {fewest_alike, most_unlike, alike_per_unlike, nearby_families}},
        {"alias-mismatch", encoding, "One name, or a declared alias, has two encodings",
         check_alias_mismatch},
        {"duplicate-encoding",
         encoding,
         "Entries of one family have the same encoding",
         check_duplicate_encoding,
         {most_second_names}},
        {"incomplete-union", encoding, "ALL or ANY does not cover its parts",
         check_incomplete_union},
        {"impossible-counter", counters, "An entry is allowed on a counter that cannot count it",
         check_impossible_counter},
        {"counter-mismatch",
         counters,
         "Tables allow an event on different counters",
         check_counter_mismatch,
         {most_special_counters}},
        {"pebs-mismatch", precision, "Tables differ on whether an event is precise",
         check_pebs_mismatch},
        {"metric-event", metric, "A metric names an event that is missing", check_metric_event},
        {"lost-entry", syntax, "An entry is written, but its tool cannot use it", check_lost_entry},
        {"malformed-entry", syntax, "A line is malformed or belongs to no entry",
         check_malformed_entry},
        {"syntax", syntax, "perf cannot parse the spelling"},
        {"unknown-option", syntax, "perf has no such option"},
        {"workload-option", syntax, "An -e stands after the workload's name"},
        {"unknown-event", usage, "No table has the name or the PMU"},
        {"unknown-metric", usage, "The CPU has no such metric or group"},
        {"formula-defect", metric, "The metric or group has a known defect"},
        {"foreign-name", usage, "Another tool's name stands after -e"},
        {"generic-unsupported", usage, "The kernel has no such generic event on this CPU"},
        {"bad-term", encoding, "The PMU lacks a term, or its value is too large"},
        {"unchecked-pmu", usage, "The PMU's format is not known"},
        {"wildcard", usage, "A wildcard also matches the free-running boxes"},
        {"missing-pmu", usage, "The model or machine lacks the PMU"},
        {"generic-alias", usage, "A generic name says L2, and counts at the last-level cache"},
        {"missing-field", encoding, "A code lacks a field that every table entry with it sets"},
        {"no-core-pmu", usage, "The machine has no hardware counters"},
        {"number-base", encoding, "A number is written in the wrong base"},
        {"amd-event-bits", encoding, "Event bits 8-11 are outside config bits 32-35"},
        {"name-mismatch", encoding, "A name= term names another encoding"},
        {"other-generation", encoding, "A code or offcore value is another model's"},
        {"core-type", encoding, "A code is that of a hybrid's other core type"},
        {"unknown-code", encoding, "No table lists the code"},
        {"no-exact-name", encoding, "No table names exactly the decoded value"},
        {"dropped-bits", encoding, "The kernel silently drops config bits"},
        {"refused-bits", encoding, "The kernel refuses config or MSR bits"},
        {"privilege-bits", encoding, "Privilege bits in a code limit nothing"},
        {"ignored-config1", encoding, "The event has no extra register for the value"},
        {"extra-register-code", encoding, "An MSR value has the wrong event code"},
        {"offcore-meaning", encoding, "The response bits are not DRAM on this model"},
        {"offcore-partial", encoding, "A count of DRAM reads leaves some out"},
        {"table-defect", encoding, "The event's table entry has a known defect"},
        {"erratum", usage, "The event has errata or needs a workaround"},
        {"precise-counting", precision, "perf stat is given a precise event"},
        {"precise-level", precision, "The precise level is too high"},
        {"no-pebs", precision, "The event cannot be sampled precisely"},
        {"precise-cycles-alias", precision, "Precise cycles are another event here"},
        {"needs-precise", precision, "A load-latency event lacks :p"},
        {"load-helper", precision, "Sampling loads needs mem-loads-aux"},
        {"ibs", precision, "AMD's IBS cannot do what is asked"},
        {"uncore-process", usage, "An uncore event cannot follow a process"},
        {"uncore-sampling", usage, "An uncore event cannot be sampled"},
        {"uncore-modifier", usage, "An uncore event takes no :u, :k or :p"},
        {"uncore-scope", usage, "An uncore event counts whole sockets"},
        {"socket-twice", usage, "-C names two CPUs of one socket"},
        {"box-counter", counters, "A bbox event lacks its counter"},
        {"wrong-cpu", usage, "-C names a CPU that cannot count the event"},
        {"needs-all-cpus", usage, "The option does not work for a process"},
        {"mixed-group", usage, "A group spans PMUs"},
        {"group-leader", usage, "A member has a modifier that only a leader may"},
        {"topdown", usage, "A top-down event is sampled, or not led by slots"},
        {"group-fit", counters, "A group does not fit the counters"},
        {"watchdog", counters, "A group fits only without the NMI watchdog"},
        {"multiplexing", counters, "Events will take turns on the counters"},
        {"sample-period", usage, "The sample period is too short for the event"},
        {"branch-stack", usage, "The CPU cannot record these branches"},
        {"shell-braces", syntax, "The shell expands the braces of a group"},
        {"perf-version", syntax, "Only one of perf 6.1 and 6.12 takes the spelling"},
        {"likwid-event", usage, "LIKWID has no event of this name"},
        {"likwid-counter", counters, "LIKWID does not allow the event on this counter"},
    };
    return rules;
}

const RuleInfo& rule_info(std::string_view name) {
    static const RuleInfo unknown;
    const auto found = std::ranges::find(all_rules(), name, &RuleInfo::name);
    return found == all_rules().end() ? unknown : *found;
}

std::span<const Rule> table_rules() {
    static const std::vector<Rule> rules = [] {
        std::vector<Rule> list;
        for (const RuleInfo& rule : all_rules()) {
            if (rule.check != nullptr) {
                list.push_back({rule.name, rule.stage, rule.check, rule.summary});
            }
        }
        return list;
    }();
    return rules;
}

} // namespace evcheck
