// The only place that writes to the standard streams.
#pragma once

#include "eventdb/support/json.hpp"
#include "results/style.hpp"

namespace evcheck::cli {

/// To standard output. Throws FileError if that cannot be written. A reader that has gone, as
/// `head` does, is no error: the command still writes its files and gives its exit status.
void print(std::string_view text);
void print_json(const Json& document);

/// To standard error, as it is: progress.
void print_aside(std::string_view text);
/// To standard error, as "evcheck: MESSAGE".
void print_message(std::string_view message);

/// Colour only on a terminal, and never with NO_COLOR.
Style output_style();

} // namespace evcheck::cli
