// The algebra of a formula: its weighted sums, and how they make up the whole.
#pragma once

#include "eventdb/derived/sheet.hpp"

namespace evcheck::derived {

struct Addend {
    const Input* input = nullptr;
    double weight = 1;
    const Node* node = nullptr;
};

using Sum = std::vector<Addend>;

/// factor * above[0] * above[1] ... / below[0] ... * seconds ^ time_power
struct Shape {
    double factor = 1;
    std::vector<Sum> above;
    std::vector<Sum> below;
    int time_power = 0;
    bool has_constant = false; // a constant of the machine is a further factor
};

struct Algebra {
    std::optional<Shape> whole; // nothing if the formula is no such product
    std::vector<Sum> sums;      // all that are no part of a larger one, even of one addend
};

Algebra algebra_of(const Definition& definition, const Quantity& quantity);

} // namespace evcheck::derived
