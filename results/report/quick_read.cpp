#include "results/report/quick_read.hpp"

#include "results/json_mapping.hpp"

#include <simdjson.h>

namespace evcheck {
namespace {

/// JsonNode's counterpart for simdjson, whose documents need no allocation for each value.
class DomNode {
public:
    explicit DomNode(simdjson::dom::element element) : element_(element) {
        if (element.is_object()) {
            const simdjson::dom::object object = element.get_object().value();
            members_.reserve(object.size());
            for (const auto [key, value] : object) {
                members_.emplace_back(key, value);
            }
        }
    }

    bool is_null() const { return element_.is_null(); }
    bool is_object() const { return element_.is_object(); }
    bool is_array() const { return element_.is_array(); }
    simdjson::dom::array items() const { return element_.get_array().value(); }

    std::optional<DomNode> member(std::string_view key) const {
        for (const auto& [name, value] : members_) {
            if (name.size() == key.size() && name.starts_with(key.front()) && name == key) {
                return DomNode(value);
            }
        }
        return std::nullopt;
    }
    std::optional<std::string_view> text() const { return as<std::string_view>(); }
    std::optional<bool> flag() const { return as<bool>(); }
    std::optional<double> number() const { return as<double>(); }
    std::optional<std::uint64_t> whole() const { return as<std::uint64_t>(); }

private:
    template <typename Value>
    std::optional<Value> as() const {
        Value value{};
        return element_.get(value) == simdjson::SUCCESS ? std::optional(value) : std::nullopt;
    }

    simdjson::dom::element element_;
    std::vector<std::pair<std::string_view, simdjson::dom::element>> members_;
};

/// Whether the text ends with the key of raw data and its colon. No JSON string can hold that.
bool ends_with_raw_key(std::string_view text) {
    text = text.substr(0, text.find_last_not_of(" \t\n") + 1);
    return text.ends_with(R"("counts":)") || text.ends_with(R"("runs":)") ||
           text.ends_with(R"("trials":)") || text.ends_with(R"("totals":)");
}

/// Where the list that opens at `open` closes, or npos. Looking at nothing but brackets is what
/// makes this quick. A lone bracket in a string misleads it, but then what is left is no JSON.
std::size_t end_of_list(std::string_view text, std::size_t open) {
    std::size_t close = text.find(']', open);
    while (close != std::string_view::npos) {
        open = text.substr(0, close).find('[', open + 1);
        if (open == std::string_view::npos) {
            break;
        }
        close = text.find(']', close + 1); // each inner list takes one more
    }
    return close;
}

/// The document's text, with empty lists for the raw data. Empty if it has none, or is cut short.
std::string without_raw_data(std::string_view text) {
    std::string kept;
    for (std::size_t at = text.find('['); at != std::string_view::npos;
         at = text.find('[', at + 1)) {
        if (ends_with_raw_key(text.substr(0, at))) {
            const std::size_t close = end_of_list(text, at);
            if (close == std::string_view::npos) {
                return "";
            }
            kept.reserve(kept.size() + at + 4 * simdjson::SIMDJSON_PADDING);
            kept += text.substr(0, at + 1);
            text.remove_prefix(close);
            at = 0;
        }
    }
    if (!kept.empty()) {
        kept += text;
    }
    return kept;
}

} // namespace

QuickRead read_quickly(const TextFile& file) {
    constexpr std::size_t most_bytes = std::size_t{4} << 20;
    // A parser's buffers are as large as its document, and are worth keeping.
    thread_local simdjson::dom::parser parser;
    std::string kept = without_raw_data(file.text);
    simdjson::dom::element document;
    if (kept.size() > most_bytes || parser.parse(kept).get(document) != simdjson::SUCCESS) {
        return {}; // parse_document() has the limits, and knows what to say
    }
    const DomNode top(document);
    const std::optional<DomNode> format = top.member("format");
    if (!format || format->whole() != std::uint64_t{json_format} || !top.member("checks") ||
        !top.member("counts") || top.member("findings") || top.member("results")) {
        return {.rest = TextFile{file.name, std::move(kept)}};
    }
    Result result;
    result_fields::BasicReader<DomNode>(document, file.name).read(result);
    return {.result = saved_result_of(std::move(result), file.name)};
}

} // namespace evcheck
