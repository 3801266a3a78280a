// Branch stacks: Intel's and AMD's last branch records, and Zen 3's branch sampling.
#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/command_options.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

constexpr std::uint64_t sampled_branches = 16; // the depth of Zen 3's branch sampling

struct BranchRequest {
    std::string written;
    std::vector<std::string> kinds; // without the privilege levels
};

BranchRequest branch_request(std::string written, std::string_view filter) {
    BranchRequest request{std::move(written), {}};
    for (const std::string_view kind : words(filter, ",")) {
        if (kind != "u" && kind != "k" && kind != "hv") {
            request.kinds.push_back(to_lower(kind));
        }
    }
    return request;
}

std::optional<BranchRequest> request_for(const PerfCommand& command, const UsedEvent& event) {
    if (const Term* term = event.term("branch_type")) {
        const std::string filter = term->value.value_or("any");
        return filter == "no" ? std::nullopt
                              : std::optional(branch_request("branch_type=" + filter, filter));
    }
    const Term* graph = event.term("call-graph");
    if (graph != nullptr && graph->value == "lbr") {
        return branch_request("call-graph=lbr", "stack");
    }
    for (const PerfOption& option : command.options) {
        if (!option.name.starts_with("branch-") && option.name != "call-graph") {
            continue;
        }
        const std::string value = option.value ? option.value->value : "";
        const std::string written(trim(option_label(option) + " " + value));
        if (option.name == "branch-any" || option.name == "branch-history" ||
            (option.name == "branch-filter" && !is_unresolved(value))) {
            return branch_request(written, value);
        }
        if (option.name == "call-graph" && value == "lbr" && graph == nullptr) {
            return branch_request(written, "stack");
        }
    }
    return std::nullopt;
}

bool is_branch_sampling_event(const Review& review, const UsedEvent& event,
                              const Selection& selection, std::uint64_t code) {
    return selection.raw.config == code &&
           (review.period(event) > sampled_branches ||
            is_unresolved(review.command.value("count").value_or("")));
}

/// Why the kernel refuses; empty if it does not.
std::string branch_obstacle(const Review& review, const UsedEvent& event,
                            const Selection& selection, const BranchRequest& request) {
    const Unit unit = review.unit(selection);
    const std::string place = review.place_name(selection);
    if (trait(unit, Trait::no_branch_stack)) {
        return place + " keeps no branch records";
    }
    if (review.cpu.vendor == Vendor::amd && event.precise != 0) {
        return "a precise event goes to IBS, which keeps no branch records";
    }
    if (std::ranges::count(request.kinds, "stack") != 0 && !trait(unit, Trait::branch_call_stack)) {
        return fmt::format("the branch records (LBR) of {} have no call-stack mode", place);
    }
    if (const auto code = trait(unit, Trait::branch_sampling_event)) {
        if (!is_branch_sampling_event(review, event, selection, *code) ||
            std::ranges::any_of(request.kinds, [](const auto& kind) { return kind != "any"; })) {
            return fmt::format("{} samples branches only with cpu/branch-brs/, a fixed period (-c) "
                               "above {} and no filter",
                               place, sampled_branches);
        }
    }
    return "";
}

void note_branch_gaps(Review& review, const Selection& selection, const BranchRequest& request) {
    const auto everywhere = words("any any_call any_ret ind_call cond stack");
    for (const std::string& kind : request.kinds) {
        if (std::ranges::count(everywhere, kind) == 0) {
            review.unchecked.push_back(fmt::format("the branch filter {}", kind));
        }
    }
    const Pmu* pmu = review.machine_pmu(selection.pmu);
    if (pmu != nullptr ? !pmu->caps.contains("branches") || pmu->caps.at("branches") == "0"
                       : trait(review.unit(selection), Trait::branch_sampling_event).has_value()) {
        review.unchecked.push_back(
            fmt::format("whether the machine keeps branch records; it does if "
                        "/sys/bus/event_source/devices/{}/caps/branches is above 0",
                        selection.pmu));
    }
}

/// Call chains can come from the frame pointer instead.
Repair without_lbr(const PerfCommand& command) {
    if (command.value("call-graph") != "lbr") {
        return {};
    }
    return {[](PerfCommand& edited) { edited.set_value("call-graph", "fp"); }};
}

} // namespace

void check_branch_stacks(Review& review) {
    for (const UsedEvent& event : review.events) {
        const auto request = request_for(review.command, event);
        if (!request || !review.command.samples() || !review.samples(event)) {
            continue;
        }
        if (!event.is_core() || event.selections.empty()) {
            review.unchecked.push_back(
                fmt::format("whether {} can have {}", event.text, request->written));
            continue;
        }
        const Selection& selection = event.selections.front();
        const std::string obstacle = branch_obstacle(review, event, selection, *request);
        if (obstacle.empty()) {
            note_branch_gaps(review, selection, *request);
            continue;
        }
        review.report("branch-stack", Severity::error, std::vector{event.text},
                      fmt::format("The kernel refuses {} for {}: {}.", request->written, event.text,
                                  obstacle),
                      without_lbr(review.command));
    }
}

} // namespace evcheck::commands
