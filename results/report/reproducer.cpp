// Only ordinary names go into a command, so no quoting stands between a table and the shell.
#include "results/report/reproducer.hpp"

#include "eventdb/resolve.hpp"
#include "eventdb/support/text.hpp"
#include "results/report/markup.hpp"
#include "results/report/upstream.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

constexpr std::size_t most_reproduced = 3;
/// Not LIBPFM_FORCE_PMU, which leaves most uncore tables inactive on another CPU.
constexpr const char* any_table = "LIBPFM_ENCODE_INACTIVE=1";

/// The first suspects, all from one table.
std::vector<Evidence> entries_to_show(const BugCase& bug) {
    std::vector<Evidence> entries;
    for (const Evidence* entry : bug.suspects()) {
        if (entries.size() < most_reproduced &&
            (entries.empty() || entry->table == entries.front().table)) {
            entries.push_back(*entry);
        }
    }
    return entries;
}

/// An offcore term, or a measured entry, is saved without the string that libpfm4 encodes.
void ask_installed_libpfm(const std::vector<CpuId>& cpus, Evidence& entry) {
    const Database database =
        load_database({.sources = {Source::libpfm}, .cpus = cpus, .cpus_were_given = true});
    const std::string term = entry.event.substr(entry.event.rfind(':') + 1);
    for (const std::string& name : {entry.event, "OFFCORE_RESPONSE_0:" + term}) {
        for (const Match& match : find_by_name(database, cpus, name)) {
            const Event& event = match.event;
            if (event.libpfm && event.table->name == entry.table &&
                event.table->version == entry.version) {
                entry.request = event.libpfm->request;
                entry.codes = event.libpfm->codes;
                return;
            }
        }
    }
}

/// check_events with the last line that it prints. Adds nothing if that is not known.
void add_encoding(const BugCase& bug, Evidence entry, Letter& letter) {
    if (!is_ordinary_name(entry.table) || !is_ordinary_name(entry.event)) {
        return;
    }
    if (entry.request.empty()) {
        try {
            ask_installed_libpfm(bug.finding.cpus, entry);
        } catch (const UsageError&) {
            return; // the name is none that libpfm4 could encode
        }
    }
    if (entry.codes.empty() || !is_ordinary_name(entry.request)) {
        return;
    }
    letter.command({any_table, "check_events", entry.request});
    std::string codes = "Codes          :";
    for (const std::uint64_t code : entry.codes) {
        codes += ' ';
        codes += hex(code);
    }
    letter.literal({codes});
}

void reproduce_in_libpfm(const BugCase& bug, const std::vector<Evidence>& entries, Letter& letter) {
    const Evidence& first = entries.front();
    if (!is_ordinary_name(first.table) || !is_ordinary_name(first.event)) {
        return;
    }
    Letter encodings;
    if (bug.finding.aspect != Aspect::precision && bug.finding.aspect != Aspect::counters) {
        for (const Evidence& entry : entries) {
            add_encoding(bug, entry, encodings);
        }
    }
    letter.paragraph("Use the programs in libpfm4's examples/ folder. They need no hardware "
                     "counters, and work on any CPU of the same architecture.");
    if (!encodings.blocks.empty()) {
        letter.paragraph("Each check_events ends with the line that is shown below it:");
        std::ranges::move(encodings.blocks, std::back_inserter(letter.blocks));
    }
    letter.paragraph("This lists the event's umasks, flags and aliases:");
    letter.command(
        {any_table, "showevtinfo",
         fmt::format("{}::{}", first.table, first.event.substr(0, first.event.find(':')))});
}

/// "A|B", for a regular expression: in a mail, as many as fit a line. Empty for unusual names.
std::string any_name_of(const std::vector<Evidence>& entries, BugForm form) {
    const std::size_t room = form == BugForm::issue ? std::string::npos : 58;
    std::vector<std::string> names;
    for (const Evidence& entry : entries) {
        if (!is_ordinary_name(entry.event)) {
            return "";
        }
        std::string name = replace_all(replace_all(entry.event, "/", "."), "+", ".");
        if (names.empty() || (std::ranges::count(names, name) == 0 &&
                              join(names, "|").size() + name.size() < room)) {
            names.push_back(std::move(name));
        }
    }
    return join(names, "|");
}

