#include "eventdb/support/text.hpp"
#include "results/result_fields.hpp"
#include "results/result_json.hpp"

#include <nlohmann/json.hpp>

#include <cmath>

namespace evcheck {
namespace {

using result_fields::Hex;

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
    void optional(const char* key, Hex<const std::uint64_t> word) {
        if (word.value != 0) {
            required(key, word);
        }
    }
    void flattened(const char* /*key*/, const auto& member) {
        if (member) {
            result_fields::fields(*this, *member);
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
            result_fields::fields(writer, value);
            return object;
        }
    }

    Json& object_;
};

Json document_of(const Result& result, std::string_view command) {
    Json document = new_document(command);
    Writer writer(document);
    result_fields::fields(writer, result);
    return document;
}

} // namespace

Json results_to_json(const std::vector<Result>& results, std::string_view command) {
    if (results.size() == 1) {
        return document_of(results.front(), command);
    }
    Json document = new_document(command);
    for (const char* key : {"checks", "counts", "runs", "results"}) {
        document[key] = Json::array();
    }
    for (const Result& result : results) {
        Json part = document_of(result, command);
        for (const char* key : {"checks", "counts", "runs"}) {
            for (Json item : part[key]) {
                item["file"] = result.file;
                document[key].push_back(std::move(item));
            }
        }
        document["results"].push_back(std::move(part));
    }
    return document;
}

} // namespace evcheck
