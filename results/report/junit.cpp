// JUnit XML. It knows no doubtful outcome, so whatever is undecided is "skipped", never passed.
#include "eventdb/support/text.hpp"
#include "results/finding_text.hpp"
#include "results/report/formats.hpp"
#include "results/report/markup.hpp"

#include <fmt/core.h>
#include <pugixml.hpp>

#include <sstream>

namespace evcheck {
namespace {

void set(pugi::xml_node node, const char* name, std::string_view value) {
    node.append_attribute(name) = one_line(value).c_str();
}

pugi::xml_node add_suite(pugi::xml_node root, std::string_view name) {
    pugi::xml_node suite = root.append_child("testsuite");
    set(suite, "name", name);
    return suite;
}

pugi::xml_node add_case(pugi::xml_node suite, std::string_view group, std::string_view name) {
    pugi::xml_node test = suite.append_child("testcase");
    set(test, "classname", group);
    set(test, "name", name);
    return test;
}

pugi::xml_node add_status(pugi::xml_node test, const char* status, std::string_view message) {
    pugi::xml_node node = test.append_child(status);
    set(node, "message", message);
    return node;
}

void set_lines(pugi::xml_node node, std::string_view text) {
    std::string lines;
    for (const std::string_view line : words(text, "\n")) {
        lines += one_line(line);
        lines += '\n';
    }
    node.text() = lines.c_str();
}

void add_findings(pugi::xml_node suite, const std::vector<Finding>& findings) {
    if (findings.empty()) {
        add_case(suite, "findings", "no findings");
    }
    for (const Finding& finding : findings) {
        const std::string name =
            finding.events.empty()
                ? finding.id
                : fmt::format("{} ({})", first_few(finding.events, 1), finding.id);
        const pugi::xml_node test = add_case(suite, finding.rule, name);
        if (finding.location) {
            set(test, "file", finding.location->file);
            if (finding.location->line != 0) {
                set(test, "line", std::to_string(finding.location->line));
            }
        }
        const std::string message =
            fmt::format("{}: {}", to_string(finding.severity), finding.message);
        set_lines(
            add_status(test, finding.severity == Severity::error ? "failure" : "skipped", message),
            render_finding(finding));
    }
}

void add_checks(pugi::xml_node root, const CurrentResult& current) {
    const SavedResult& result = *current.result;
    const pugi::xml_node suite =
        add_suite(root, fmt::format("{} on {}", result.label(), model_name(result.cpu)));
    // CI systems tell test cases apart by name.
    std::map<std::string, unsigned> seen;
    for (const Check* check : current.checks) {
        std::string name = title_of(*check);
        if (const unsigned count = ++seen[name]; count > 1) {
            name += fmt::format(" ({})", count);
        }
        const pugi::xml_node test = add_case(suite, result.label(), name);
        if (check->verdict != Verdict::pass) {
            add_status(test, check->verdict == Verdict::fail ? "failure" : "skipped",
                       fmt::format("{}: {}", to_string(check->verdict), check->reason));
        }
    }
}

void add_totals(pugi::xml_node root) {
    for (const auto& [attribute, status] : {std::pair{"tests", ""},
                                            {"failures", "failure"},
                                            {"errors", "error"},
                                            {"skipped", "skipped"}}) {
        unsigned total = 0;
        for (pugi::xml_node suite : root.children()) {
            unsigned count = 0;
            for (const pugi::xml_node& test : suite.children()) {
                count += *status == '\0' || test.child(status) ? 1 : 0;
            }
            suite.append_attribute(attribute) = count;
            total += count;
        }
        root.append_attribute(attribute) = total;
    }
}

} // namespace

std::string render_junit(const ReportInputs& inputs, const Matrix& matrix) {
    pugi::xml_document document;
    const pugi::xml_node root = document.append_child("testsuites");
    set(root, "name", "evcheck");
    if (inputs.finding_documents > 0) {
        add_findings(add_suite(root, "findings"), inputs.findings);
    }
    for (const CurrentResult& current : matrix.current) {
        add_checks(root, current);
    }
    if (!matrix.undecided.empty()) {
        const pugi::xml_node suite = add_suite(root, "hosts without a hardware verdict");
        for (const UndecidedHosts& item : matrix.undecided) {
            for (const std::string& host : item.hosts) {
                add_status(add_case(suite, item.model, host), "skipped",
                           fmt::format("{}: {}", item.state, item.reason));
            }
        }
    }
    if (!inputs.damaged.empty()) {
        const pugi::xml_node suite = add_suite(root, "files that could not be read");
        for (const DamagedFile& file : inputs.damaged) {
            add_status(add_case(suite, "input", file.file), "error", file.message);
        }
    }
    add_totals(root);
    std::ostringstream text;
    document.save(text, "  ");
    return std::move(text).str();
}

} // namespace evcheck
