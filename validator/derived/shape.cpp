#include "validator/derived/shape.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace evcheck::derived {
namespace {

struct Operand {
    Shape shape;
    bool is_exact = true; // or else `shape` only holds what can still join a sum

    bool is_linear() const {
        return shape.above.size() == 1 && shape.below.empty() && !shape.has_constant;
    }
};

void append_sums(std::vector<Sum>& to, std::vector<Sum>& from) {
    std::ranges::move(from, std::back_inserter(to));
    from.clear();
}

void scale(Sum& sum, double factor) {
    if (factor != 1) {
        std::ranges::for_each(sum, [&](Addend& addend) { addend.weight *= factor; });
    }
}

class Reducer {
public:
    std::vector<Sum> finished;

    void finish(Operand& operand) {
        append_sums(finished, operand.shape.above);
        append_sums(finished, operand.shape.below);
        operand = {.is_exact = false};
    }

    void multiply(Operand& left, Operand& right, bool divides) {
        if (!left.is_exact || !right.is_exact || right.shape.factor == 0) {
            finish(left);
            finish(right);
            return;
        }
        Shape& shape = left.shape;
        shape.factor *= divides ? 1 / right.shape.factor : right.shape.factor;
        shape.time_power += divides ? -right.shape.time_power : right.shape.time_power;
        shape.has_constant = shape.has_constant || right.shape.has_constant;
        append_sums(divides ? shape.below : shape.above, right.shape.above);
        append_sums(divides ? shape.above : shape.below, right.shape.below);
    }

    void add(Operand& left, Operand& right, double sign) {
        right.shape.factor *= sign;
        if (!left.is_linear()) {
            finish(left);
            std::swap(left, right);
        }
        if (!left.is_linear() || !right.is_linear() ||
            left.shape.time_power != right.shape.time_power) {
            finish(right);
            left.is_exact = false;
            if (!left.is_linear()) {
                finish(left);
            }
            return;
        }
        Sum& sum = left.shape.above[0];
        scale(sum, std::exchange(left.shape.factor, 1));
        scale(right.shape.above[0], right.shape.factor);
        sum.insert(sum.end(), right.shape.above[0].begin(), right.shape.above[0].end());
        left.is_exact = left.is_exact && right.is_exact;
    }
};

Operand leaf(const Definition& definition, const Node& node) {
    if (node.op == Op::number || node.op == Op::seconds) {
        return {{.factor = node.value, .time_power = node.op == Op::seconds ? 1 : 0}};
    }
    if (!node.input || definition.inputs[*node.input].is_constant) {
        return {{.has_constant = true}};
    }
    return {{.above = {{{&definition.inputs[*node.input], 1, &node}}}}};
}

} // namespace

Algebra algebra_of(const Definition& definition, const Quantity& quantity) {
    Reducer reducer;
    std::vector<Operand> stack;
    for (const Node& node : quantity.formula.nodes) {
        if (node.operands == 0) {
            stack.push_back(leaf(definition, node));
            continue;
        }
        const std::span<Operand> operands = std::span(stack).last(node.operands);
        if (node.op == Op::negate) {
            operands[0].shape.factor *= -1;
        } else if (node.op == Op::add || node.op == Op::subtract) {
            reducer.add(operands[0], operands[1], node.op == Op::add ? 1 : -1);
        } else if (node.op == Op::multiply || node.op == Op::divide) {
            reducer.multiply(operands[0], operands[1], node.op == Op::divide);
        } else {
            std::ranges::for_each(operands, [&](Operand& operand) { reducer.finish(operand); });
        }
        stack.resize(stack.size() - node.operands + 1);
    }
    Algebra algebra;
    if (stack.back().is_exact) {
        algebra.whole = stack.back().shape;
        algebra.whole->factor *= quantity.scale;
    }
    reducer.finish(stack.back());
    algebra.sums = std::move(reducer.finished);
    return algebra;
}

} // namespace evcheck::derived
