// What the unit of a figure says, and the repair of a wrong factor.
#pragma once

#include "validator/derived/inspection.hpp"

#include <functional>

namespace evcheck::derived {

enum class Measure { bytes, flops, events, hertz, percent, watts };

struct Unit {
    std::string text; // "MBytes/s"
    Measure measure = Measure::events;
    double prefix = 1;
    bool is_per_second = false;
};

/// Nothing for a unit that says nothing about a formula's factors.
std::optional<Unit> unit_of(const Quantity& quantity);

bool is_close(double a, double b, double tolerance = 1e-6);

/// Gives the fault an edit if multiplying just one number of the formula by `ratio` leaves a shape
/// that `is_right` accepts.
void offer_factor(const Inspection& inspection, const Quantity& quantity, double ratio,
                  const std::function<bool(const Algebra&)>& is_right, Fault& fault);

} // namespace evcheck::derived
