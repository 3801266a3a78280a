// LIKWID's groups/MODEL/NAME.txt, as perfgroup_readGroup and calc_metric in src/perfgroup.c read
// it.
#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/derived/readers.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <span>

namespace evcheck::derived {
namespace {

enum class Section { none, events, metrics, prose };

std::optional<Section> section_opened_by(std::string_view line) {
    if (line.starts_with("EVENTSET")) {
        return Section::events;
    }
    if (line.starts_with("METRICS")) {
        return Section::metrics;
    }
    const bool is_prose =
        line.starts_with("SHORT") || line.starts_with("LONG") || line.starts_with("LUA");
    return is_prose ? std::optional(Section::prose) : std::nullopt;
}

bool is_likwid_constant(std::string_view name) {
    constexpr std::array constants{"inverseClock", "num_numadomains", "num_sockets", "true",
                                   "false"};
    return std::ranges::find(constants, name) != constants.end();
}

/// Only spaces separate words; tabs are trimmed off their ends.
std::vector<std::string_view> group_words(std::string_view line) {
    std::vector<std::string_view> parts = split(line, ' ');
    std::erase(parts, "");
    return parts;
}

std::string_view from_word(std::string_view line, std::string_view word) {
    return line.substr(static_cast<std::size_t>(word.data() - line.data()));
}

class GroupReader {
public:
    explicit GroupReader(Sheet& sheet) : sheet_(sheet), group_(sheet.definitions.front()) {}

    void read(std::string_view text) {
        constexpr std::size_t longest_line = 4093;
        std::vector<std::pair<std::string_view, unsigned>> metrics;
        Section section = Section::none;
        bool has_ended = false;
        for (unsigned number = 1; !text.empty(); ++number) {
            const std::string_view line = text.substr(0, text.find('\n'));
            text.remove_prefix(std::min(text.size(), line.size() + 1));
            check_entry_count(number, {sheet_.path, number}, max_group_lines);
            if (line.starts_with('#') || line.starts_with("REQUIRE_NOHT")) {
                continue;
            }
            if (const auto opened = section_opened_by(line)) {
                section = *opened;
                if (line.starts_with("SHORT")) {
                    group_.description = trim(line.substr(std::string_view("SHORT").size()));
                }
            } else if (section == Section::prose) {
                continue;
            } else if (trim(line).empty()) {
                has_ended = has_ended || section != Section::none;
                section = Section::none;
            } else if (line.size() > longest_line) {
                report(FlawKind::syntax, "length", number,
                       fmt::format("The line is too long: LIKWID reads only {} bytes of a line.",
                                   longest_line));
            } else if (section == Section::events) {
                read_event(trim(line), number);
            } else if (section == Section::metrics) {
                metrics.emplace_back(trim(line), number);
            } else if (has_ended) {
                report(FlawKind::ignored, group_words(trim(line)).front(), number,
                       "LIKWID ignores this line, because a blank line above it ends the section.");
            }
        }
        for (const auto& [line, number] : metrics) {
            read_metric(line, number);
        }
        if (group_.inputs.empty() && sheet_.flaws.empty()) {
            report(FlawKind::syntax, "EVENTSET", 1,
                   "The group has no events: they must follow the EVENTSET line directly.");
        }
    }

private:
    Flaw& report(FlawKind kind, std::string_view subject, unsigned line, std::string cause) {
        return sheet_.flaws.emplace_back(
            Flaw{kind, group_.name, std::string(subject), line, std::move(cause)});
    }

    void report_tab(std::string_view line, std::string_view subject, unsigned number) {
        Flaw& flaw =
            report(FlawKind::syntax, subject, number,
                   "The line has a tab between two words, but LIKWID splits only at spaces.");
        flaw.old_text = line;
        flaw.new_text = replace_all(line, "\t", " ");
    }

    void read_event(std::string_view line, unsigned number) {
        const std::vector<std::string_view> parts = words(line);
        if (parts.size() < 2) {
            report(FlawKind::syntax, line, number, "The line needs a counter and an event.");
            return;
        }
        if (group_words(line).front() != parts[0]) {
            report_tab(line, parts[0], number);
        }
        const auto place = static_cast<std::uint32_t>(group_.inputs.size());
        const Input& input =
            group_.inputs.emplace_back(Input{std::string(parts[0]), std::string(parts[1]), number});
        variables_.try_emplace(input.variable, place);
        by_counter_.try_emplace(std::string(input.counter()), place);
    }

    bool is_defined(std::string_view name) const {
        return variables_.contains(name) || is_likwid_constant(name);
    }

    /// Whether the text is arithmetic on what the group defines, and so no part of a figure's name.
    bool is_arithmetic(std::string_view text) const {
        try {
            const Formula formula = parse_formula(text, Dialect::likwid);
            return formula.nodes.back().op != Op::negate && !text.starts_with('-') &&
                   std::ranges::all_of(formula.nodes, [&](const Node& node) {
                       return node.op != Op::name || is_defined(formula.token(node));
                   });
        } catch (const FormulaError&) {
            return false;
        }
    }

