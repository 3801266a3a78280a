// One loader per file format. Each fills in what `origin` lacks from the file itself, and returns
// no table if the request does not need it. All throw FileError for a file they cannot read.
#pragma once

#include "eventdb/loaders/table_builder.hpp"
#include "eventdb/support/mapped_text.hpp"
#include "eventdb/support/text_file.hpp"

namespace evcheck::loaders {

/// A file is readable text, but no table.
class NotATable : public FileError {
public:
    using FileError::FileError;
};

/// Tells the format by the content. Where a map file has given `origin` its CPUs, its source holds.
Tables load_text(const LoadContext& context, TextFile file, TableOrigin origin);

/// The same for the file at the origin's path.
Tables load_path(const LoadContext& context, const TableOrigin& origin);

/// Makes room after the file's text, for load_json.
PaddedText padded(TextFile& file);

Tables load_json(const LoadContext& context, const PaddedText& file, TableOrigin origin);
Tables load_xml(const LoadContext& context, const TextFile& file, const TableOrigin& origin);
Tables load_likwid(const LoadContext& context, const TextFile& file, TableOrigin origin);

/// The kernel's own event names, from the machine's PMUs in the database.
Tables load_sysfs_aliases(const LoadContext& context);

} // namespace evcheck::loaders
