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

/// Reads one JSON value, and knows the way to it for a message.
class Reader {
public:
    Reader(const Json& json, const std::string& file) : json_(json), file_(file) {}

    void required(const char* key, auto&& member) {
        const auto found = json_.find(key);
        if (found == json_.end()) {
            fail(fmt::format("an object with \"{}\"", key));
        }
        Reader(*found, this, key).read(member);
    }
    void optional(const char* key, auto&& member) {
        if (const auto found = json_.find(key); found != json_.end() && !found->is_null()) {
            Reader(*found, this, key).read(member);
        }
    }
    void nullable(const char* key, auto&& member) { optional(key, member); }
    void flattened(const char* key, auto& member) {
        if (has(key)) {
            fields(*this, member.emplace());
        }
    }
    bool has(const char* key) const { return json_.contains(key) && !json_[key].is_null(); }
    /// A check that another program wrote may name its sources and no entries.
    void sources(Check& check) {
        std::vector<std::string> names;
        if (!json_.contains("claims")) {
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
        } else if (json_.is_object()) {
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
        const auto parsed =
            json_.is_string() ? parse(json_.get_ref<const std::string&>()) : std::nullopt;
        if (!parsed) {
            fail(wanted);
        }
        value = *parsed;
    }

private:
    Reader(const Json& json, const Reader* parent, const char* key, std::size_t index = 0)
        : json_(json), file_(parent->file_), parent_(parent), key_(key), index_(index) {}

    std::string path() const {
        if (parent_ == nullptr) {
            return "";
        }
        const std::string above = parent_->path();
        return key_ == nullptr ? fmt::format("{}[{}]", above, index_)
                               : fmt::format("{}{}{}", above, above.empty() ? "" : ".", key_);
    }

    void read(std::string& text) {
        if (!json_.is_string()) {
            fail("a string");
        }
        text = json_.get<std::string>();
    }
    void read(bool& flag) {
        if (!json_.is_boolean()) {
            fail("true or false");
        }
        flag = json_.get<bool>();
    }
    void read(double& number) {
        constexpr double largest = 1e100; // so that sums of squares stay finite
        if (!json_.is_number() || json_.get<double>() < 0 || json_.get<double>() > largest) {
            fail("a number that is not negative");
        }
        number = json_.get<double>();
    }
    template <typename Whole>
    void read_whole(Whole& number,
                    std::string_view wanted = "a whole number that is not negative") {
        // Tools that rewrite JSON may put a number in quotes.
        const std::optional<std::uint64_t> whole =
            json_.is_string()                         ? parse_number(json_.get<std::string>())
            : json_.is_number_integer() && json_ >= 0 ? std::optional(json_.get<std::uint64_t>())
                                                      : std::nullopt;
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
        if (!json_.is_array()) {
            fail("a list");
        }
        for (std::size_t index = 0; index < json_.size(); ++index) {
            Reader(json_[index], this, nullptr, index).read(values.emplace_back());
        }
    }

    const Json& json_;
    const std::string& file_;
    const Reader* parent_ = nullptr;
    const char* key_ = nullptr; // null for an item of a list
    std::size_t index_ = 0;
};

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
