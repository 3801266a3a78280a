#include "eventdb/dialects.hpp"

#include "eventdb/event_names.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/kernel_events.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace evcheck {
namespace {

using WordPair = std::pair<std::string_view, std::string_view>;

template <std::size_t Count>
std::string_view translated(std::string_view word, const std::array<WordPair, Count>& pairs) {
    const auto found = std::ranges::find_if(
        pairs, [&](const WordPair& pair) { return equals_ignoring_case(pair.first, word); });
    return found == pairs.end() ? "" : found->second;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
    const bool has_it = starts_with_ignoring_case(text, prefix);
    text.remove_prefix(has_it ? prefix.size() : 0);
    return has_it;
}

/// `rest` follows "PERF_COUNT_HW_". libpfm4 writes a cache's operation and result as umasks.
std::string name_of_constant(std::string_view rest) {
    constexpr auto constants = std::to_array<WordPair>({{"CACHE_L1D", "L1-dcache"},
                                                        {"CACHE_L1I", "L1-icache"},
                                                        {"CACHE_LL", "LLC"},
                                                        {"CACHE_DTLB", "dTLB"},
                                                        {"CACHE_ITLB", "iTLB"},
                                                        {"CACHE_BPU", "bpu"},
                                                        {"CACHE_NODE", "node"},
                                                        {"REF_CPU_CYCLES", "ref-cycles"}});
    const std::vector<std::string_view> parts = split(rest, ':');
    std::string name(translated(parts[0], constants));
    if (name.empty()) {
        name = replace_all(to_lower(parts[0]), "_", "-");
    }
    std::string modifiers;
    for (std::size_t i = 1; i < parts.size(); ++i) {
        if (const std::string longer = name + '-' + to_lower(parts[i]);
            generic_cache_name(longer)) {
            name = longer;
        } else {
            modifiers.append(":").append(parts[i]);
        }
    }
    return name + modifiers;
}

/// LIKWID splits an offcore value into its requests and the rest.
RawConfig with_offcore_part(RawConfig raw, const FieldValue& part, std::uint64_t requests) {
    const int first_response = std::countr_one(requests);
    const std::uint64_t low = (std::uint64_t{1} << first_response) - 1;
    raw.config1 = part.name == "match0" ? (raw.config1 & ~low) | (part.value & low)
                                        : (raw.config1 & low) | part.value << first_response;
    return raw;
}

bool set_field(RawConfig& raw, const Pmu& pmu, std::string_view name, std::uint64_t value) {
    const FormatField* field = pmu.field(name);
    if (field == nullptr || value > field->max_value()) {
        return false;
    }
    field->insert(raw, value);
    return true;
}

bool apply_option(RawConfig& raw, const FieldValue& option, const Pmu& pmu, const CpuId& cpu) {
    const ExtraRegister* extra =
        is_core_pmu(pmu.name) ? find_extra_register(cpu, pmu.name, raw.config) : nullptr;
    if (option.name.starts_with("match") && extra != nullptr && extra->kind == ExtraKind::offcore) {
        raw = with_offcore_part(raw, option, offcore_request_mask(cpu, pmu.name));
        return true;
    }
    if ((option.name == "match0" || option.name == "config1") && extra != nullptr) {
        raw.config1 = option.value;
        return true;
    }
    if (const FormatField* umask = pmu.field("umask");
        option.name == "match0" && umask != nullptr) {
        return umask->max_value() > 0xff &&
               set_field(raw, pmu, "umask", (umask->extract(raw) & 0xff) | option.value << 8);
    }
    if (option.name == "filter_tid" && !set_field(raw, pmu, "tid_en", 1)) {
        return false;
    }
    return set_field(raw, pmu, option.name, option.value);
}

} // namespace

