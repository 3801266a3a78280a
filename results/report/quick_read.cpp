#include "results/report/quick_read.hpp"

#include "results/json_mapping.hpp"

#include <simdjson.h>

namespace evcheck {
namespace {

namespace dom = simdjson::dom;

bool is_raw_data(std::string_view key, dom::element value) {
    return value.is_array() &&
           (key == "counts" || key == "runs" || key == "trials" || key == "totals");
}

dom::element empty_list() {
    static dom::parser parser;
    static const dom::element list = parser.parse(std::string("[]")).value();
    return list;
}

/// JsonNode's counterpart for simdjson, whose documents need no allocation for each value.
class DomNode {
public:
    explicit DomNode(dom::element element) : element_(element) {
        if (element.get(object_) == simdjson::SUCCESS) {
            for (auto member = object_.begin(); member != object_.end(); ++member) {
                key_bits_ |= bit_of(member.key());
            }
            next_ = object_.begin();
        }
    }

    bool is_null() const { return element_.is_null(); }
    bool is_object() const { return element_.is_object(); }
    bool is_array() const { return element_.is_array(); }
    dom::array items() const { return element_.get_array().value(); }

    /// Keys are asked for in the order in which they were written, so the search goes on from the
    /// last one found.
    std::optional<DomNode> member(std::string_view key) const {
        if ((key_bits_ & bit_of(key)) == 0) {
            return std::nullopt;
        }
        const dom::object::iterator start = next_;
        do {
            const dom::object::iterator member = next_;
            if (++next_ == object_.end()) {
                next_ = object_.begin();
            }
            if (member.key() == key) {
                return DomNode(is_raw_data(key, member.value()) ? empty_list() : member.value());
            }
        } while (next_ != start);
        return std::nullopt;
    }
    std::optional<std::string_view> text() const { return as<std::string_view>(); }
    std::optional<bool> flag() const { return as<bool>(); }
    std::optional<double> number() const { return as<double>(); }
    std::optional<std::uint64_t> whole() const { return as<std::uint64_t>(); }

private:
    /// One of 64 bits, by which most absent keys are known without a search.
    static std::uint64_t bit_of(std::string_view key) {
        const std::size_t last = key.empty() ? 0 : static_cast<unsigned char>(key.back());
        return std::uint64_t{1} << (((key.size() * 7) + last) % 64);
    }

    template <typename Value>
    std::optional<Value> as() const {
        Value value{};
        return element_.get(value) == simdjson::SUCCESS ? std::optional(value) : std::nullopt;
    }

    dom::element element_;
    dom::object object_;
    std::uint64_t key_bits_ = 0;
    mutable dom::object::iterator next_;
};

Json without_raw_data(dom::element element) {
    if (dom::object members; element.get(members) == simdjson::SUCCESS) {
        Json::object_t object;
        object.reserve(members.size());
        for (const auto [key, value] : members) {
            object.emplace_back(key,
                                is_raw_data(key, value) ? Json::array() : without_raw_data(value));
        }
        return object;
    }
    if (dom::array items; element.get(items) == simdjson::SUCCESS) {
        Json::array_t array;
        array.reserve(items.size());
        for (const dom::element item : items) {
            array.push_back(without_raw_data(item));
        }
        return array;
    }
    return element.is_string()   ? Json(element.get_string().value())
           : element.is_uint64() ? Json(element.get_uint64().value())
           : element.is_int64()  ? Json(element.get_int64().value())
           : element.is_double() ? Json(element.get_double().value())
           : element.is_bool()   ? Json(element.get_bool().value())
                                 : Json();
}

} // namespace

std::variant<SavedResult, Json> read_for_report(const TextFile& file) {
    constexpr std::size_t most_bytes = std::size_t{4} << 20;
    // A parser's buffers are as large as its document, and are worth keeping.
    thread_local dom::parser parser(most_bytes);
    dom::element document;
    std::int64_t format = 0;
    if ((parser.capacity() == 0 && parser.allocate(most_bytes, max_nesting) != simdjson::SUCCESS) ||
        parser.parse(file.text).get(document) != simdjson::SUCCESS ||
        document["format"].get(format) != simdjson::SUCCESS || format != json_format) {
        return parse_document(file); // which has the limits, and knows what to say
    }
    const DomNode top(document);
    if (!top.member("checks") || !top.member("counts") || top.member("findings") ||
        top.member("results")) {
        return without_raw_data(document);
    }
    Result result;
    result_fields::BasicReader<DomNode>(document, file.name).read(result);
    return saved_result_of(std::move(result), file.name);
}

} // namespace evcheck
