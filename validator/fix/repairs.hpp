// From findings to what they want of each entry, and to the files that hold the entries.
#pragma once

#include "eventdb/database.hpp"
#include "validator/fix/patch_writer.hpp"

namespace evcheck::fix {

/// Finds a database's entries by their place.
class EntryIndex {
public:
    explicit EntryIndex(const Database& database) : database_(database) {}

    /// One for each faulty entry, line or formula of the finding.
    std::vector<Repair> repairs_for(const Finding& finding);
    /// Sets `moves_family` where most entries with one family and code get the same new code, and
    /// `is_right` holds for none of the rest.
    static void mark_moved_families(const std::vector<Repair*>& repairs,
                                    const std::function<bool(const Event&)>& is_right);

private:
    struct FileEntries {
        const Table* table = nullptr;
        std::map<std::tuple<unsigned, std::string_view, std::string_view>, const Event*> entries;
        std::map<unsigned, const BuildDifference*> misread; // by the entry's line
    };
    const FileEntries& entries_in(const std::string& file);

    const Database& database_;
    std::map<std::string, FileEntries> files_;
};

/// Reads each file once. All throws Unwritable.
class OpenFiles {
public:
    const SourceText& text(const std::string& path);
    const PatchWriter& writer(const Repair& repair);
    Splices splices_for(const Repair& repair);

private:
    std::map<std::string, SourceText> texts_;
    std::map<std::string, std::string> refusals_;
    std::map<std::string, std::unique_ptr<PatchWriter>> writers_;
};

/// Where a whole family has the wrong event code and its file gives that code once, moves the
/// finding's location to that line.
void point_at_shared_lines(const Database& database, std::vector<Finding>& findings);

} // namespace evcheck::fix
