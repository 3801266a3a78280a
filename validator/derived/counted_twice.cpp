// A sum adds an event to itself, or to an event that includes it.
#include "validator/derived/inspection.hpp"

namespace evcheck::derived {
namespace {

constexpr std::uint64_t umask_bits = 0xff00;

/// Whether both stand in one chain of additions as it is written. Intel writes out the metrics
/// that a formula refers to, each in brackets, and these may share events by design.
bool stand_together(const Formula& formula, const Node& first, const Node& second) {
    const auto [from, to] = std::minmax(first.begin, second.begin);
    const std::string_view between = std::string_view(formula.text).substr(from, to - from);
    return before_any_of(between, "()") == between;
}

/// Whether everything that `part` counts is among what `whole` counts.
bool is_part_of(const Bound& part, const Bound& whole, Vendor vendor) {
    if (!part.raw || !whole.raw || !is_core_pmu(part.pmu) || part.pmu != whole.pmu ||
        part.modifiers != whole.modifiers) {
        return false;
    }
    const RawConfig& a = *part.raw;
    const RawConfig& b = *whole.raw;
    // With event 0 the umask numbers a fixed counter; with a threshold cycles are counted.
    // AMD packs numbers into some umasks.
    const bool has_masks = vendor == Vendor::intel && (a.config & 0xff) != 0 &&
                           (a.config & umask_bits) != 0 && (a.config & 0xff000000) == 0;
    return a == b || (has_masks && a.config1 == b.config1 &&
                      ((a.config ^ b.config) & ~umask_bits) == 0 && (a.config & ~b.config) == 0);
}

void compare_addends(const Inspection& inspection, const Quantity& quantity, const Addend& first,
                     const Addend& second) {
    const Input& a = *first.input;
    const Input& b = *second.input;
    const bool is_group = inspection.sheet().kind == Kind::group;
    const auto title = [&] { return inspection.title(quantity); };
    const auto subject = [&] { return fmt::format("{} {} {}", quantity.name, a.event, b.event); };
    if (&a == &b || (!is_group && a.event == b.event)) {
        inspection
            .report(Severity::error, subject(), quantity.line,
                    fmt::format("{} adds {} twice.", title(),
                                is_group ? fmt::format("{} ({})", a.variable, a.event) : a.event))
            .fix = "Remove one of the two terms, or replace it by the one that was meant.";
        return;
    }
    const Vendor vendor = inspection.binder.cpu_of(inspection.sheet()).vendor;
    const bool is_first_part = is_part_of(inspection.bound(a), inspection.bound(b), vendor);
    if (first.weight != second.weight ||
        (!is_first_part && !is_part_of(inspection.bound(b), inspection.bound(a), vendor))) {
        return;
    }
    const Input& part = is_first_part ? a : b;
    const Input& whole = is_first_part ? b : a;
    const RawConfig& inner = *inspection.bound(part).raw;
    const RawConfig& outer = *inspection.bound(whole).raw;
    // Where the formula and the table have one keeper, the table may be the one at fault.
    const bool is_certain = inspection.sheet().kind == Kind::preset || a.event == b.event;
    inspection
        .report(
            is_certain ? Severity::error : Severity::warning, subject(), quantity.line,
            inner == outer
                ? fmt::format("{} adds {} and {}, which are the same event, {}.", title(), a.event,
                              b.event, hex(inner.config))
                : fmt::format("{} adds {} (umask {}) to {} (umask {}), which already includes it.",
                              title(), part.event, hex((inner.config & umask_bits) >> 8U),
                              whole.event, hex((outer.config & umask_bits) >> 8U)))
        .fix =
        fmt::format("Remove {} from the sum, or add events that do not overlap.", part.event);
}

} // namespace

void check_counted_twice(const Inspection& inspection) {
    constexpr std::size_t longest_sum = 256; // pairs are compared; the longest published has 96
    for (const auto& [quantity, algebra] : inspection.figures) {
        for (const Sum& sum : algebra.sums) {
            const std::size_t before = inspection.faults.size();
            for (std::size_t i = 1; i < std::min(sum.size(), longest_sum); ++i) {
                for (std::size_t j = 0; j < i && inspection.faults.size() == before; ++j) {
                    const bool may_overlap = sum[i].input == sum[j].input ||
                                             inspection.sheet().kind != Kind::group ||
                                             sum[i].input->variable.starts_with("PMC") ||
                                             sum[j].input->variable.starts_with("PMC");
                    if (may_overlap && sum[i].weight * sum[j].weight > 0 &&
                        (inspection.sheet().kind != Kind::metric ||
                         stand_together(quantity->formula, *sum[i].node, *sum[j].node))) {
                        compare_addends(inspection, *quantity, sum[j], sum[i]);
                    }
                }
            }
        }
    }
}

} // namespace evcheck::derived
