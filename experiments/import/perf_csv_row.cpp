// [time] [scope [CPUs]] value unit event [cgroup] [variation] running-ns running-percent [metric]
#include "eventdb/support/csv.hpp"
#include "experiments/import/perf_number.hpp"
#include "experiments/import/perf_row.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

constexpr std::string_view usual_separators = ";|\t,@!~^: ";

/// perf quotes nothing, but a spreadsheet that saves its output again does.
class Fields {
public:
    Fields(std::string_view line, std::string_view separator) : separator_(separator), fields_(1) {
        bool quoted = false;
        for (std::size_t at = 0; at < line.size(); ++at) {
            if (line[at] == '"') {
                quoted = !quoted;
            } else if (!quoted && line[at] == separator[0] &&
                       line.substr(at).starts_with(separator)) {
                fields_.emplace_back();
                at += separator.size() - 1;
            } else {
                fields_.back() += line[at];
            }
        }
    }

    std::string_view separator() const { return separator_; }
    std::size_t left() const { return fields_.size() - std::min(next_, fields_.size()); }
    std::string_view peek(std::size_t ahead = 0) const {
        return ahead < left() ? fields_[next_ + ahead] : std::string_view{};
    }
    std::string take() {
        std::string field(peek());
        ++next_;
        return field;
    }

    /// Under -x, a decimal comma cuts a number in two. perf prints two or six decimals.
    bool at_cut_number(std::string_view suffix = "") const {
        std::string_view decimals = peek(1);
        if (separator_ != "," || !is_integer(peek()) || !decimals.ends_with(suffix)) {
            return false;
        }
        decimals.remove_suffix(suffix.size());
        return is_integer(decimals) && (decimals.size() == 2 || decimals.size() == 6);
    }
    std::string take_number(std::string_view suffix = "") {
        const bool cut = at_cut_number(suffix);
        std::string number = take();
        if (cut) {
            number.append(",").append(take());
        }
        number.resize(number.size() - suffix.size());
        return number;
    }

private:
    std::string_view separator_;
    std::vector<std::string> fields_;
    std::size_t next_ = 0;
};

bool is_scope(std::string_view field) {
    return is_cpu_scope(field) || is_group_scope(field) || is_thread_scope(field);
}

void take_prefix(Fields& fields, PerfRow& row) {
    const std::string_view first = fields.peek();
    const bool fractional = parse_ungrouped(first) && !is_integer(first);
    const bool nanoseconds = fractional && first.size() - first.find_first_of(".,") == 10;
    if (first == "summary" || nanoseconds ||
        (fractional && (is_value(fields.peek(1)) || is_scope(fields.peek(1))))) {
        row.time = fields.take();
    }
    if (is_scope(fields.peek())) {
        const bool has_cpu_count = is_group_scope(fields.peek());
        row.scope = is_thread_scope(fields.peek()) ? fields.take() : to_upper(fields.take());
        if (has_cpu_count && is_integer(fields.peek()) &&
            !(is_unit(fields.peek(1)) || looks_like_event(fields.peek(1)) ||
              (fields.peek(1).empty() && looks_like_event(fields.peek(2))))) {
            row.cpus = fields.take();
        }
    }
}

void take_event(Fields& fields, PerfRow& row) {
    row.event = fields.take();
    const std::string_view separator = fields.separator();
    const bool occurs_in_names =
        separator.size() == 1 && (is_alnum(separator[0]) || contains(":_.-/=", separator));
    const auto continues = [&] {
        return has_open_terms(row.event) || (occurs_in_names && may_be_event(fields.peek()));
    };
    // A spreadsheet that cut the terms at their commas saves them with its own separator.
    while (fields.left() > 0 && continues()) {
        row.event.append(occurs_in_names ? separator : ",").append(fields.take());
    }
    split_off_pmu(row);
}

void take_tail(Fields& fields, PerfRow& row) {
    const auto at_variation = [&] {
        return fields.peek().ends_with('%') || fields.at_cut_number("%");
    };
    const bool empty_cgroup = fields.peek().empty() && is_integer(fields.peek(1));
    if (empty_cgroup ||
        (!fields.peek().empty() && !looks_like_number(fields.peek()) && !at_variation())) {
        row.cgroup = fields.take();
    }
    if (at_variation()) {
        row.variation = fields.take_number("%");
    }
    row.running_ns = fields.take();
    row.running_percent = fields.take_number();
}

