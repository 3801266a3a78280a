#include "results/fix_output.hpp"

#include "eventdb/support/text.hpp"
#include "results/finding_json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace evcheck {
namespace {

std::string counted_entries(std::size_t count) {
    return fmt::format("{} {}", count, count == 1 ? "entry" : "entries");
}

} // namespace

std::string render_fix_summary(const fix::Plan& plan, std::size_t elsewhere, bool is_written) {
    std::string text;
    const auto key = [](const fix::LeftOut& item) {
        return std::tie(item.location.file, item.finding, item.reason);
    };
    std::vector<fix::LeftOut> left_out = plan.left_out;
    std::ranges::stable_sort(left_out, {}, key);
    for (auto first = left_out.begin(); first != left_out.end();) {
        const auto end = std::find_if(first, left_out.end(), [&](const fix::LeftOut& other) {
            return key(other) != key(*first);
        });
        const std::string more =
            end - first > 1 ? fmt::format(" and {} more", end - first - 1) : "";
        text += printable(
            fmt::format("{}: left out {}{}", to_string(first->location), first->name, more));
        text += '\n' + wrap(printable(first->reason), "  ");
        first = end;
    }
    if (elsewhere != 0) {
        text +=
            wrap(fmt::format("{} left alone, as no file below this folder has {}. The installed "
                             "libpfm4 cannot be patched; give its source tree with --tables.",
                             counted(elsewhere, "error") + (elsewhere == 1 ? " is" : " are"),
                             elsewhere == 1 ? "it" : "them"));
    }
    if (plan.corrected + plan.left_out.size() == 0) {
        return text + "There is nothing to correct here.\n";
    }
    return text + fmt::format("{} {} in {}; {} left out.\n",
                              is_written ? "Corrected" : "The patch corrects",
                              counted_entries(plan.corrected), counted(plan.files.size(), "file"),
                              plan.left_out.size());
}

std::string fix_json(const fix::Plan& plan, const std::string& patch,
                     const std::vector<Finding>& errors, bool is_written) {
    Json document = new_document("fix");
    document["patch"] = patch;
    document["written"] = is_written;
    document["corrected"] = plan.corrected;
    document["files"] = Json::array();
    for (const auto& [path, content] : plan.files) {
        document["files"].push_back(path);
    }
    document["left_out"] = Json::array();
    for (const fix::LeftOut& item : plan.left_out) {
        document["left_out"].push_back({{"id", item.finding},
                                        {"event", item.name},
                                        {"file", item.location.file},
                                        {"line", item.location.line},
                                        {"reason", item.reason}});
    }
    document["findings"] = findings_to_json(errors);
    return dump_json(document);
}

} // namespace evcheck