    /// The last word, or as many words as were meant to be the formula.
    std::string_view intended_formula(std::string_view line) const {
        constexpr std::size_t most_words = 200;
        const std::vector<std::string_view> parts = words(line);
        for (const std::string_view word :
             std::span(parts).last(std::min(parts.size() - 1, most_words))) {
            if (is_arithmetic(from_word(line, word))) {
                return from_word(line, word);
            }
        }
        return parts.back();
    }

    void read_metric(std::string_view line, unsigned number) {
        const std::string_view text = intended_formula(line);
        const std::string_view title = trim(line.substr(0, line.size() - text.size()));
        Quantity quantity{.name = std::string(title), .line = number, .written = std::string(text)};
        if (const std::size_t open = title.rfind('[');
            title.ends_with(']') && open != std::string_view::npos) {
            quantity.name = trim(title.substr(0, open));
            quantity.unit = title.substr(open + 1, title.size() - open - 2);
        }
        const std::string_view last_word = group_words(line).back();
        if (last_word.size() > text.size()) {
            report_tab(line, title, number);
        } else if (words(text).size() > 1) {
            Flaw& flaw = report(FlawKind::syntax, title, number,
                                fmt::format("The formula of '{}' contains a space, so LIKWID "
                                            "computes only the part after the last space.",
                                            title));
            flaw.old_text = text;
            flaw.new_text = replace_all(replace_all(text, " ", ""), "\t", "");
        }
        try {
            quantity.formula = parse_formula(text, Dialect::likwid);
        } catch (const FormulaError& error) {
            report(FlawKind::syntax, title, number,
                   fmt::format("The formula of '{}' cannot be read: {}.", title, error.what()));
            return;
        }
        link(quantity, title);
        group_.quantities.push_back(std::move(quantity));
    }

    void link(Quantity& quantity, std::string_view title) {
        Formula& formula = quantity.formula;
        std::vector<std::string> undefined;
        const Input* renamed = nullptr;
        bool is_repairable = true;
        for (Node& node : formula.nodes) {
            const std::string_view name = formula.token(node);
            if (node.op != Op::name || is_likwid_constant(name)) {
                continue;
            }
            if (const auto variable = variables_.find(name); variable != variables_.end()) {
                node.input = variable->second;
                continue;
            }
            if (std::ranges::count(undefined, name) == 0) {
                undefined.emplace_back(name);
            }
            // Options that the formula adds may be meant for the EVENTSET.
            if (const auto counter = by_counter_.find(name); counter != by_counter_.end()) {
                node.input = counter->second;
                renamed = renamed == nullptr ? &group_.inputs[counter->second] : renamed;
            } else {
                is_repairable = false;
            }
        }
        if (undefined.empty()) {
            return;
        }
        Flaw& flaw = report(FlawKind::undefined, title, quantity.line,
                            fmt::format("'{}' uses {}, which the EVENTSET does not define, so "
                                        "LIKWID prints 0 or a wrong value.",
                                        title, some_of(undefined)));
        if (renamed != nullptr) {
            flaw.cause += fmt::format(" A formula must name a counter with its options, as in {}.",
                                      renamed->variable);
        }
        if (is_repairable) {
            flaw.old_text = quantity.written;
            flaw.new_text = formula.respelled([&](const Node& node) {
                return node.input ? group_.inputs[*node.input].variable
                                  : std::string(formula.token(node));
            });
        }
    }

    Sheet& sheet_;
    Definition& group_;
    std::map<std::string, std::uint32_t, std::less<>> variables_;
    std::map<std::string, std::uint32_t, std::less<>> by_counter_;
};

} // namespace

bool looks_like_group(std::string_view text) {
    constexpr std::size_t far_enough = 16 << 10;
    const std::string_view head = text.substr(0, far_enough);
    return head.starts_with("EVENTSET") || contains(head, "\nEVENTSET");
}

Sheet read_likwid_group(const TextFile& file) {
    const std::filesystem::path path(file.name);
    Sheet sheet{.name = path.filename(), .path = file.name};
    sheet.definitions.push_back({.name = path.stem(), .line = 1});
    GroupReader(sheet).read(file.text);
    return sheet;
}

std::vector<GroupFolder> likwid_group_folders(const std::vector<CpuId>& asked) {
    std::vector<GroupFolder> folders;
    for (const DataRow& row : hardware::all_facts("likwid_groups.txt")) {
        folders.push_back({row.text("folder")});
    }
    for (const CpuId& cpu : known_cpus(asked)) {
        for (const DataRow& row : hardware::facts_for("likwid_groups.txt", cpu)) {
            const auto ids = row.list("only ids");
            if (ids.empty() ||
                std::ranges::any_of(ids, [&](auto id) { return in_range(id, cpu); })) {
                std::ranges::find(folders, row.text("folder"), &GroupFolder::name)
                    ->cpus.push_back(cpu);
                break;
            }
        }
    }
    return folders;
}

} // namespace evcheck::derived
