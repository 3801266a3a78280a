#include "eventdb/loaders/table_builder.hpp"

#include "eventdb/cpu_ranges.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::loaders {
namespace {

constexpr std::uint64_t uncore_fixed_config = 0xff;
constexpr std::size_t longest_text = 300;

std::optional<std::uint64_t> placeholder_config(std::string_view kind, std::string_view key) {
    static const auto rows = hardware::all_facts("fixed_events.txt");
    for (const DataRow& row : rows) {
        const auto matches = [&](std::string_view pattern) { return glob_matches(pattern, key); };
        if (row.text("kind") == kind && std::ranges::any_of(row.list("name keys"), matches)) {
            return row.number("config");
        }
    }
    return std::nullopt;
}

void replace_placeholder(Event& event) {
    const std::string key = name_key(event.name);
    if (event.is_core()) {
        // perf's older files name no counter, and leave the event code out.
        event.raw.config = placeholder_config("fixed", key).value_or(event.raw.config);
    } else if (event.counters.kind == CounterKind::fixed) {
        event.raw.config = uncore_fixed_config;
    } else if (event.counters.kind == CounterKind::free_running && event.encoding.event == 0) {
        const auto config = placeholder_config("free", key);
        const std::size_t part = key.find("PART");
        const auto index = part == std::string::npos ? 0 : parse_number(key.substr(part + 4, 1));
        event.encodable = config && index;
        event.raw.config = event.encodable ? *config + (*index << 8) : 0;
    }
}

} // namespace

TableBuilder::TableBuilder(const LoadContext& context, TableOrigin origin)
    : context_(context), table_(std::make_unique<Table>()) {
    sort_unique(origin.cpus);
    const auto asked = std::ranges::find_first_of(origin.cpus, context.request.cpus);
    if (asked != origin.cpus.end()) {
        cpu_ = *asked;
    } else if (!origin.cpus.empty()) {
        cpu_ = origin.cpus.front();
    } else {
        cpu_.vendor = hardware::vendor_in(origin.name);
    }
    table_->source = origin.source;
    table_->name = std::move(origin.name);
    table_->path = std::move(origin.path);
    table_->version = std::move(origin.version);
    table_->cpus = std::move(origin.cpus);
    table_->core_pmu = hardware::table_pmu(cpu_, origin.core_pmu);
}

const Pmu& TableBuilder::layout(std::string_view pmu) {
    if (last_layout_ == nullptr || last_layout_->name != pmu) {
        last_layout_ = &context_.database.pmu(cpu_, pmu);
    }
    return *last_layout_;
}

void TableBuilder::pack_and_add(Event event) {
    if (event.encodable) {
        event.raw = pack(event.encoding, layout(event.pmu));
        const CounterKind kind = event.counters.kind;
        const bool unstated = kind == CounterKind::unknown && event.encoding.event == 0;
        if ((kind == CounterKind::fixed || kind == CounterKind::free_running || unstated) &&
            !hardware::has_numbered_events(cpu_)) {
            replace_placeholder(event);
        }
    }
    complete_and_store(std::move(event));
}

void TableBuilder::add(Event event) {
    complete_and_store(std::move(event));
}

void TableBuilder::expect(std::size_t entries) {
    if (context_.filter.passes_all() && context_.filter.passes_all_codes()) {
        table_->events.reserve(std::min(entries, max_entries));
    }
}

void TableBuilder::complete_and_store(Event&& event) {
    if (event.name.size() > longest_text || event.family.size() > longest_text ||
        event.pmu.size() > longest_text) {
        report(ProblemKind::malformed, event.line, event.name,
               fmt::format("a name is longer than the limit of {} bytes", longest_text));
        return;
    }
    if (event.pmu == "cpu" && table_->core_pmu != "cpu") {
        event.pmu = hardware::table_pmu(cpu_, event.pmu);
    }
    // perf takes these names from Intel, where UNC_C_X and UNC_CHA_X can be different events.
    const bool is_intels_name = table_->source == Source::intel ||
                                (table_->source == Source::perf && event.name.starts_with("UNC_"));
    const bool has_box_prefix = event.pmu.starts_with("uncore") && !is_intels_name;
    event.key = has_box_prefix ? uncore_key(event.name, cpu_, event.pmu) : name_key(event.name);
    if (event.family.empty()) {
        event.family = before_any_of(event.name, ".:");
    }
    event.table = table_.get();
    table_->events.push_back(std::move(event));
}

void TableBuilder::report(ProblemKind kind, unsigned line, std::string_view entry,
                          std::string cause) {
    cause.resize(std::min(cause.size(), longest_text));
    table_->problems.push_back(
        {kind, line, std::string(entry.substr(0, longest_text)), std::move(cause)});
}

void TableBuilder::count_entry(unsigned line) {
    if (++entries_ > max_entries) {
        throw FileError({table_->path, line},
                        fmt::format("beyond the limit of {} entries in one file", max_entries));
    }
}

void TableBuilder::set_folded_umask(Event& event, std::uint64_t umask) {
    const FormatField* field = layout(event.pmu).field("umask");
    const bool is_wide = field != nullptr && field->max_value() > 0xff;
    event.encoding.umask = is_wide ? umask & 0xff : umask;
    event.encoding.umask_ext = is_wide ? umask >> 8 : 0;
}

} // namespace evcheck::loaders
