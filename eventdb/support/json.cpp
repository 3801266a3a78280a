#include "eventdb/support/json.hpp"

#include "eventdb/support/error.hpp"
#include "eventdb/support/json_limits.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace evcheck {
namespace {

std::string cause_of(const Json::exception& error) {
    std::string_view cause = error.what();
    const std::size_t dash = cause.find(" - ");
    cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find(']') + 2);
    return "malformed JSON: " + printable(cause.substr(0, 160));
}

} // namespace

Json new_document(std::string_view command) {
    return {{"format", json_format}, {"command", command}};
}

std::string dump_json(const Json& document) {
    return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::size_t find_json_start(std::string_view text) {
    for (std::size_t at = text.find_first_not_of(" \t\n"); at != std::string_view::npos;
         at = text.find_first_not_of(" \t\n", text.find('\n', at))) {
        // A mail subject such as "[PATCH] ..." also starts with a bracket.
        const std::string_view after = trim(text.substr(at + 1));
        const bool opens_array =
            text[at] == '[' && (after.empty() || contains("{[]\"", after.substr(0, 1)));
        if (text[at] == '{' || opens_array) {
            return at;
        }
    }
    return std::string_view::npos;
}

Json parse_json(const TextFile& file) {
    const std::size_t start = find_json_start(file.text);
    if (start == std::string_view::npos) {
        throw FileError({file.name, 1}, "not JSON: no line opens an object or an array");
    }
    check_json_limits(file);
    try {
        return Json::parse(std::string_view(file.text).substr(start));
    } catch (const Json::parse_error& error) {
        throw FileError({file.name, line_at(file.text, start + error.byte - 1)}, cause_of(error));
    } catch (const Json::exception& error) {
        throw FileError({file.name}, cause_of(error));
    }
}

Json parse_document(const TextFile& file) {
    Json document = parse_json(file);
    Json* format =
        document.is_object() && document.contains("format") ? &document["format"] : nullptr;
    // Tools that rewrite JSON may turn the number into "1" or 1.0.
    if (format != nullptr && format->is_string()) {
        *format = parse_number(format->get<std::string>()).value_or(0);
    }
    if (format == nullptr || !format->is_number() || *format < 1) {
        throw FileError({file.name},
                        "not a document that evcheck wrote: it has no \"format\" number");
    }
    if (document["format"] > json_format) {
        throw FileError({file.name},
                        fmt::format("has format {}, and this evcheck reads up to format {}; use a "
                                    "newer evcheck",
                                    document["format"].dump(), json_format));
    }
    return document;
}

} // namespace evcheck
