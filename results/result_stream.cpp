#include "results/result_stream.hpp"

#include "eventdb/support/text.hpp"
#include "results/result_json.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <utility>

namespace evcheck {
namespace {

/// A line break in dumped JSON is never part of a string.
std::string indented_json(const Json& value, std::string_view indent) {
    return replace_all(trim(dump_json(value)), "\n", fmt::format("\n{}", indent));
}

/// What one result adds to a list of the document.
Json items_of(const Result& result, const std::string& key, std::string_view command) {
    std::vector<Result> alone(1);
    if (key == "results") {
        alone.front() = result;
    } else if (key == "checks") {
        alone.front().checks = result.checks;
    } else if (key == "counts") {
        alone.front().counts = result.counts;
    } else {
        alone.front().runs = result.runs;
    }
    Json document = results_to_json(alone, command);
    if (key == "results") {
        Json list = Json::array();
        list.push_back(std::move(document));
        return list;
    }
    for (Json& item : document[key]) {
        item["file"] = result.file;
    }
    return std::move(document[key]);
}

} // namespace

void write_results_json(const std::vector<Result>& results, std::string_view command,
                        const Json& more, const std::function<void(std::string_view)>& write) {
    const bool is_one = results.size() == 1;
    // Without results it has the keys, and its lists are empty.
    Json frame = is_one ? results_to_json(results, command) : results_to_json({}, command);
    frame.update(more);
    std::string_view opening = "{";
    for (const auto& [key, value] : frame.items()) {
        write(fmt::format("{}\n  {}: ", std::exchange(opening, ","), Json(key).dump()));
        if (is_one || !value.is_array() || more.contains(key)) {
            write(indented_json(value, "  "));
            continue;
        }
        std::string_view separator = "[";
        for (const Result& result : results) {
            std::string text;
            for (const Json& item : items_of(result, key, command)) {
                text += fmt::format("{}\n    {}", std::exchange(separator, ","),
                                    indented_json(item, "    "));
            }
            write(text);
        }
        write(separator == "[" ? "[]" : "\n  ]");
    }
    write("\n}\n");
}

} // namespace evcheck
