#pragma once

#include <string>
#include <string_view>

namespace evcheck {

/// Creates or replaces a file, and its folder, so that a full disk or a kill leaves either the old
/// content or the new. It keeps its mode, and a symbolic link is followed. A file with several hard
/// links is overwritten in place, which a kill can interrupt. Throws FileError.
void write_file_atomically(const std::string& path, std::string_view content);

/// The same, but never over an existing file: "-2", "-3" and so on go before the extension until
/// the name is free. Returns the path written.
std::string write_new_file(const std::string& path, std::string_view content);

} // namespace evcheck