/// Prints the entries' lines, and `around` more on each side.
std::vector<std::string> print_lines(const std::vector<Evidence>& entries, unsigned around) {
    std::set<unsigned> lines;
    for (const Evidence& entry : entries) {
        const unsigned own = entry.location ? entry.location->line : 0;
        for (unsigned step = 0; own != 0 && step <= 2 * around; ++step) {
            lines.insert(std::max(own + step, around + 1) - around);
        }
    }
    if (lines.empty()) {
        return {};
    }
    const std::string list = format_number_list({lines.begin(), lines.end()});
    return {"sed", "-n", fmt::format("'{}p'", replace_all(replace_all(list, ",", "p;"), "-", ","))};
}

/// Prints the entries of a file, by their names where it can, since lines move. Empty if it cannot.
std::vector<std::string> search_for(const BugCase& bug, const std::vector<Evidence>& entries) {
    const Evidence& first = entries.front();
    const std::string names = any_name_of(entries, find_upstream(bug.recipient)->form);
    const TableSyntax syntax = source_info(bug.recipient).syntax;
    const bool is_formula = bug.finding.aspect == Aspect::metric;
    if (is_formula && syntax == TableSyntax::likwid_list && first.location &&
        first.location->line != 0) {
        return {"sed", "'/^LONG/,$d'"}; // the group without its description
    }
    // Intel's metrics nest objects, so a search would show only a part of one.
    const bool is_flat = first.raw || (is_formula && bug.recipient == Source::perf);
    if (names.empty() || !is_flat) {
        return print_lines(entries, syntax == TableSyntax::other ? 0 : 3);
    }
    if (syntax == TableSyntax::likwid_list) {
        // The event code is on the last EVENT_ line before the umask.
        return {"awk", fmt::format("'/^EVENT_/ {{e = $0}} $1 ~ /^(UMASK|DEFAULT_OPTIONS)_({})$/ "
                                   "{{print e; print}}'",
                                   names)};
    }
    // In double quotes, a long word can be broken over a mail's lines.
    return {"awk", "-v RS='}'", "-v", fmt::format("\"name={}\"", names),
            R"('$0 ~ "\"(" name ")\""')"};
}

/// What shows the fault in the project's own tool.
void add_tool_command(const BugCase& bug, const Evidence& entry, Letter& letter) {
    const auto add = [&](std::string_view effect, std::vector<std::string> command) {
        letter.paragraph(fmt::format("On an affected machine, this {}:", effect));
        letter.command(std::move(command));
    };
    const Aspect aspect = bug.finding.aspect;
    if (aspect == Aspect::metric && bug.recipient == Source::likwid) {
        add("runs the group", {"likwid-perfctr", "-C 0", "-g " + entry.event, "true"});
    } else if (aspect == Aspect::metric && bug.recipient == Source::papi) {
        add("shows the preset", {"papi_avail", "-e " + entry.event});
    } else if (entry.raw && bug.recipient == Source::likwid) {
        add("lists the event code, umask and counters", {"likwid-perfctr", "-E", entry.event});
    } else if (entry.raw && bug.recipient == Source::perf && aspect == Aspect::encoding) {
        add(fmt::format("shows config {}{}", hex(entry.raw->config),
                        entry.raw->config1 == 0 ? "" : " and config1 " + hex(entry.raw->config1)),
            {"perf", "stat", "-vv", "-a", "-e", to_lower(entry.event), "true"});
    }
}

void reproduce_in_files(const BugCase& bug, std::vector<Evidence> entries, Letter& letter) {
    const Evidence first = entries.front();
    // What the entry contradicts may stand in the same file.
    for (const Evidence& other : bug.finding.evidence) {
        if (entries.size() < most_reproduced && !other.is_faulty && first.location &&
            other.location && other.location->file == first.location->file &&
            !other.event.empty()) {
            entries.push_back(other);
        }
    }
    const std::string path = upstream_path(first);
    std::vector<std::string> command = search_for(bug, entries);
    if (!command.empty() && is_ordinary_name(path)) {
        letter.paragraph(bug.recipient == Source::perf ? "In a Linux source tree:"
                                                       : "In a checkout of the repository:");
        command.push_back(path);
        letter.command(std::move(command));
    }
    if (is_ordinary_name(first.event)) {
        add_tool_command(bug, first, letter);
    }
}

} // namespace

void add_reproducer(const BugCase& bug, Letter& letter) {
    const std::vector<Evidence> entries = entries_to_show(bug);
    if (entries.empty()) {
        return;
    }
    Letter steps;
    if (bug.recipient == Source::libpfm) {
        reproduce_in_libpfm(bug, entries, steps);
    } else {
        reproduce_in_files(bug, entries, steps);
    }
    if (!steps.blocks.empty()) {
        letter.heading("To reproduce");
        std::ranges::move(steps.blocks, std::back_inserter(letter.blocks));
    }
}

} // namespace evcheck
