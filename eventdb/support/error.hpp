// The errors that evcheck reports to its user; all end in exit status 2.
#pragma once

#include <stdexcept>
#include <string>

namespace evcheck {

/// A place in an input. Line 0 stands for the file as a whole.
struct Location {
    std::string file;
    unsigned line = 0;

    bool operator==(const Location&) const = default;
};

/// "file:line", or "file" without a line.
std::string to_string(const Location& location);

/// A file cannot be read or written, or does not hold what it should.
class FileError : public std::runtime_error {
public:
    FileError(const Location& where, const std::string& cause);
};

/// An argument makes no sense: an unknown CPU, or an event spec that does not parse.
class UsageError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The system's wording for an errno value.
std::string errno_text(int error);

} // namespace evcheck