std::string plain_event_name(std::string_view name) {
    if (const std::size_t component = name.find(":::"); component != std::string_view::npos) {
        name.remove_prefix(component + 3);
    }
    take_prefix(name, "perf::");
    if (take_prefix(name, "PERF_COUNT_HW_")) {
        return plain_event_name(name_of_constant(name));
    }
    const std::string_view head = name.substr(0, name.find(':'));
    const std::string tail(name.substr(head.size()));
    // Without a dash and in capitals, as in "L1D:REPLACEMENT", a cache's name is a table's event.
    const bool may_be_cache =
        head.find_first_of("_.") == std::string_view::npos && kernel_name(head) == head &&
        !equals_ignoring_case(head, "branch-misses") && (tail.empty() || contains(head, "-"));
    const auto cache = may_be_cache ? generic_cache_name(head, contains(head, "-")) : std::nullopt;
    return cache ? *cache + tail : std::string(name);
}

std::string_view architectural_event(std::string_view name) {
    constexpr auto events =
        std::to_array<WordPair>({{"UNHALTED_CORE_CYCLES", "cpu-cycles"},
                                 {"INSTRUCTION_RETIRED", "instructions"},
                                 {"UNHALTED_REFERENCE_CYCLES", "bus-cycles"},
                                 {"LLC_REFERENCES", "cache-references"},
                                 {"LLC_MISSES", "cache-misses"},
                                 {"BRANCH_INSTRUCTIONS_RETIRED", "branch-instructions"},
                                 {"MISPREDICTED_BRANCH_RETIRED", "branch-misses"}});
    return translated(name, events);
}

bool is_likwid_counter_name(std::string_view word) {
    constexpr auto patterns = std::to_array<std::string_view>(
        {"pmc?",   "pmc??",  "fixc?", "?pmc*",  "?box*",  "??box*", "dfc?",
         "dfc??",  "pwr?",   "tmp?",  "tma?",   "vtg?",   "pcu*",   "umc*c?",
         "m2m*c?", "upi*c?", "iio*",  "irp*c?", "mdf*c?", "hbm*c?"});
    const bool is_numbered = (!word.empty() && is_digit(word.back())) || glob_matches("*fix", word);
    return is_numbered && std::ranges::all_of(word, is_alnum) &&
           std::ranges::any_of(patterns, [&](auto pattern) { return glob_matches(pattern, word); });
}

std::string_view pmu_of_likwid_counter(const CpuId& cpu, std::string_view counter) {
    if (glob_matches("pmc*", counter)) {
        return builtin_pmus(cpu).front().name;
    }
    for (const DataRow& row : hardware::facts_for("likwid_boxes.txt", cpu)) {
        if (glob_matches(row.text("counter"), counter)) {
            return row.text("PMU");
        }
    }
    return "";
}

bool FieldOptions::add(std::string_view word) {
    constexpr auto fields = std::to_array<WordPair>({{"config", "event"},
                                                     {"umask", "umask"},
                                                     {"match0", "match0"},
                                                     {"match1", "match1"},
                                                     {"ocr_msr_val", "config1"},
                                                     {"state", "filter_state"},
                                                     {"opcode", "filter_opc"},
                                                     {"opc", "filter_opc"},
                                                     {"nid", "filter_nid"},
                                                     {"tid", "filter_tid"}});
    constexpr auto flags = std::to_array<WordPair>(
        {{"in_transaction", "in_tx"}, {"in_transaction_aborted", "in_tx_cp"}, {"eq1", "eq"}});
    const std::size_t equals = word.find('=');
    std::string_view field = translated(word, flags);
    std::optional<std::uint64_t> value = 1;
    if (equals != std::string_view::npos) {
        field = translated(word.substr(0, equals), fields);
        value = parse_number(word.substr(equals + 1));
    } else if (starts_with_ignoring_case(word, "u0x")) { // in Intel's metric files
        field = "umask";
        value = parse_number(word.substr(1));
    }
    if (field.empty() || !value) {
        return false;
    }
    values_.push_back({std::string(field), *value});
    return true;
}

std::optional<RawConfig> FieldOptions::applied(RawConfig raw, const Pmu& pmu,
                                               const CpuId& cpu) const {
    const bool all_fit = std::ranges::all_of(
        values_, [&](const FieldValue& option) { return apply_option(raw, option, pmu, cpu); });
    return all_fit ? std::optional(raw) : std::nullopt;
}

} // namespace evcheck
