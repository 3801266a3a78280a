// The parts of check_names, and what the rules about codes share with them.
#pragma once

#include "validator/commands/review.hpp"

namespace evcheck::commands {

bool has_vendor_table(const Review& review);

/// Generic events and aliases that the kernel lacks on this CPU, or that are not what they seem.
/// Returns whether the name is the kernel's, so that no other rule about names applies.
bool check_kernel_name(Review& review, const UsedEvent& event);

/// An event without the threshold, register value or filter that all its entries have.
void check_missing_field(Review& review, const UsedEvent& event, const Selection& selection);

/// A raw code reaches every core type of a hybrid, and may be another event on each.
void check_two_meanings(Review& review, const UsedEvent& event);

/// The selection's kind of PMU on other CPUs, with the entries that could have its code.
std::vector<const Listing*> other_listings(Review& review, const Selection& selection);

/// "a, b and 9 more", after "Intel's" or "AMD's" if that is not this CPU's maker.
std::string name_models(const Review& review, const std::vector<CpuId>& cpus, std::size_t most);

/// " The closest events on this CPU: a, b, c." for another CPU's entry; empty if nothing is close.
std::string name_successors(const Review& review, const Event& foreign);

// For a core code that no table lists, a sentence each, or nothing.
/// What it is to another PMU of this CPU.
std::string name_uncore_code(Review& review, const UsedEvent& event, const Selection& selection);
/// What it is to another maker's cores.
std::string name_other_makers_code(Review& review, const UsedEvent& event,
                                   const Selection& selection);

} // namespace evcheck::commands