/// A second metric has a line of its own, with the count's fields empty. Runs of blanks in aligned
/// text look the same, but end in an event.
bool is_further_metric(const Fields& fields) {
    constexpr std::size_t empty_fields = 3;
    for (std::size_t ahead = 0; ahead < fields.left(); ++ahead) {
        const std::string_view field = fields.peek(ahead);
        if (ahead < empty_fields ? !field.empty()
                                 : fields.separator() == "\t" && looks_like_event(field)) {
            return false;
        }
    }
    return fields.left() > empty_fields && fields.separator() != " ";
}

std::optional<PerfRow> parse_fields(Fields fields) {
    PerfRow row;
    if (fields.left() < 2) {
        return std::nullopt;
    }
    take_prefix(fields, row);
    if (is_further_metric(fields)) {
        return row;
    }
    row.value = fields.take_number();
    // Old versions of perf have no column for the unit.
    if (!looks_like_event(fields.peek()) || is_unit(fields.peek())) {
        row.unit = fields.take();
    }
    take_event(fields, row);
    take_tail(fields, row);

    const bool has_prefix = !row.time.empty() || !row.scope.empty();
    const bool has_tail = is_integer(row.running_ns) && looks_like_number(row.running_percent);
    const bool fits =
        !contains(row.unit, " ") && !std::ranges::any_of(row.unit, is_digit) &&
        !contains(row.event, " ") &&
        (has_tail || (has_prefix && is_value(row.value) && row.event.empty()) ||
         looks_like_event(row.event.substr(0, row.event.find('/'))) || contains(row.event, "/"));
    // These separators are too common elsewhere to be believed without the full shape.
    const bool common = contains(" :\t", fields.separator());
    if (!fits || (common && !has_tail)) {
        return std::nullopt;
    }
    if (!is_value(row.value)) {
        row.fault = not_a_count(row.value);
        return has_tail && may_be_event(row.event) && !common ? std::optional(row) : std::nullopt;
    }
    if (!may_be_event(row.event) || has_open_terms(row.event)) {
        row.fault = fmt::format("'{}' is not a whole event name", row.event);
        return (has_prefix || has_open_terms(row.event)) && !common ? std::optional(row)
                                                                    : std::nullopt;
    }
    return row;
}

/// -x takes any string. It stands between the running time and the percentage, as in "1000#100.00".
std::vector<std::string_view> unusual_separators(std::string_view line) {
    constexpr std::size_t longest = 16;
    constexpr std::size_t most = 4;
    constexpr std::string_view digits = "0123456789";
    std::vector<std::string_view> found;
    for (std::size_t mark = line.find_first_of(".,", 1);
         mark != std::string_view::npos && found.size() < most;
         mark = line.find_first_of(".,", mark + 1)) {
        const std::size_t end = std::min(line.find_first_not_of(digits, mark + 1), line.size());
        const std::size_t last = line.find_last_not_of(digits, mark - 1);
        if (end != mark + 3 || last == std::string_view::npos || last + 1 == mark ||
            mark - last > 4) {
            continue;
        }
        const std::size_t first = line.find_last_of(digits, last) + 1;
        const std::string_view separator = line.substr(first, last + 1 - first);
        if (first > 0 && separator.size() <= longest && !trim(separator).empty() &&
            (separator.size() > 1 || !contains(usual_separators, separator))) {
            found.push_back(separator);
        }
    }
    return found;
}

} // namespace

std::optional<PerfRow> parse_csv_row(std::string_view line) {
    line = trim(line);
    for (const std::string_view separator : unusual_separators(line)) {
        auto row = parse_fields(Fields(line, separator));
        if (row && row->fault.empty() && is_integer(row->running_ns) &&
            looks_like_number(row->running_percent)) {
            return row;
        }
    }
    for (std::size_t at = 0; at < usual_separators.size(); ++at) {
        const std::string_view separator = usual_separators.substr(at, 1);
        if (auto row =
                contains(line, separator) ? parse_fields(Fields(line, separator)) : std::nullopt) {
            return row;
        }
    }
    return std::nullopt;
}

} // namespace evcheck
