// evcheck's own JSON documents. Include <nlohmann/json.hpp> only where values are touched: it is
// slow to compile.
#pragma once

#include "eventdb/support/text_file.hpp"

#include <nlohmann/json_fwd.hpp>

#include <string>

namespace evcheck {

using Json = nlohmann::ordered_json;

/// The "format" of every document that this version writes, and the newest that it reads.
inline constexpr int json_format = 1;

/// Deeper nesting is refused in every JSON and XML input. Real files stay under 10.
inline constexpr unsigned max_nesting = 64;

/// {"format": 1, "command": command}
Json new_document(std::string_view command);

/// Indented, with a final newline.
std::string dump_json(const Json& document);

/// Skips a title above the JSON. Throws FileError, with the line, for malformed JSON, and for JSON
/// too deep or with too many values to hold.
Json parse_json(const TextFile& file);

/// parse_json for a document that evcheck wrote; a missing or newer "format" is a FileError.
Json parse_document(const TextFile& file);

/// Where the JSON starts, past any lines of prose; npos if no line opens an object or array.
std::size_t find_json_start(std::string_view text);

} // namespace evcheck
