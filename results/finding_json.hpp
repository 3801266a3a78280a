// Findings as JSON, and back.
#pragma once

#include "eventdb/support/json.hpp"
#include "validator/finding.hpp"

namespace evcheck {

class Database;

Json finding_to_json(const Finding& finding);
/// The value of a document's "findings".
Json findings_to_json(const std::vector<Finding>& findings);

/// The "findings" of a document; none if it has no such key. Throws FileError, naming `file` and
/// the finding, for one that is malformed.
std::vector<Finding> findings_from_document(const Json& document, const std::string& file);

/// The value of a document's "tables".
Json tables_to_json(const Database& database);

} // namespace evcheck
