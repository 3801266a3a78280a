#include "cli/console.hpp"

#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

namespace evcheck::cli {

void print(std::string_view text) {
    const bool written =
        std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
    if (!written && errno != EPIPE) {
        throw FileError({"standard output"}, "cannot write: " + errno_text(errno));
    }
}

void print_json(const Json& document) {
    print(dump_json(document));
}

void print_aside(std::string_view text) {
    std::fwrite(text.data(), 1, text.size(), stderr);
}

void print_message(std::string_view message) {
    std::string text = "evcheck: ";
    for (const std::string_view line : words(message, "\n")) {
        text += printable(line) + '\n';
    }
    print_aside(text);
}

Style output_style() {
    const char* no_colour = std::getenv("NO_COLOR");
    const char* terminal = std::getenv("TERM");
    return {.colour = ::isatty(STDOUT_FILENO) == 1 && no_colour == nullptr &&
                      (terminal == nullptr || std::string_view(terminal) != "dumb")};
}

} // namespace evcheck::cli
