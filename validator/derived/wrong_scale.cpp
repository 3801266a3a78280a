// A formula's factors do not give the unit that the figure is printed in.
#include "eventdb/support/data_rows.hpp"
#include "validator/derived/units.hpp"
#include "validator/embedded.hpp"
#include "validator/names.hpp"

#include <cmath>

namespace evcheck::derived {
namespace {

constexpr double line_bytes = 64;

bool counts_lines(const Input& input) {
    static const std::vector<DataRow> rows =
        parse_data_rows(validator_data::text("line_events.txt"));
    const std::string name = words_of(input.event);
    return std::ranges::any_of(rows, [&](const DataRow& row) {
        return std::ranges::any_of(
            row.list("words"), [&](std::string_view phrase) { return has_words(name, phrase); });
    });
}

/// What the figure makes of one count, in bytes, events or percent.
double worth(const Shape& shape, const Addend& addend, const Unit& unit) {
    return std::abs(shape.factor * addend.weight) * unit.prefix;
}

class ScaleChecker {
public:
    ScaleChecker(const Inspection& inspection, const Quantity& quantity, const Shape& shape,
                 Unit unit)
        : inspection_(inspection), quantity_(quantity), shape_(shape), unit_(std::move(unit)) {}

    void check() const {
        const bool is_amount = shape_.below.empty() && !shape_.has_constant;
        if (unit_.measure == Measure::percent) {
            check_percent();
        } else if (unit_.measure == Measure::hertz) {
            check_hertz();
        } else if (is_amount && !check_time() && unit_.measure != Measure::flops) {
            unit_.measure == Measure::bytes ? check_bytes() : check_prefix(1);
        }
    }

private:
    Fault& report(Severity severity, std::string_view what, std::string_view text) const {
        return inspection_.report(
            severity, fmt::format("{} {}", quantity_.name, what), quantity_.line,
            fmt::format("{} is in {}, but {}.", inspection_.title(quantity_), unit_.text, text));
    }

    void offer(Fault& fault, double found, double right) const {
        offer_factor(
            inspection_, quantity_, right / found,
            [&](const Algebra& algebra) {
                return algebra.whole &&
                       std::ranges::all_of(algebra.whole->above.at(0), [&](const Addend& addend) {
                           return is_close(worth(*algebra.whole, addend, unit_), right);
                       });
            },
            fault);
    }

    bool check_time() const {
        const bool is_wrong = shape_.time_power != (unit_.is_per_second ? -1 : 0);
        if (is_wrong) {
            Fault& fault = report(Severity::error, "time",
                                  shape_.time_power > 0    ? "multiplies by the time"
                                  : shape_.time_power == 0 ? "does not divide by the time"
                                  : unit_.is_per_second    ? "divides by the time twice"
                                                           : "divides by the time");
            if (shape_.time_power == 0) {
                offer_division_by_time(fault);
            }
            if (fault.new_text.empty()) {
                fault.fix = unit_.is_per_second
                                ? "Divide by the time in seconds once, or change the unit."
                                : "Remove the time from the formula, or change the unit.";
            }
        }
        return is_wrong;
    }

    /// Unless the name says bandwidth too, the unit may be what is wrong. Intel's files state each
    /// formula twice, which one edit cannot follow.
    void offer_division_by_time(Fault& fault) const {
        const Dialect dialect = inspection_.sheet().dialect;
        const std::string name = words_of(quantity_.name);
        if (quantity_.written.empty() || (dialect != Dialect::perf && dialect != Dialect::likwid) ||
            (!has_words(name, "BW") && !has_words(name, "BANDWIDTH"))) {
            return;
        }
        const Op last = quantity_.formula.nodes.back().op;
        const std::string_view written = trim(quantity_.written);
        fault.old_text = quantity_.written;
        fault.new_text = last == Op::add || last == Op::subtract ? fmt::format("({})", written)
                                                                 : std::string(written);
        fault.new_text += dialect == Dialect::perf ? " / duration_time" : "/time";
    }

    /// For a factor that is off by a power of ten, which no weighting explains.
    void check_prefix(double right) const {
        const double found = worth(shape_, shape_.above[0][0], unit_);
        const double decades = std::log10(found / right);
        if (std::abs(decades) > 0.5 && std::abs(decades - std::round(decades)) < 1e-6) {
            offer(report(Severity::error, "prefix",
                         fmt::format("its factor makes the result {:.0f} times too {}",
                                     std::pow(10, std::abs(std::round(decades))),
                                     decades > 0 ? "large" : "small")),
                  found, right);
        }
    }

