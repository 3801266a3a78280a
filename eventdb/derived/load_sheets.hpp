// Finds and reads the groups, presets and metrics among the paths of a request.
#pragma once

#include "eventdb/database.hpp"
#include "eventdb/derived/sheet.hpp"
#include "eventdb/support/text_file.hpp"

namespace evcheck::derived {

/// A file of groups or presets, or LIKWID's folder with the groups of all models.
struct SheetPath {
    std::string path;
    std::optional<TextFile> content; // if it had to be read already
    bool was_found = false;          // in a folder, and not named by the user
};

/// Whether the text is a group or a file of presets.
bool is_sheet_text(std::string_view text);
/// The same for a file in a folder. It is opened only if its name leaves that open.
bool is_sheet_file(const std::string& path);
/// Whether the folder is LIKWID's groups/, or perfgroups/ of an installation.
bool is_groups_folder(const std::string& path);

/// The metrics that stand in the files of tables.
using MetricFiles = std::map<const Table*, Sheet>;

// These two do nothing unless the request asks for formulas, and throw FileError.

/// Adds those of one table, if it has any. Several threads may call this at once.
void read_metrics_of(const LoadRequest& request, const Table& table, MetricFiles& metrics);
/// Of `metrics`, takes those whose tables the database has.
void load_sheets(const LoadRequest& request, const std::vector<SheetPath>& paths,
                 MetricFiles metrics, Database& database);

} // namespace evcheck::derived
