#include "results/finding_text.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace evcheck {
namespace {

constexpr std::size_t line_width = 80;
constexpr std::size_t brief_events = 6;
constexpr std::size_t brief_evidence_per_source = 2;

Tone tone_of(Severity severity) {
    if (severity == Severity::note) {
        return Tone::quiet;
    }
    return severity == Severity::error ? Tone::bad : Tone::doubtful;
}

std::string labelled(std::string_view label, std::string_view text) {
    return text.empty() ? "" : wrap(printable(text), fmt::format("  {:<10}", label));
}

std::string heading(const Finding& finding, const Style& style) {
    std::string text;
    if (finding.location) {
        text = style.paint(Tone::strong, printable(to_string(*finding.location)) + ":") + " ";
    }
    text += style.paint(tone_of(finding.severity), fmt::format("{}:", to_string(finding.severity)));
    return fmt::format("{} [{}]\n", text, printable(finding.rule));
}

std::string event_list(const std::vector<std::string>& events, Detail detail) {
    if (detail == Detail::full || events.size() <= brief_events) {
        return join(events, ", ");
    }
    const std::vector<std::string> first(events.begin(), events.begin() + brief_events - 1);
    return fmt::format("{} and {} more", join(first, ", "), events.size() - first.size());
}

std::string evidence_lines(const Finding& finding, Detail detail) {
    std::string text;
    std::map<std::string, std::size_t> shown;
    std::set<std::string> said;
    for (const Evidence& item : evidence_with_corrections(finding)) {
        // The message about a formula puts its name first, and lists the lines that repeat a fault.
        if (finding.aspect == Aspect::metric
                ? contains(finding.message, item.text) || !said.insert(item.text).second
                : finding.message.starts_with(item.text)) {
            continue;
        }
        if (detail == Detail::full || ++shown[item.source] <= brief_evidence_per_source) {
            text += labelled(printable(item.source) + ":", item.text);
        }
    }
    return text;
}

/// Breaks a label after its underscores and spaces, or anywhere if it must.
std::vector<std::string> fold(std::string_view label, std::size_t width) {
    std::vector<std::string> lines;
    while (label.size() > width) {
        const std::size_t gap = label.find_last_of("_ ", width - 1);
        const std::size_t length = gap == std::string_view::npos ? width : gap + 1;
        lines.emplace_back(label.substr(0, length));
        label.remove_prefix(length);
    }
    lines.emplace_back(label);
    return lines;
}

std::string picture_line(std::string_view lead, const std::vector<std::string>& cells,
                         std::size_t width) {
    std::vector<std::vector<std::string>> folded;
    folded.reserve(cells.size());
    std::size_t height = 1;
    for (const std::string& cell : cells) {
        folded.push_back(fold(printable(cell), width));
        height = std::max(height, folded.back().size());
    }
    std::string text;
    for (std::size_t row = 0; row < height; ++row) {
        std::string line = row == 0 ? std::string(lead) : std::string(lead.size(), ' ');
        for (const auto& cell : folded) {
            line += fmt::format("| {:<{}} ", row < cell.size() ? cell[row] : "", width);
        }
        line.erase(line.find_last_not_of(' ') + 1);
        text += line;
        text += '\n';
    }
    return text;
}

} // namespace

std::vector<Evidence> evidence_with_corrections(const Finding& finding, std::string_view label) {
    const auto key = [](const auto& entry) {
        return std::tuple(entry.table, entry.event,
                          entry.location ? to_string(*entry.location) : "");
    };
    std::map<decltype(key(Evidence{})), std::vector<const Correction*>> by_entry;
    for (const Correction& correction : finding.corrections) {
        by_entry[key(correction)].push_back(&correction);
    }
    std::vector<Evidence> evidence = finding.evidence;
    for (Evidence& item : evidence) {
        const auto& own = by_entry[key(item)];
        std::vector<std::string> values;
        // An entry that serves several models may need another value on each.
        const bool varies = std::ranges::any_of(
            own, [&](const Correction* other) { return other->cpus != own.front()->cpus; });
        for (const Correction* each : own) {
            values.push_back(describe(each->field, each->new_value) +
                             (varies ? " on " + describe(each->cpus) : ""));
        }
        if (item.raw && !values.empty()) {
            item.text += fmt::format(" {}: {}.", label, join(values, ", "));
        }
    }
    return evidence;
}

std::string render_picture(const BitPicture& picture, std::string_view indent) {
    if (picture.rows.empty()) {
        return "";
    }
    constexpr std::size_t lead_width = 6;
    constexpr std::size_t column_padding = 3;
    constexpr std::size_t narrowest = 8;
    std::vector<std::string> sources;
    std::size_t longest = 1;
    for (const BitPicture::Row& row : picture.rows) {
        sources.push_back(row.source);
        longest = std::max(longest, row.source.size());
        for (const std::string& label : row.labels) {
            longest = std::max(longest, label.size());
        }
    }
    const std::size_t room = line_width - std::min(line_width, indent.size() + lead_width);
    const std::size_t share = std::max(room / picture.rows.size(), narrowest + column_padding);
    const std::size_t width = std::min(longest, share - column_padding);

    std::string text = fmt::format("{}{} (* disputed)\n", indent, printable(picture.register_name));
    text += picture_line(fmt::format("{}  bit ", indent), sources, width);
    for (std::size_t column = 0; column < picture.bits.size(); ++column) {
        std::vector<std::string> cells;
        for (const BitPicture::Row& row : picture.rows) {
            const bool named = column < row.labels.size() && !row.labels[column].empty();
            cells.emplace_back(named ? row.labels[column] : "-");
        }
        const unsigned bit = picture.bits[column];
        const char mark = std::ranges::count(picture.disputed, bit) != 0 ? '*' : ' ';
        text += picture_line(fmt::format("{}{} {:>3} ", indent, mark, bit), cells, width);
    }
    return text;
}

bool names_a_bit(const BitPicture& picture) {
    return std::ranges::any_of(
        picture.rows, [](const BitPicture::Row& row) { return !join(row.labels, "").empty(); });
}

std::string render_finding(const Finding& finding, const Style& style, Detail detail) {
    std::string text = heading(finding, style);
    text += wrap(printable(finding.message), "  ");
    if (finding.picture && names_a_bit(*finding.picture)) {
        text += render_picture(*finding.picture, "    ");
    }
    text += labelled("cpus:", describe(finding.cpus));
    if (finding.events.size() > 1) {
        text += labelled("events:", event_list(finding.events, detail));
    }
    if (!finding.expected.empty() || !contains(finding.message, finding.found)) {
        text += labelled("found:", finding.found);
    }
    text += labelled("expected:", finding.expected);
    text += evidence_lines(finding, detail);
    text += labelled("fix:", finding.fix);
    if (detail == Detail::full) {
        text += labelled("id:", finding.id);
    }
    return text;
}

std::string count_by_severity(const std::vector<Finding>& findings) {
    std::vector<std::string> parts;
    for (const Severity severity : {Severity::error, Severity::warning, Severity::note}) {
        const auto count = std::ranges::count(findings, severity, &Finding::severity);
        parts.push_back(counted(static_cast<std::size_t>(count), to_string(severity)));
    }
    return join(parts, ", ");
}

} // namespace evcheck
