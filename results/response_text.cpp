#include "results/response_text.hpp"

#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/judge/comparison.hpp"
#include "experiments/judge/judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace evcheck {
namespace {

constexpr std::string_view under_a_row = "      ";

std::string side_by_side(std::span<const Check* const> encodings) {
    std::string text = fmt::format("  {}\n", printable(encodings.front()->quantity));
    std::string heading = fmt::format("    {:<34} {:>11}", "Workload", "Operations");
    std::vector<Response> workloads;
    for (std::size_t index = 0; index < encodings.size(); ++index) {
        const Check& check = *encodings[index];
        const std::string column = fmt::format("({})", index + 1);
        text +=
            wrap(printable(fmt::format("{} {}, {}{}", column, check.event, whose_encoding(check),
                                       check.verdict == Verdict::inconclusive
                                           ? ""
                                           : fmt::format(": {}", to_string(check.verdict)))),
                 "    ");
        heading += fmt::format(" {:>13}", column);
        workloads = check.responses.size() > workloads.size() ? check.responses : workloads;
    }
    std::string rows;
    std::size_t silent = 0;
    for (const Response& workload : workloads) {
        std::string row = fmt::format("    {:<34} {:>11}", printable(workload.workload),
                                      grouped(workload.caused));
        bool all_zero = true;
        for (const Check* check : encodings) {
            const auto own =
                std::ranges::find(check->responses, workload.workload, &Response::workload);
            const bool is_missing = own == check->responses.end();
            row += fmt::format(" {:>13}", is_missing ? "not counted" : grouped(own->counted));
            all_zero = all_zero && !is_missing && own->counted == 0;
        }
        rows += all_zero ? "" : row + "\n";
        silent += all_zero ? 1 : 0;
    }
    text += rows.empty() ? "" : heading + "\n" + rows;
    return silent == 0
               ? text
               : text + fmt::format("    All count 0 under {}.\n",
                                    counted(silent, rows.empty() ? "workload" : "other workload"));
}

} // namespace

std::string whose_encoding(const Check& check) {
    std::string owners;
    const std::vector<std::string> sources = check.sources();
    for (const std::string& name : sources) {
        const std::optional<Source> source = parse_source(name);
        owners += fmt::format("{}{}'s",
                              owners.empty()             ? ""
                              : &name == &sources.back() ? " and "
                                                         : ", ",
                              source ? source_info(*source).title : name);
    }
    return owners + " encoding";
}

std::string_view reference_name(const Check& check) {
    switch (check.against.value_or(Party::workload)) {
    case Party::core:
        return "the count of all bits that responded";
    case Party::controllers:
        return "the memory controllers' count";
    case Party::home_agents:
        return "the home agents' count";
    case Party::workload:
        break;
    }
    return "the expected count";
}

std::string response_text(const std::vector<const Check*>& checks) {
    std::string text;
    std::string_view event;
    for (const Check* check : checks) {
        if (!check->measured) {
            continue;
        }
        if (check->event != event) {
            event = check->event;
            const std::string origin = check->claims.empty() ? "" : ", " + whose_encoding(*check);
            text += wrap(printable(check->event + origin), "  ");
            text += fmt::format("    {:<34} {:>13} {:>15} {:>8}\n", "Workload", "Operations",
                                "Counted", "Ratio");
        }
        const bool doubtful = !check->reason.ends_with(no_known_count);
        text += fmt::format("    {:<34} {:>13} {:>15} {:>8.3f}\n", printable(check->quantity),
                            grouped(check->reference.value_or(0)), grouped(*check->measured),
                            check->ratio.value_or(0));
        text += doubtful ? wrap(printable(check->reason), under_a_row) : "";
    }
    return text;
}

std::string disputes_text(const std::vector<const Check*>& checks) {
    std::string text;
    for (auto first = checks.begin(); first != checks.end();) {
        const auto end = std::find_if(first, checks.end(), [&](const Check* check) {
            return check->quantity != (*first)->quantity || check->pmu != (*first)->pmu;
        });
        if (std::any_of(first, end, [](const Check* check) { return !check->responses.empty(); })) {
            text += side_by_side({first, end});
        }
        first = end;
    }
    return text;
}

} // namespace evcheck
