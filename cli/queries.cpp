#include "cli/queries.hpp"

#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"

#include <fmt/core.h>
#include <unistd.h>

namespace evcheck::cli {
namespace {

constexpr std::size_t most_queries = 100'000;

void add_input_lines(std::vector<std::string>& queries) {
    const TextFile input = read_text_file("-");
    if (line_at(input.text, input.text.size()) > most_queries) {
        throw FileError({input.name}, fmt::format("beyond the limit of {} lines", most_queries));
    }
    for (const std::string_view line : words(input.text, "\n")) {
        if (const std::string_view query = trim(line.substr(0, line.find('#'))); !query.empty()) {
            queries.emplace_back(query);
        }
    }
}

} // namespace

std::vector<std::string> gather_queries(const std::vector<std::string>& arguments,
                                        std::string_view command) {
    std::vector<std::string> queries;
    const std::string advice = fmt::format("nothing to {0}; see 'evcheck {0} --help'", command);
    if (arguments.empty() && ::isatty(STDIN_FILENO) == 0) {
        try {
            add_input_lines(queries);
        } catch (const FileError& error) {
            throw UsageError(fmt::format("{}: {}", error.what(), advice));
        }
    }
    for (const std::string& argument : arguments) {
        if (argument == "-") {
            add_input_lines(queries);
        } else {
            queries.push_back(argument);
        }
    }
    if (queries.empty()) {
        throw UsageError(advice);
    }
    return queries;
}

} // namespace evcheck::cli
