// The pages under results/data/ are links to those in docs/, so a rule is described in one place.
#include "results/report/rule_help.hpp"

#include "eventdb/support/text.hpp"
#include "results/embedded.hpp"
#include "validator/derived/lint_formulas.hpp"
#include "validator/rule_list.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace evcheck {
namespace {

struct ManualPage {
    std::string_view name;
    std::string_view lead; // of the description
    std::string_view advice;
};

constexpr std::string_view table_advice =
    "The alert names the entry, and the right value if one is known. `evcheck fix` writes the "
    "corrections that are certain as a patch. If the entry is meant to be as it is, accept it with "
    "`evcheck lint --write-baseline FILE`, and pass that file as `--baseline`.";

constexpr auto manual_pages = std::to_array<ManualPage>({
    {"rules.md", "", table_advice},
    {"derived.md", "It reports: ", table_advice},
    {"explain.md", "In a command, it reports: ",
     "The alert says what is wrong with the command, and gives a corrected one if there is one. "
     "Run `evcheck explain` on the changed command to check it again."},
    {"conformance.md", "It compares: ",
     "The alert gives both counts, and the table entry that was tested. `evcheck judge` on the "
     "saved result shows every check, and `evcheck report --format bugs` drafts a report for the "
     "table's maintainers."},
});

/// The text under the heading "### NAME".
std::string_view manual_section(std::string_view page, std::string_view name) {
    const std::string heading = fmt::format("\n### {}\n", name);
    const std::size_t start = page.find(heading);
    if (start == std::string_view::npos) {
        return "";
    }
    page.remove_prefix(start + heading.size());
    return trim(page.substr(0, page.find("\n#")));
}

/// The table row that starts with `NAME`: its first cell that is no list of severities.
std::string_view manual_row(std::string_view page, std::string_view name) {
    const std::string lead = fmt::format("\n| `{}` |", name);
    const std::size_t start = page.find(lead);
    if (start == std::string_view::npos) {
        return "";
    }
    page.remove_prefix(start + lead.size());
    for (const std::string_view cell : split(page.substr(0, page.find('\n')), '|')) {
        if (!parse_severity(split(cell, ',').front())) {
            return cell;
        }
    }
    return "";
}

/// The first paragraph that names the rule in brackets.
std::string_view manual_paragraph(std::string_view page, std::string_view name) {
    const std::size_t at = page.find(fmt::format("(`{}`)", name));
    if (at == std::string_view::npos) {
        return "";
    }
    return trim(page.substr(0, page.find("\n\n", at)).substr(page.rfind("\n\n", at) + 1));
}

/// A link to another page leads nowhere outside the manual.
std::string without_links(std::string_view markdown) {
    std::string text(markdown);
    for (std::size_t middle = text.find("]("); middle != std::string::npos;
         middle = text.find("](", middle)) {
        const std::size_t open = text.rfind('[', middle);
        const std::size_t close = text.find(')', middle);
        if (open == std::string::npos || close == std::string::npos) {
            break;
        }
        text.erase(middle, close + 1 - middle).erase(open, 1);
    }
    return text;
}

std::string as_plain_text(std::string_view markdown) {
    std::string text(markdown);
    std::erase_if(text, [](char c) { return c == '`'; });
    return text;
}

} // namespace

std::string_view rule_summary(std::string_view rule) {
    const auto formulas = derived::formula_rules();
    const auto found = std::ranges::find(formulas, rule, &derived::FormulaRule::name);
    return found != formulas.end() ? found->summary : rule_info(rule).summary;
}

RuleHelp rule_help(std::string_view rule) {
    RuleHelp help;
    std::vector<std::string> parts;
    // A few names are both a table rule and a command rule.
    for (const ManualPage& page : manual_pages) {
        const std::string_view all = results_data::text(page.name);
        std::string own = without_links(manual_section(all, rule));
        if (const std::string_view row = manual_row(all, rule); own.empty() && !row.empty()) {
            own = fmt::format("{}{}.", page.lead, without_links(row));
        }
        own = own.empty() && parts.empty() ? without_links(manual_paragraph(all, rule)) : own;
        if (own.empty()) {
            continue;
        }
        if (parts.empty() && !own.starts_with('|')) {
            help.description =
                replace_all(as_plain_text(own.substr(0, own.find("\n\n"))), "\n", " ");
        }
        parts.push_back(
            fmt::format("{}\n\n{} See {} in evcheck's manual.", own, page.advice, page.name));
    }
    help.markdown = join(parts, "\n\n");
    help.text = as_plain_text(help.markdown);
    return help;
}

} // namespace evcheck