    void check_percent() const {
        const auto is_unweighted = [](const Sum& sum) {
            return std::ranges::all_of(
                sum, [](const Addend& addend) { return std::abs(addend.weight) == 1; });
        };
        const auto is_event = [&](const Addend& addend) {
            return inspection_.bound(*addend.input).outcome != Outcome::reference;
        };
        if (shape_.below.size() == 1 && !shape_.has_constant && shape_.time_power == 0 &&
            is_unweighted(shape_.above[0]) && is_unweighted(shape_.below[0]) &&
            is_event(shape_.above[0][0]) && is_event(shape_.below[0][0])) {
            // A latency of ten cycles may weigh the events, so only a plain ratio or more than that
            // tells.
            const double found = worth(shape_, shape_.above[0][0], unit_);
            if (found <= 1 || inspection_.sheet().kind == Kind::group) {
                check_prefix(100);
            }
        }
    }

    void check_hertz() const {
        const bool is_rate =
            shape_.below.empty() && !shape_.has_constant && shape_.time_power == -1;
        // The ratio of two clocks, times the nominal frequency.
        const bool is_ratio = inspection_.sheet().kind == Kind::group && shape_.below.size() == 1 &&
                              shape_.has_constant;
        if (is_rate || is_ratio) {
            check_prefix(1);
        }
    }

    void check_bytes() const {
        constexpr double rounding = 0.025; // perf's files have 3e-5 MiB for 32 bytes
        constexpr double most_bytes = 512;
        for (const Addend& addend : shape_.above[0]) {
            const double bytes = worth(shape_, addend, unit_);
            const std::string& event = addend.input->event;
            if (counts_lines(*addend.input) && !is_close(bytes, line_bytes, rounding)) {
                // A larger factor may stand in for boxes that are not counted.
                const bool may_be_meant =
                    is_close(bytes, line_bytes, 0.1) ||
                    (bytes > line_bytes && bytes <= most_bytes && has_sampled_boxes());
                offer(report(may_be_meant ? Severity::warning : Severity::error, event,
                             fmt::format("counts each {} as {:.6g} bytes. That event counts "
                                         "cache lines of 64 bytes",
                                         event, bytes)),
                      bytes, line_bytes);
                return;
            }
            if (bytes < 0.5 || bytes > most_bytes * 8) {
                report(Severity::error, event,
                       fmt::format("counts each {} as {:.6g} bytes", event, bytes));
                return;
            }
        }
    }

    bool has_sampled_boxes() const {
        const Bound& bound = inspection_.bound(*shape_.above[0][0].input);
        return !is_core_pmu(bound.pmu) && shape_.above[0].size() <= 2;
    }

    const Inspection& inspection_;
    const Quantity& quantity_;
    const Shape& shape_;
    Unit unit_;
};

/// A group's bandwidth and its volume must agree on what an event is worth.
void compare_byte_figures(const Inspection& inspection) {
    std::map<std::pair<std::string, std::size_t>, std::pair<const Quantity*, double>> known;
    for (const auto& [quantity, algebra] : inspection.figures) {
        const std::optional<Unit> unit = unit_of(*quantity);
        if (!unit || unit->measure != Measure::bytes || !algebra.whole ||
            algebra.whole->above.size() != 1 || !algebra.whole->below.empty() ||
            algebra.whole->has_constant) {
            continue;
        }
        const Sum& sum = algebra.whole->above[0];
        const double bytes = worth(*algebra.whole, sum[0], *unit);
        const auto& [other, other_bytes] =
            known.try_emplace({sum[0].input->variable, sum.size()}, quantity, bytes).first->second;
        if (!is_close(bytes, other_bytes) && !counts_lines(*sum[0].input)) {
            inspection.report(
                Severity::warning, quantity->name, quantity->line,
                fmt::format("'{}' counts each {} as {:.6g} bytes, but '{}' counts it as {:.6g}.",
                            quantity->name, sum[0].input->event, bytes, other->name, other_bytes));
        }
    }
}

} // namespace

void check_wrong_scale(const Inspection& inspection) {
    const std::size_t before = inspection.faults.size();
    for (const auto& [quantity, algebra] : inspection.figures) {
        if (!algebra.whole || algebra.whole->above.size() != 1 || algebra.whole->factor == 0) {
            continue;
        }
        const bool has_reference =
            std::ranges::any_of(algebra.whole->above[0], [&](const Addend& addend) {
                return inspection.bound(*addend.input).outcome == Outcome::reference;
            });
        if (std::optional<Unit> unit = unit_of(*quantity); unit && !has_reference) {
            ScaleChecker(inspection, *quantity, *algebra.whole, std::move(*unit)).check();
        }
    }
    if (inspection.faults.size() == before && inspection.figures.size() > 1) {
        compare_byte_figures(inspection);
    }
}

} // namespace evcheck::derived
