// Every bug report that the public tables, groups and presets give, held to lint's own JSON.
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "report_mails.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

namespace evcheck::test {
namespace {

/// Where a project keeps what a shared folder holds.
struct Checkout {
    std::string_view folder;
    std::string_view shared;
};

constexpr auto checkouts = std::to_array<Checkout>({
    {"intel", "tables/intel-perfmon"},
    {"perf/tools/perf/pmu-events/arch/x86", "tables/perf-pmu-events"},
    {"likwid/src/includes", "tables/likwid"},
    {"likwid/groups", "derived/likwid/groups"},
    {"papi/src", "derived/papi"},
});

/// Without blanks and Markdown's escapes, since a mail may break a long name.
std::string squeezed(std::string_view text) {
    std::string rest(text);
    std::erase_if(rest, [](char c) { return c == ' ' || c == '\n' || c == '\\' || c == '*'; });
    return rest;
}

std::vector<std::string> list_items(const std::string& report) {
    const std::string text = replace_all(
        replace_all(report.substr(0, report.find("Other evidence")), "\n* ", "\f"), "\n- ", "\f");
    std::vector<std::string> items;
    std::ranges::transform(words(text, "\f"), std::back_inserter(items), squeezed);
    return items;
}

void check_entries(const Json& finding, const std::string& source, const std::string& report) {
    std::set<std::string> names;
    for (const Json& entry : finding.at("evidence")) {
        if (entry.value("faulty", false) && entry.at("source") == source) {
            names.insert(entry.value("event", ""));
        }
    }
    const std::string subject = unwrapped(report.substr(0, report.find("\n\n")));
    CHECK_FALSE(mentions(subject, "..."));
    if (!names.empty()) { // else the question goes to the other side of a disagreement
        const bool is_counted = names.size() > 1;
        CHECK(contains(subject, fmt::format("({} entries)", names.size())) == is_counted);
        CHECK(contains(unwrapped(report), fmt::format("In all, {} entries", names.size())) ==
              is_counted);
    }
    const std::string all = squeezed(report);
    for (const std::string& name : names) {
        CHECK(contains(all, squeezed(name)));
    }
    const std::vector<std::string> items = list_items(report);
    for (const Json& correction : finding.value("corrections", Json::array())) {
        const std::string name = correction.at("event");
        const std::string field = correction.at("field");
        const std::string value = field + correction.at("new").get<std::string>();
        if (names.contains(name) && (field == "event" || field == "umask" || field == "config1")) {
            INFO(name << ' ' << value);
            CHECK(std::ranges::any_of(items, [&](const std::string& item) {
                const std::size_t right = std::min(
                    {item.find("expected"), item.find("suggested"), item.find("theothertablehas")});
                return contains(item, name) && item.find(value, right) != std::string::npos;
            }));
        }
    }
}

/// Runs the report's search in the project's checkout. False if it has none.
bool check_search(const Json& finding, const std::string& report, const std::string& root) {
    const std::size_t part = report.find("To reproduce");
    const std::size_t start = std::min(report.find("awk ", part), report.find("sed ", part));
    if (start == std::string::npos) {
        return false;
    }
    const ProcessResult result = run_process(
        {"sh", "-c", fmt::format("cd {} && {}", shell_quote(root), command_at(report, start))});
    INFO(result.err << result.out);
    CHECK_FALSE(result.out.empty());
    const Json& first = finding.at("evidence").at(0);
    if (first.contains("config") && root.ends_with(first.at("source").get<std::string>())) {
        CHECK(contains_ignoring_case(result.out, first.at("event").get<std::string>()));
    }
    return true;
}

/// git follows no link, so it is run in the shared folder itself.
void check_patch_applies(const std::string& source, const std::string& patch) {
    const std::string path = source + patch.substr(std::string_view("--- a").size());
    const auto* checkout = std::ranges::find_if(
        checkouts, [&](const Checkout& each) { return path.starts_with(each.folder); });
    REQUIRE(checkout != checkouts.end());
    const ProcessResult result =
        run_process({"git", "-C", shared_path(std::string(checkout->shared)), "apply", "--check",
                     fmt::format("-p{}", std::ranges::count(checkout->folder, '/') + 1)},
                    {.input = patch});
    INFO(result.err);
    CHECK(result.status == 0);
}

TEST_CASE("each report on the public tables is whole, and its commands and patch work") {
    if (!has_shared()) {
        return;
    }
    const TempDir folder;
    std::vector<std::string> tables;
    for (const Checkout& checkout : checkouts) {
        const std::filesystem::path link = folder.path(std::string(checkout.folder));
        std::filesystem::create_directories(link.parent_path());
        std::filesystem::create_directory_symlink(shared_path(std::string(checkout.shared)), link);
        tables.insert(tables.end(), {"--tables", shared_path(std::string(checkout.shared))});
    }
    tables.insert(tables.begin(), {"lint", "--json"});
    const std::string lint = run_evcheck(tables).out;
    folder.write("in/lint.json", lint);
    const std::string recordings = source_path("results/recordings/");
    folder.write(
        "in/judged.json",
        run_evcheck({"judge", recordings + "local-bit12.txt", recordings + "local-bit14.txt",
                     recordings + "remote-bit13.txt", "--cpu", "westmere-ex", "--tables",
                     shared_path("tables/intel-perfmon"), "--json"})
            .out);
    const Json document = Json::parse(lint);
    std::map<std::string, const Json*> findings;
    for (const Json& finding : document.at("findings")) {
        findings[finding.at("id").get<std::string>()] = &finding;
    }

    const auto reports = write_bugs(folder);
    const std::string index = read_file(folder.path("out/index.markdown"));
    int encodings = 0;
    int searches = 0;
    int patches = 0;
    std::vector<std::string> measured;
    for (const auto& [name, text] : reports) {
        INFO(name);
        const std::string stem = name.substr(0, name.rfind('.'));
        const std::string source = name.substr(0, name.find('-'));
        const Json& finding = *findings.at(stem.substr(source.size() + 1));
        CHECK(mentions(index, fmt::format("]({})", name)));
        CHECK(text.size() <= 65'536); // GitHub's limit for an issue
        for (const char* unwanted :
             {"/usr/", "shared/", "likewise", "more are affected", "counters none", "--verbose"}) {
            CHECK_FALSE(contains(unwrapped(text), unwanted));
        }
        if (name.ends_with(".txt")) {
            check_mail_form(text);
        }
        check_entries(finding, source, text);
        CHECK((contains(text, "Proposed change") || contains(text, "If it is a mistake")));
        // Where no side is known to be wrong, no value is recommended.
        CHECK((!finding.at("source").is_null() || !contains(text, "suggested")));
        CHECK(contains(text, "The patch is partial") == finding.contains("unpatched"));
        if (contains(text, "Measurements")) {
            measured.push_back(finding.at("events").at(0));
        }
        if (source == "libpfm") {
            encodings += run_libpfm_reproducers(text);
        } else {
            searches += check_search(finding, text, folder.path(source)) ? 1 : 0;
        }
        if (finding.contains("patch")) {
            const std::string holder =
                contains(text, "--- a/") ? text : read_file(folder.path("out/" + stem + ".patch"));
            check_patch_applies(source, holder.substr(holder.find("--- a/")));
            ++patches;
        }
    }
    CHECK(measured ==
          std::vector<std::string>{"OFFCORE_RESPONSE_0:LOCAL_DRAM_AND_REMOTE_CACHE_HIT"});
    CHECK(encodings > 20);
    CHECK(searches > 200);
    CHECK(patches > 40);
}

} // namespace
} // namespace evcheck::test
