// [time] [scope [CPUs]] value unit event [cgroup] [variation] running-ns running-percent [metric]
#include "eventdb/support/csv.hpp"
#include "experiments/import/perf_number.hpp"
#include "experiments/import/perf_row.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

/// perf quotes nothing, but a spreadsheet that saves its output again does.
class Fields {
public:
    Fields(std::string_view line, char separator)
        : separator_(separator), fields_(csv_cells(line, separator)) {}

    char separator() const { return separator_; }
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
        if (separator_ != ',' || !is_integer(peek()) || !decimals.ends_with(suffix)) {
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
    char separator_;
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
            fields.take();
        }
    }
}

void take_event(Fields& fields, PerfRow& row) {
    row.event = fields.take();
    const auto continues = [&] {
        return has_open_terms(row.event) ||
               (fields.separator() == ':' && may_be_event(fields.peek()));
    };
    while (fields.left() > 0 && continues()) {
        row.event.append(1, fields.separator() == ':' ? ':' : ',').append(fields.take());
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
                                 : fields.separator() == '\t' && looks_like_event(field)) {
            return false;
        }
    }
    return fields.left() > empty_fields && fields.separator() != ' ';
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
    const bool common = contains(" :\t", std::string(1, fields.separator()));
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

} // namespace

std::optional<PerfRow> parse_csv_row(std::string_view line) {
    for (const char separator : std::string_view(";|\t,@!~^: ")) {
        if (auto row = parse_fields(Fields(trim(line), separator))) {
            return row;
        }
    }
    return std::nullopt;
}

} // namespace evcheck
