// A count of flops weighs an instruction with another number than it has elements.
#include "validator/derived/units.hpp"
#include "validator/names.hpp"

namespace evcheck::derived {
namespace {

/// The elements of one instruction, if the event's name settles them; else 0.
double elements_of(const Input& input) {
    const std::string name = words_of(input.event);
    const auto has = [&](std::string_view word) { return has_words(name, word); };
    // Another umask makes it another event.
    if ((!has("FP") && !has("SIMD")) || has("COMPLEX") || has("UMASK") || contains(name, "_U0X")) {
        return 0;
    }
    for (const unsigned flops : {4U, 8U, 16U}) {
        if (has(fmt::format("{}_FLOPS", flops))) {
            return flops;
        }
    }
    if (has("SCALAR") && !has("PACKED")) {
        return 1;
    }
    const double width = has("512B")                 ? 512
                         : has("256B") || has("256") ? 256
                         : has("128B") || has("SSE") ? 128
                                                     : 0;
    const double element = has("DOUBLE") ? 64 : has("SINGLE") ? 32 : has("HALF") ? 16 : 0;
    return has("PACKED") && !has("SCALAR") && element != 0 ? width / element : 0;
}

/// What the whole figure must be multiplied by to give flops; nothing if it is a ratio.
std::optional<double> to_flops(const Quantity& quantity, const Algebra& algebra, Kind kind) {
    const std::optional<Unit> unit = unit_of(quantity);
    const bool is_amount = algebra.whole && algebra.whole->above.size() == 1 &&
                           algebra.whole->below.empty() && !algebra.whole->has_constant;
    if (!is_amount || (unit ? unit->measure != Measure::flops : kind != Kind::preset)) {
        return std::nullopt;
    }
    return algebra.whole->factor * (unit ? unit->prefix : 1);
}

/// The factor that most of the known addends have beyond their elements.
double usual_factor(const Sum& sum) {
    std::vector<double> factors;
    for (const Addend& addend : sum) {
        if (const double elements = elements_of(*addend.input); elements != 0) {
            factors.push_back(addend.weight / elements);
        }
    }
    std::ranges::sort(factors);
    return factors.empty() || std::ranges::count(factors, 1.0) > 0 ? 1
                                                                   : factors[factors.size() / 2];
}

struct Misweighted {
    const Input* input = nullptr;
    double flops = 0;
};

std::optional<Misweighted> find_misweighted(const Quantity& quantity, const Algebra& algebra,
                                            Kind kind) {
    const std::optional<double> factor = to_flops(quantity, algebra, kind);
    for (const Sum& sum : algebra.sums) {
        const double scale = factor ? *factor : 1 / usual_factor(sum);
        for (const Addend& addend : sum) {
            const double elements = elements_of(*addend.input);
            if (elements != 0 && addend.weight > 0 && !is_close(addend.weight * scale, elements)) {
                return Misweighted{addend.input, addend.weight * scale};
            }
        }
    }
    return std::nullopt;
}

/// A group's total of flops must weigh each kind of instruction that the group programs. A name
/// with further words, such as "AVX DP", stands for a part.
void check_flop_total(const Inspection& inspection, const Analysed& figure) {
    const Quantity& quantity = *figure.quantity;
    const std::string name = words_of(quantity.name);
    const std::string_view precision = name == "DP" ? "DOUBLE" : name == "SP" ? "SINGLE" : "";
    if (precision.empty() || !to_flops(quantity, figure.algebra, Kind::group)) {
        return;
    }
    const Sum& sum = figure.algebra.whole->above[0];
    for (const Input& input : inspection.definition().inputs) {
        if (elements_of(input) != 0 && has_words(words_of(input.event), precision) &&
            std::ranges::all_of(sum, [&](const Addend& addend) {
                return addend.input->event != input.event && elements_of(*addend.input) != 0;
            })) {
            inspection
                .report(Severity::error, fmt::format("{} {}", quantity.name, input.event),
                        quantity.line,
                        fmt::format("{} leaves out the flops of {} ({}), which the group programs.",
                                    inspection.title(quantity), input.variable, input.event))
                .fix = fmt::format("Add {}*{:g} to the sum.", input.variable, elements_of(input));
            return;
        }
    }
}

} // namespace

void check_flop_weight(const Inspection& inspection) {
    const Kind kind = inspection.sheet().kind;
    for (const Analysed& figure : inspection.figures) {
        const Quantity& quantity = *figure.quantity;
        const bool is_flops = contains_ignoring_case(quantity.name, "FLOP") ||
                              contains_ignoring_case(quantity.unit, "FLOP") ||
                              (kind == Kind::preset && has_words(words_of(quantity.name), "OPS"));
        const auto wrong =
            is_flops ? find_misweighted(quantity, figure.algebra, kind) : std::nullopt;
        if (!wrong) {
            if (kind == Kind::group) {
                check_flop_total(inspection, figure);
            }
            continue;
        }
        const double elements = elements_of(*wrong->input);
        Fault& fault = inspection.report(
            Severity::error, fmt::format("{} {}", quantity.name, wrong->input->event),
            quantity.line,
            fmt::format("{} counts each {} as {:g} flops, but such an instruction works on {}.",
                        inspection.title(quantity), wrong->input->event, wrong->flops,
                        counted(static_cast<std::size_t>(elements), "element")));
        offer_factor(
            inspection, quantity, elements / wrong->flops,
            [&](const Algebra& algebra) { return !find_misweighted(quantity, algebra, kind); },
            fault);
    }
}

} // namespace evcheck::derived
