#include "results/report/quick_read.hpp"

#include "results/json_mapping.hpp"

#include <simdjson.h>

namespace evcheck {
namespace {

/// JsonNode's counterpart for simdjson, whose documents need no allocation for each value.
class DomNode {
public:
    explicit DomNode(simdjson::dom::element element) : element_(element) {
        if (simdjson::dom::object object; element.get(object) == simdjson::SUCCESS) {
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

bool is_raw_data(std::string_view key) {
    return key == "counts" || key == "runs" || key == "trials" || key == "totals";
}

/// The document's text, with empty lists for the raw data; empty if it has none. Throws
/// simdjson_error.
std::string without_raw_data(const std::string& text) {
    // A parser's buffers are as large as its document, and are worth keeping.
    thread_local simdjson::ondemand::parser parser;
    simdjson::ondemand::document document =
        parser.iterate(text.data(), text.size(), text.capacity());
    std::string kept;
    const char* copied = text.data();
    for (simdjson::ondemand::field field : document.get_object()) {
        if (is_raw_data(field.unescaped_key())) {
            simdjson::ondemand::array list = field.value().get_array();
            const std::string_view raw = list.raw_json();
            kept.reserve(kept.size() + static_cast<std::size_t>(raw.data() - copied) +
                         4 * simdjson::SIMDJSON_PADDING);
            kept.append(copied, raw.data()).append("[]");
            copied = raw.data() + raw.size();
        }
    }
    // What follows the object stays, so that the next parser objects to it.
    if (!kept.empty()) {
        kept.append(copied, text.data() + text.size());
    }
    return kept;
}

} // namespace

QuickRead read_quickly(const TextFile& file) {
    constexpr std::size_t most_bytes = std::size_t{16} << 20;
    constexpr std::size_t most_kept_bytes = std::size_t{4} << 20;
    thread_local simdjson::dom::parser parser;
    std::string kept;
    simdjson::dom::element document;
    try {
        kept = file.text.size() <= most_bytes ? without_raw_data(file.text) : "";
        if (kept.empty() || kept.size() > most_kept_bytes) {
            return {};
        }
        document = parser.parse(kept);
    } catch (const simdjson::simdjson_error&) {
        return {}; // parse_document() knows what to say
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
