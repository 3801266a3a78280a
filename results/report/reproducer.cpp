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

void reproduce_in_libpfm(const BugCase& bug, std::vector<Evidence> entries, Letter& letter) {
    letter.paragraph("These use the programs in libpfm4's examples/ folder, and work on any x86 "
                     "machine. Below each check_events is the last line that it prints.");
    for (Evidence& entry : entries) {
        if (!is_ordinary_name(entry.table) || !is_ordinary_name(entry.event)) {
            continue;
        }
        if (entry.request.empty()) {
            try {
                ask_installed_libpfm(bug.finding.cpus, entry);
            } catch (const UsageError&) {
                entry.codes.clear(); // the name is none that libpfm4 could encode
            }
        }
        if (entry.codes.empty() || !is_ordinary_name(entry.request)) {
            continue;
        }
        letter.command({any_table, "check_events", entry.request});
        std::string codes = "Codes          :";
        for (const std::uint64_t code : entry.codes) {
            codes += ' ';
            codes += hex(code);
        }
        letter.literal({codes});
    }
    const Evidence& first = entries.front();
    if (is_ordinary_name(first.table) && is_ordinary_name(first.event)) {
        letter.paragraph("For the listed umasks, flags and aliases:");
        letter.command(
            {any_table, "showevtinfo",
             fmt::format("{}::{}", first.table, first.event.substr(0, first.event.find(':')))});
    }
}

/// A search that still finds the entries when their lines have moved. Empty if there is none.
std::vector<std::string> search_for(Source source, const std::vector<Evidence>& entries) {
    if (!std::ranges::all_of(entries, [](const Evidence& entry) {
            return entry.raw && is_ordinary_name(entry.event);
        })) {
        return {};
    }
    if (source == Source::likwid) {
        std::vector<std::string> names;
        names.reserve(entries.size());
        for (const Evidence& entry : entries) {
            names.push_back(replace_all(entry.event, "/", "."));
        }
        // The event code is on the last EVENT_ line before the umask.
        return {"awk", fmt::format("'/^EVENT_/ {{e = $0}} $1 ~ /^(UMASK|DEFAULT_OPTIONS)_({})$/ "
                                   "{{print e; print}}'",
                                   join(names, "|"))};
    }
    // The fields that select an event lie this far around its name.
    const bool is_intel = source == Source::intel;
    std::vector<std::string> command{"grep", "-nwF", is_intel ? "-B3" : "-B6",
                                     is_intel ? "-A20" : "-A6"};
    for (const Evidence& entry : entries) {
        command.push_back("-e " + entry.event);
    }
    return command;
}

void reproduce_in_files(const BugCase& bug, const std::vector<Evidence>& entries, Letter& letter) {
    const Evidence& first = entries.front();
    const std::string path = upstream_path(first);
    letter.paragraph(bug.recipient == Source::perf ? "In a Linux source tree:"
                                                   : "In a checkout of the repository:");
    std::vector<std::string> command = search_for(bug.recipient, entries);
    if (const unsigned line = first.location ? first.location->line : 0;
        command.empty() && line != 0) {
        command = {"sed", "-n", fmt::format("{},+9p", line)};
    }
    if (command.empty() || !is_ordinary_name(path)) {
        letter.paragraph("Open the file at the place given above.");
    } else {
        command.push_back(path);
        letter.command(std::move(command));
    }
    if (!is_ordinary_name(first.event) || !first.raw) {
        return;
    }
    if (bug.recipient == Source::perf) {
        letter.paragraph(
            fmt::format("On an affected machine, this shows config {}:", hex(first.raw->config)));
        letter.command({"perf", "stat", "-vv", "-a", "-e", to_lower(first.event), "true"});
    } else if (bug.recipient == Source::likwid) {
        letter.paragraph("On an affected machine, this lists the same event code and umask:");
        letter.command({"likwid-perfctr", "-E", first.event});
    }
}

} // namespace

void add_reproducer(const BugCase& bug, Letter& letter) {
    std::vector<Evidence> entries = entries_to_show(bug);
    if (entries.empty()) {
        return;
    }
    letter.heading("To reproduce");
    if (bug.recipient == Source::libpfm) {
        reproduce_in_libpfm(bug, std::move(entries), letter);
    } else {
        reproduce_in_files(bug, entries, letter);
    }
}

} // namespace evcheck
