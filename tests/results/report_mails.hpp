// Reads bug reports as their recipients would.
#pragma once

#include "support/sandbox.hpp"

#include <map>

namespace evcheck::test {

/// The text of the reports on the folder's in/, by file name.
std::map<std::string, std::string> write_bugs(const TempDir& folder);

std::string unwrapped(std::string_view text);
void check_mail_form(const std::string& mail);

/// From `start` up to the next blank line or fence.
std::string_view command_at(std::string_view text, std::size_t start);
/// Runs each check_events command of a mail as it stands, and returns how many there were.
int run_libpfm_reproducers(const std::string& mail);

} // namespace evcheck::test
