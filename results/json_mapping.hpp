// Reads and writes any type for which this namespace has a `fields(io, value)`, as described in
// result_fields.hpp. An enum needs a to_string() and a `read_enum(reader, value)`.
#pragma once

#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "results/result_fields.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <limits>

namespace evcheck::result_fields {

/// A value of a parsed document, as a reader asks for it. A getter gives nothing for another type.
class JsonNode {
public:
    explicit JsonNode(const Json& json) : json_(&json) {}

    bool is_null() const { return json_->is_null(); }
    bool is_object() const { return json_->is_object(); }
    bool is_array() const { return json_->is_array(); }
    const Json& items() const { return *json_; }

    std::optional<JsonNode> member(std::string_view key) const {
        const auto found = json_->find(key);
        return found == json_->end() ? std::nullopt : std::optional(JsonNode(*found));
    }
    std::optional<std::string_view> text() const {
        return json_->is_string()
                   ? std::optional<std::string_view>(json_->get_ref<const std::string&>())
                   : std::nullopt;
    }
    std::optional<bool> flag() const {
        return json_->is_boolean() ? std::optional(json_->get<bool>()) : std::nullopt;
    }
    std::optional<double> number() const {
        return json_->is_number() ? std::optional(json_->get<double>()) : std::nullopt;
    }
    std::optional<std::uint64_t> whole() const {
        return json_->is_number_integer() && *json_ >= 0
                   ? std::optional(json_->get<std::uint64_t>())
                   : std::nullopt;
    }

private:
    const Json* json_;
};

/// Reads one JSON value, and knows the way to it for a message. `Node` is like JsonNode.
template <typename Node>
class BasicReader {
public:
    BasicReader(const auto& document, const std::string& file) : node_(document), file_(file) {}

    void required(const char* key, auto&& member) {
        std::optional<Node> found = node_.member(key);
        if (!found) {
            fail(fmt::format("an object with \"{}\"", key));
        }
        BasicReader(std::move(*found), this, key).read(member);
    }
    void optional(const char* key, auto&& member) {
        if (std::optional<Node> found = node_.member(key); found && !found->is_null()) {
            BasicReader(std::move(*found), this, key).read(member);
        }
    }
    void nullable(const char* key, auto&& member) { optional(key, member); }
    void flattened(const char* key, auto& member) {
        if (has(key)) {
            fields(*this, member.emplace());
        }
    }
    bool has(const char* key) const {
        const std::optional<Node> found = node_.member(key);
        return found && !found->is_null();
    }
    /// A check that another program wrote may name its sources and no entries.
    void sources(Check& check) {
        std::vector<std::string> names;
        if (!node_.member("claims")) {
            optional("sources", names);
        }
        for (std::string& name : names) {
            check.claims.push_back({std::move(name)});
        }
    }

    template <typename Value>
    void read(Value& value) {
        if constexpr (std::is_enum_v<Value>) {
            read_enum(*this, value);
        } else if (node_.is_object()) {
            fields(*this, value);
        } else {
            fail("an object");
        }
    }

    [[noreturn]] void fail(std::string_view wanted) const {
        throw FileError({file_}, fmt::format("{} should be {}",
                                             parent_ == nullptr ? "the document" : path(), wanted));
    }

    template <typename Value, typename Parse>
    void read_word(Value& value, Parse parse, std::string_view wanted) {
        const std::optional<std::string_view> word = node_.text();
        const auto parsed = word ? parse(*word) : std::nullopt;
        if (!parsed) {
            fail(wanted);
        }
        value = *parsed;
    }

private:
    BasicReader(Node node, const BasicReader* parent, const char* key, std::size_t index = 0)
        : node_(std::move(node)), file_(parent->file_), parent_(parent), key_(key), index_(index) {}

    std::string path() const {
        if (parent_ == nullptr) {
            return "";
        }
        const std::string above = parent_->path();
        return key_ == nullptr ? fmt::format("{}[{}]", above, index_)
                               : fmt::format("{}{}{}", above, above.empty() ? "" : ".", key_);
    }

