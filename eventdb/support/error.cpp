#include "eventdb/support/error.hpp"

#include <system_error>

namespace evcheck {

std::string to_string(const Location& location) {
    return location.line == 0 ? location.file : location.file + ':' + std::to_string(location.line);
}

FileError::FileError(const Location& where, const std::string& cause)
    : std::runtime_error(to_string(where) + ": " + cause) {}

std::string errno_text(int error) {
    return std::generic_category().message(error);
}

} // namespace evcheck
