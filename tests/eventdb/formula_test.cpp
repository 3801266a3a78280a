// The grammars of formulas. The expected values are worked out by each tool's own rules.
#include "eventdb/derived/formula.hpp"
#include "support/catch.hpp"

#include <cmath>
#include <map>
#include <span>

namespace evcheck::test {
namespace {

using derived::Dialect;
using derived::Op;

double apply_sign(std::string_view sign, std::span<const double> v) {
    const std::map<std::string_view, double> results{
        {"+", v[0] + v.back()},
        {"-", v.size() == 1 ? -v[0] : v[0] - v[1]},
        {"*", v[0] * v.back()},
        {"/", v[0] / v.back()},
        {"^", std::pow(v[0], v.back())},
        {"<", v[0] < v.back()},
        {"> =", v[0] >= v.back()},
        {"|", v[0] != 0 || v.back() != 0},
        {"&", v[0] != 0 && v.back() != 0},
        {"max", std::max(v[0], v.back())},
        {"if", v.size() == 3 && v[1] != 0 ? v[0] : v.back()}};
    return results.at(sign);
}

/// Every name is worth 10.
double value_of(const derived::Formula& formula) {
    std::vector<double> stack;
    for (const derived::Node& node : formula.nodes) {
        const double value = node.operands > 0     ? apply_sign(formula.token(node),
                                                                std::span(stack).last(node.operands))
                             : node.op == Op::name ? 10
                                                   : node.value;
        stack.resize(stack.size() - node.operands);
        stack.push_back(value);
    }
    REQUIRE(stack.size() == 1);
    return stack[0];
}

double value_of(std::string_view text, Dialect dialect) {
    return value_of(derived::parse_formula(text, dialect));
}

std::string refusal_of(const std::string& text, Dialect dialect) {
    return error_of([&] { derived::parse_formula(text, dialect); });
}

TEST_CASE("formulas follow their tool's precedence") {
    CHECK(value_of("20-4-3*2/4", Dialect::likwid) == 14.5);
    CHECK(value_of("2^3^2", Dialect::likwid) == 512);
    CHECK(value_of("1.E+02*max(CBOX0C0:STATE=0x3F,-4)", Dialect::likwid) == 1000);
    CHECK(value_of("1 | 0 & 0", Dialect::perf) == 1);
    CHECK(value_of("1 + 1 if 3 < 1 + 1 else 5 if 0 else 7", Dialect::perf) == 7);
    CHECK(value_of(R"(cpu@A.B\,cmask\=1@ - topdown\-fe\-bound / 1e1)", Dialect::perf) == 9);
    CHECK(value_of("4k_pages * 2 ; ", Dialect::perf) == 20);
    CHECK(value_of("( a if a > = 10 else 0 ) * 2", Dialect::intel) == 20);
    CHECK(value_of("N0+N1*2", Dialect::papi) == 30);
}

TEST_CASE("a postfix formula keeps its order") {
    CHECK(value_of(derived::parse_postfix("N0|7|3|-|-|")) == 6);
    CHECK(value_of(derived::parse_postfix("N0|2|+|3|1|+|/|")) == 3);
    CHECK(derived::parse_postfix("N0|N1|2|*|+|").text == "N0 + N1*2");
    CHECK(mentions(error_of([] { derived::parse_postfix("N0|N1|"); }), "leaves 2 values"));
    CHECK(mentions(error_of([] { derived::parse_postfix("N0|+|"); }), "lacks an operand"));
    CHECK(mentions(error_of([] { derived::parse_postfix("1|1|1|1|1|1|1|1|1|1|1|1|1|"); }),
                   "only 12"));
}

TEST_CASE("what a tool would misread is refused") {
    CHECK(mentions(refusal_of("N0-N1-N2", Dialect::papi), "a-(b-c)"));
    CHECK(mentions(refusal_of("N0 + N1", Dialect::papi), "a space"));
    CHECK(mentions(refusal_of("1.0E-06+PMC0", Dialect::likwid), "part of that number"));
    CHECK(mentions(refusal_of("-(PMC0)", Dialect::likwid), "leading minus"));
    CHECK(mentions(refusal_of("PMC0(PMC1)", Dialect::likwid), "not a function"));
    CHECK(mentions(refusal_of("(a + b", Dialect::perf), "not closed"));
    CHECK(mentions(refusal_of("a + b)", Dialect::intel), "no opening"));
    CHECK(mentions(refusal_of("a if b", Dialect::intel), "'else'"));
    CHECK(mentions(refusal_of("max(a)", Dialect::perf), "2 arguments"));
    CHECK(mentions(refusal_of("", Dialect::perf), "operand"));
}

TEST_CASE("formulas have limits of length and nesting") {
    const auto nested = [](std::size_t depth) {
        return std::string(depth, '(') + "1" + std::string(depth, ')');
    };
    CHECK(value_of(nested(200), Dialect::perf) == 1);
    CHECK(mentions(refusal_of(nested(201), Dialect::perf), "200 levels"));
    CHECK(mentions(refusal_of(std::string(100'000, '-') + "1", Dialect::perf), "200 levels"));
    std::string sum = "1";
    while (sum.size() + 2 <= derived::max_formula_bytes) {
        sum += "+1";
    }
    CHECK(derived::parse_formula(sum, Dialect::intel).nodes.size() == sum.size());
    CHECK(mentions(refusal_of(sum + "+1", Dialect::intel), "262144 bytes"));
}

} // namespace
} // namespace evcheck::test
