// Keeps signals from costing the user a file.
#pragma once

#include <functional>

namespace evcheck::cli {

/// Makes a closed pipe and a file-size limit errors of write(), which would else end the program.
void survive_failed_writes();

/// Delivers signals only after `work`, so that none strikes while a file is half written.
void uninterrupted(const std::function<void()>& work);

} // namespace evcheck::cli