    void read(std::string& text) {
        const std::optional<std::string_view> value = node_.text();
        if (!value) {
            fail("a string");
        }
        text = *value;
    }
    void read(bool& flag) {
        const std::optional<bool> value = node_.flag();
        if (!value) {
            fail("true or false");
        }
        flag = *value;
    }
    void read(double& number) {
        constexpr double largest = 1e100; // so that sums of squares stay finite
        const std::optional<double> value = node_.number();
        if (!value || *value < 0 || *value > largest) {
            fail("a number that is not negative");
        }
        number = *value;
    }
    template <typename Whole>
    void read_whole(Whole& number,
                    std::string_view wanted = "a whole number that is not negative") {
        // Tools that rewrite JSON may put a number in quotes.
        const std::optional<std::string_view> text = node_.text();
        const std::optional<std::uint64_t> whole = text ? parse_number(*text) : node_.whole();
        if (!whole || *whole > std::numeric_limits<Whole>::max()) {
            fail(wanted);
        }
        number = static_cast<Whole>(*whole);
    }
    void read(unsigned& number) { read_whole(number); }
    void read(std::uint64_t& number) { read_whole(number); }
    void read(Hex<std::uint64_t>& word) { read_whole(word.value, "a string such as \"0x1b7\""); }
    void read(Hex<std::vector<std::uint64_t>>& words) { read(words.value); }
    void read(CpuId& cpu) { read_word(cpu, parse_cpu_id, "a CPU such as \"GenuineIntel-6-4F\""); }
    void read(Range& range) {
        std::vector<double> ends;
        read(ends);
        if (ends.size() != 2 || ends[0] > ends[1]) {
            fail("[low, high]");
        }
        range = {ends[0], ends[1]};
    }
    template <typename Value>
    void read(std::optional<Value>& value) {
        read(value.emplace());
    }
    template <typename Value>
    void read(std::vector<Value>& values) {
        if (!node_.is_array()) {
            fail("a list");
        }
        const auto& items = node_.items();
        constexpr std::size_t most_reserved = 4096; // no item has been checked yet
        values.reserve(values.size() + std::min(items.size(), most_reserved));
        std::size_t index = 0;
        for (const auto& item : items) {
            BasicReader(Node(item), this, nullptr, index++).read(values.emplace_back());
        }
    }

    Node node_;
    const std::string& file_;
    const BasicReader* parent_ = nullptr;
    const char* key_ = nullptr; // null for an item of a list
    std::size_t index_ = 0;
};

using Reader = BasicReader<JsonNode>;

void read_enum(auto& reader, Experiment& value) {
    reader.read_word(value, parse_experiment, "an experiment that this evcheck knows");
}

void read_enum(auto& reader, Verdict& value) {
    reader.read_word(value, parse_verdict, "pass, fail, inconclusive or skipped");
}

void read_enum(auto& reader, Party& value) {
    reader.read_word(value, parse_party, "core, controllers, home-agents or workload");
}

void read_enum(auto& reader, CountState& value) {
    reader.read_word(value, parse_count_state,
                     "counted, multiplexed, not counted or not supported");
}

class Writer {
public:
    explicit Writer(Json& object) : object_(object) {}

    void required(const char* key, const auto& member) { object_[key] = to_json(member); }
    void nullable(const char* key, const auto& member) { required(key, member); }
    void nullable(const char* key, const std::string& text) {
        object_[key] = text.empty() ? Json() : Json(text);
    }
    template <typename Value>
    void optional(const char* key, const Value& member) {
        if (member != Value{}) {
            required(key, member);
        }
    }
    template <typename Word>
    void optional(const char* key, Hex<const Word> word) {
        if (word.value != Word{}) {
            required(key, word);
        }
    }
    void flattened(const char* /*key*/, const auto& member) {
        if (member) {
            fields(*this, *member);
        }
    }
    template <typename Value>
    void optional(const char* key, const std::vector<Value>& values) {
        if (!values.empty()) {
            required(key, values);
        }
    }
    template <typename Value>
    void optional(const char* key, const std::optional<Value>& value) {
        if (value) {
            required(key, *value);
        }
    }
    void sources(const Check& check) { required("sources", check.sources()); }

private:
    /// Counts are whole numbers, and should read as such.
    static Json to_json(double number) {
        constexpr double largest_whole = 1e19;
        return number >= 0 && number < largest_whole && number == std::floor(number)
                   ? Json(static_cast<std::uint64_t>(number))
                   : Json(number);
    }
    static Json to_json(std::integral auto number) { return number; }
    static Json to_json(const std::string& text) { return text; }
    static Json to_json(const CpuId& cpu) { return to_string(cpu); }
    static Json to_json(Hex<const std::uint64_t> word) { return hex(word.value); }
    static Json to_json(Hex<const std::vector<std::uint64_t>> words) {
        Json list = Json::array();
        std::ranges::transform(words.value, std::back_inserter(list), hex);
        return list;
    }
    static Json to_json(const Range& range) {
        return Json::array({to_json(range.low), to_json(range.high)});
    }
    template <typename Value>
    static Json to_json(const std::optional<Value>& value) {
        return value ? to_json(*value) : Json();
    }
    template <typename Value>
    static Json to_json(const std::vector<Value>& values) {
        Json list = Json::array();
        for (const Value& value : values) {
            list.push_back(to_json(value));
        }
        return list;
    }
    template <typename Value>
        requires(!std::integral<Value>)
    static Json to_json(const Value& value) {
        if constexpr (std::is_enum_v<Value>) {
            return to_string(value);
        } else {
            Json object = Json::object();
            Writer writer(object);
            fields(writer, value);
            return object;
        }
    }

    Json& object_;
};

} // namespace evcheck::result_fields
