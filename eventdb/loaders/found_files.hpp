// What a file that merely lies in a folder of tables is.
#pragma once

#include "eventdb/support/text_file.hpp"

namespace evcheck::loaders {

/// A licence or a README, which is not worth a mention.
bool is_paperwork(std::string_view path);

/// By its name alone: a document, source code, or what an editor, git or patch left behind.
bool is_never_a_table(std::string_view path);

/// Whether a file that fails to load was meant as a table, so that the failure is an error.
/// `text` is empty if it could not be read.
bool is_meant_as_table(std::string_view path, std::string_view text);

/// Whether a table says which CPU it is for, even if that is none that evcheck knows.
bool names_its_cpu(const TextFile& file);

} // namespace evcheck::loaders
