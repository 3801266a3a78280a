#include "validator/commands/command_options.hpp"

#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/error.hpp"
#include "eventdb/support/memo.hpp"
#include "eventdb/support/text.hpp"
#include "validator/embedded.hpp"

#include <algorithm>

namespace evcheck::commands {
namespace {

std::vector<const DataRow*> option_rows(PerfMode mode) {
    static const std::vector<DataRow> rows =
        parse_data_rows(validator_data::text("commands/perf_options.txt"));
    std::vector<const DataRow*> found;
    for (const DataRow& row : rows) {
        if (std::ranges::count(row.list("subcommands"), to_string(mode)) != 0) {
            found.push_back(&row);
        }
    }
    return found;
}

struct ModeOptions {
    std::vector<KnownOption> known;
    std::vector<Bearing> bearings;
};

const ModeOptions& options_of(PerfMode mode) {
    static Memo<PerfMode, ModeOptions> memo;
    return memo.get(mode, [&] {
        ModeOptions options;
        for (const DataRow* row : option_rows(mode)) {
            for (const std::string_view word : row->list("options")) {
                const bool has_letter = word.size() > 2 && word[1] == '=';
                options.known.push_back(
                    {has_letter ? word[0] : '\0', word.substr(has_letter ? 2 : 0),
                     row->choice<Takes>("kind", {"flag", "value", "optional"})});
                options.bearings.push_back(
                    row->choice<Bearing>("bearing", {"none", "examined", "unexamined"}));
            }
        }
        return options;
    });
}

} // namespace

const std::vector<KnownOption>& known_options(PerfMode mode) {
    return options_of(mode).known;
}

Bearing bearing_of(PerfMode mode, std::string_view option) {
    const ModeOptions& options = options_of(mode);
    for (std::size_t at = 0; at < options.known.size(); ++at) {
        if (options.known[at].name == option) {
            return options.bearings[at];
        }
    }
    // A negated option is as harmless as the option itself.
    const bool harmless =
        option == "--" || option == "record" ||
        (option.starts_with("no-") && bearing_of(mode, option.substr(3)) == Bearing::none);
    return harmless ? Bearing::none : Bearing::unexamined;
}

std::string option_label(const PerfOption& option) {
    return option.lead.substr(0, option.lead.find_first_of(" ="));
}

bool is_unresolved(std::string_view text) {
    return text.find_first_of("$`<") != std::string_view::npos || contains(text, "{}");
}

std::vector<EventGroup> parse_event_groups(std::string_view list) {
    const bool whole = contains(replace_all(list, "$(...)", ""), "$(") || contains(list, "${") ||
                       contains(list, "`");
    try {
        if (!whole) {
            // perf passes over bytes outside ASCII, such as typographic quotes.
            std::string plain(list);
            std::erase_if(plain, [](char c) { return static_cast<unsigned char>(c) > 0x7f; });
            // check_syntax() reports a comma at the end.
            const std::string_view events = trim(plain);
            return parse_event_list(
                events.substr(0, events.size() - (events.ends_with(',') ? 1 : 0)));
        }
    } catch (const UsageError&) {
        if (!is_unresolved(list)) {
            throw;
        }
    }
    return {{.events = {{.name = std::string(list)}}}};
}

std::optional<std::string> with_plain_dash(std::string_view word) {
    // Hyphens, en and em dashes, and the minus sign.
    for (const std::string_view dash : words("\u2010 \u2011 \u2012 \u2013 \u2014 \u2212")) {
        if (word.starts_with(dash)) {
            const std::string rest = with_plain_dash(word.substr(dash.size()))
                                         .value_or(std::string(word.substr(dash.size())));
            return (rest.size() == 1 || rest.starts_with('-') ? "-" : "--") + rest;
        }
    }
    return std::nullopt;
}

} // namespace evcheck::commands
