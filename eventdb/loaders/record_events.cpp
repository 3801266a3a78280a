#include "eventdb/loaders/record_events.hpp"

#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/loaders/as_built.hpp"
#include "eventdb/support/memo.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/terms.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::loaders {
namespace {

/// Why one entry cannot become an event.
class BadEntry : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

[[noreturn]] void refuse(const Record& record, Field field, std::string_view expected) {
    throw BadEntry(fmt::format("{} is '{}', which is not {}", to_string(field),
                               record.text(field).substr(0, 60), expected));
}

std::uint64_t number_in(const Record& record, Field field, std::string_view text) {
    if (text.ends_with(".0")) { // a spreadsheet's or a converter's whole number
        text.remove_suffix(2);
    }
    if (const auto value = parse_number(text)) {
        return *value;
    }
    refuse(record, field, parse_hex(text) ? "a number: hex needs 0x in front" : "a number");
}

std::uint64_t number(const Record& record, Field field) {
    const std::string_view text = record.has(field) ? record.text(field) : "";
    return text.empty() || text == "0" ? 0 : number_in(record, field, text);
}

bool flag(const Record& record, Field field) {
    if (!record.has(field)) {
        return false;
    }
    const std::string_view text = record.text(field);
    if (text == "0") {
        return false;
    }
    if (equals_ignoring_case(text, "true") || equals_ignoring_case(text, "false")) {
        return equals_ignoring_case(text, "true");
    }
    const std::uint64_t value = number(record, field);
    if (value > 1) {
        refuse(record, field, "0 or 1");
    }
    return value == 1;
}

/// The first of a field's values; the others go to `rest`.
std::uint64_t first_number(const Record& record, Field field, std::vector<std::uint64_t>& rest) {
    if (!contains(record.text(field), ",")) {
        return number(record, field);
    }
    const auto parts = words(record.text(field), ", \"\n\t");
    for (std::size_t i = 1; i < parts.size(); ++i) {
        rest.push_back(number_in(record, field, parts[i]));
    }
    return number_in(record, field, parts.empty() ? "" : parts[0]);
}

std::uint64_t counter_mask(const Record& record, Field field) {
    std::uint64_t mask = 0;
    std::string_view text = record.text(field);
    if (starts_with_ignoring_case(text, "fixed")) {
        text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
    }
    for (std::size_t start = 0; start < text.size();) {
        const std::size_t end = std::min(text.find(',', start), text.size());
        const auto counter = parse_number(text.substr(start, end - start));
        if (!counter || *counter > 63) {
            refuse(record, field, "a list of counters");
        }
        mask |= std::uint64_t{1} << *counter;
        start = end + 1;
    }
    return mask;
}

Counters counters_of(const Record& record) {
    Counters counters{.mask = counter_mask(record, Field::counter),
                      .mask_without_smt = counter_mask(record, Field::counter_ht_off),
                      .pebs_mask = counter_mask(record, Field::pebs_counters)};
    const std::string_view type = record.text(Field::counter_type);
    if (equals_ignoring_case(type, "FREERUN") ||
        contains(record.text(Field::unit), "free_running")) {
        counters.kind = CounterKind::free_running;
    } else if (equals_ignoring_case(type, "FIXED") ||
               starts_with_ignoring_case(record.text(Field::counter), "fixed")) {
        counters.kind = CounterKind::fixed;
    } else if (counters.mask != 0) {
        counters.kind = CounterKind::general;
    }
    return counters;
}

Pebs pebs_of(const Record& record) {
    if (record.has(Field::pebs)) {
        const std::uint64_t level = number(record, Field::pebs);
        if (level > 2) {
            refuse(record, Field::pebs, "0, 1 or 2");
        }
        return std::array{Pebs::no, Pebs::yes, Pebs::only}.at(level);
    }
    if (!record.has(Field::precise)) {
        return Pebs::unknown;
    }
    if (!flag(record, Field::precise)) {
        return Pebs::no;
    }
    return number(record, Field::collect_pebs_record) == 3 ? Pebs::only : Pebs::yes;
}

std::string pmu_of_unit(const std::string& unit, const CpuId& cpu) {
    for (const DataRow& row : hardware::facts_for("units.txt", cpu)) {
        if (row.text("unit") == unit) {
            return std::string(row.text("PMU"));
        }
    }
    return is_core_pmu(unit) || hardware::has_numbered_events(cpu) ? unit : "uncore_" + unit;
}

std::string pmu_of(TableBuilder& builder, const Record& record, const Event& event) {
    const std::string unit = to_lower(record.text(Field::unit));
    if (unit.empty() || unit == "core") {
        return builder.table().core_pmu;
    }
    static Memo<std::pair<CpuId, std::string>, std::string> memo;
    std::string pmu =
        memo.get({builder.cpu(), unit}, [&] { return pmu_of_unit(unit, builder.cpu()); });
    if (event.counters.kind == CounterKind::free_running && !contains(pmu, "free_running")) {
        pmu += "_free_running";
        // A client's two memory controllers are told apart by the name alone.
        if (const std::size_t at = to_upper(event.name).find("_MC"); at != std::string::npos) {
            pmu += '_' + event.name.substr(at + 3, 1);
        }
    }
    return pmu;
}

void read_filter(TableBuilder& builder, const Record& record, Event& event) {
    const std::string_view filter = record.text(Field::filter);
    const std::uint64_t value = number(record, Field::filter_value);
    if (contains(filter, "=")) {
        const Pmu& layout = builder.layout(event.pmu);
        RawConfig raw = pack(event.encoding, layout);
        const RawConfig added = config_of_terms(filter, layout);
        raw.config |= added.config;
        event.encoding = added.config == 0 ? event.encoding : unpack(raw, layout);
        event.encoding.extra |= added.config1;
    } else if (value != 0 && equals_ignoring_case(filter, "Filter1") && value >> 32 == 0) {
        event.encoding.extra = value << 32; // the kernel keeps this register in config1:32-63
    } else if (value != 0) {
        refuse(record, Field::filter, "a register that FILTER_VALUE is known to fit");
    } else {
        event.filter = filter;
    }
}

void read_encoding(TableBuilder& builder, const Record& record, Event& event) {
    Encoding& encoding = event.encoding;
    encoding.event = first_number(record, Field::event_code, event.other_events) |
                     (flag(record, Field::ext_sel) ? 0x100 : 0);
    encoding.umask = first_number(record, Field::umask, event.other_umasks);
    encoding.port_mask = number(record, Field::port_mask);
    encoding.fc_mask = number(record, Field::fc_mask);
    if (builder.table().source == Source::perf && !record.has(Field::umask_ext)) {
        builder.set_folded_umask(event, encoding.umask);
    } else if (encoding.port_mask == 0 && encoding.fc_mask == 0) { // else it only repeats them
        encoding.umask_ext = number(record, Field::umask_ext);
    }
    encoding.cmask = number(record, Field::counter_mask);
    encoding.edge = flag(record, Field::edge_detect);
    encoding.invert = flag(record, Field::invert);
    encoding.any_thread = flag(record, Field::any_thread);
    encoding.equal = flag(record, Field::equal);
    encoding.extra = number(record, Field::msr_value);
    if (const auto first = first_number(record, Field::msr_index, event.msr_indexes); first != 0) {
        event.msr_indexes.insert(event.msr_indexes.begin(), first);
    }
    // In the order that unpack() gives.
    for (const Field field : {Field::en_all_cores, Field::en_all_slices, Field::rdwr_mask,
                              Field::slice_id, Field::thread_mask}) {
        if (const std::uint64_t value = number(record, field); value != 0) {
            encoding.others.push_back({to_lower(to_string(field)), value});
        }
    }
    if (record.has(Field::config_code)) {
        encoding = unpack({number(record, Field::config_code)}, builder.layout(event.pmu));
    }
    read_filter(builder, record, event);
}

/// What perf's jevents.py does to the entry that was just added.
void apply_jevents(Table& table, const Record& record) {
    static const std::vector<DataRow> rows = hardware::all_facts("perf_replaced_events.txt");
    Event& event = table.events.back();
    for (const DataRow& row : rows) {
        if (equals_ignoring_case(row.text("name"), event.name)) {
            event.raw = {row.number("config")};
        }
    }
    if (!event.msr_indexes.empty() && !record.has(Field::msr_value)) {
        build_record(table).differences.push_back(
            {BuildEffect::unusable, event.name, event.line, event.line, "no MSRValue",
             "it has an MSRIndex and no MSRValue, so jevents.py gives it the value None, which "
             "perf refuses",
             "Add an MSRValue, even if it is 0."});
    }
}

void add_event(TableBuilder& builder, const Record& record) {
    if (const auto field = record.conflict()) {
        throw BadEntry(fmt::format("{} is given twice, with different values", to_string(*field)));
    }
    // Only perf leaves a zero code out.
    if (record.text(Field::event_code).empty() && builder.table().source != Source::perf) {
        throw BadEntry("the entry has no EventCode");
    }
    Event event{.line = record.line, .name = std::string(record.text(Field::event_name))};
    event.counters = counters_of(record);
    event.pmu = pmu_of(builder, record, event);
    read_encoding(builder, record, event);
    // Of an uncore PMU there, not even the usual fields are known.
    event.encodable = !hardware::has_numbered_events(builder.cpu()) || event.is_core();
    event.pebs = pebs_of(record);
    event.taken_alone = flag(record, Field::taken_alone);
    event.marked_offcore = flag(record, Field::offcore);
    event.deprecated = flag(record, Field::deprecated);
    event.experimental =
        flag(record, Field::experimental) || contains(builder.table().name, "experimental");
    event.errata = record.text(Field::errata) == "0" ? "" : record.text(Field::errata);
    const std::string_view brief = record.text(Field::brief_description);
    const std::string_view full = record.text(Field::public_description);
    event.description = brief.empty() ? full : brief;
    event.long_description = full == event.description ? "" : full;
    const std::size_t before = builder.table().events.size();
    builder.pack_and_add(std::move(event));
    if (builder.table().source == Source::perf && builder.table().events.size() > before) {
        apply_jevents(builder.table(), record);
    }
}

void add_offcore_term(TableBuilder& builder, const Record& record) {
    const std::string_view request = record.text(Field::matrix_request);
    const std::string_view response = record.text(Field::matrix_response);
    if (request.empty() == response.empty()) {
        throw BadEntry("a matrix row must name either a request or a response");
    }
    builder.table().offcore_terms.push_back(
        {std::string(request.empty() ? response : request),
         request.empty() ? OffcorePart::response : OffcorePart::request,
         number(record, Field::matrix_value), std::string(record.text(Field::public_description)),
         record.line});
}

void report_once(TableBuilder& builder, const Record& record, std::string cause) {
    constexpr std::size_t most = 100;
    const auto& problems = builder.table().problems;
    if (problems.size() < most &&
        std::ranges::find(problems, cause, &LoadProblem::cause) == problems.end()) {
        builder.report(ProblemKind::unsupported, record.line, record.text(Field::event_name),
                       std::move(cause));
    }
}

void add_by_kind(TableBuilder& builder, const Record& record) {
    if (!record.text(Field::event_name).empty()) {
        for (const std::string_view field : record.unknown) {
            report_once(builder, record,
                        fmt::format("the field {} is not known, and is ignored", field));
        }
        add_event(builder, record);
    } else if (record.has(Field::matrix_value)) {
        add_offcore_term(builder, record);
    } else if (record.has(Field::metric_name)) {
        for (const std::string_view event : record.metric_events) {
            builder.count_entry(record.line);
            builder.table().metric_references.push_back(
                {std::string(record.text(Field::metric_name).substr(0, 200)),
                 std::string(trim(event)), record.line});
        }
    } else if (record.has(Field::bit_name)) {
        report_once(builder, record, "its rows weigh umask bits in FLOPs, and are not events");
    } else if (!record.has(Field::counters_generic)) { // perf's count of each unit's counters
        throw BadEntry(record.fault.empty() ? "the entry has no EventName"
                                            : std::string(record.fault));
    }
}

} // namespace

void add_record(TableBuilder& builder, const Record& record) {
    builder.count_entry(record.line);
    const auto report = [&](const std::exception& error) {
        builder.report(ProblemKind::malformed, record.line, record.text(Field::event_name),
                       error.what());
    };
    try {
        add_by_kind(builder, record);
    } catch (const BadEntry& error) {
        report(error);
    } catch (const UsageError& error) {
        report(error);
    }
}

void finish_records(TableBuilder& builder) {
    // Some matrix files give a response in its place in the MSR, and others shifted down by 16.
    std::vector<OffcoreTerm>& terms = builder.table().offcore_terms;
    int shifted_down = 0;
    for (const OffcoreTerm& term : terms) {
        if (term.part == OffcorePart::response) {
            shifted_down += (term.value & 0xffff) != 0 || term.value >> 22 == 0 ? 1 : -1;
        }
    }
    for (OffcoreTerm& term : terms) {
        term.value <<= term.part == OffcorePart::response && shifted_down > 0 ? 16 : 0;
    }
}

} // namespace evcheck::loaders
