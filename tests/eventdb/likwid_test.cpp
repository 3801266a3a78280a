// LIKWID's lists as LIKWID builds them. The built values of the small lists are those that
// perl/gen_events.pl of 2026-06-29 gave for them.
#include "eventdb/cpu_models.hpp"
#include "eventdb/database.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/loaders/as_built.hpp"
#include "eventdb/loaders/likwid_generator.hpp"
#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <random>

using namespace evcheck;
using namespace evcheck::test;
namespace fs = std::filesystem;

namespace {

using Texts = std::vector<std::string>;

Database load_lists(const std::string& path) {
    return load_database({.paths = {path}, .sources = {Source::likwid}, .all_cpus = true});
}

Database load_list(const std::string& model, const std::string& text) {
    const TempDir folder;
    return load_lists(folder.write("perfmon_" + model + "_events.txt", text));
}

Texts configs_of(const Database& database) {
    Texts configs;
    for (const Event& event : database.tables().at(0)->events) {
        configs.push_back(event.name + " " + hex(event.raw.config));
    }
    return configs;
}

Texts causes_of(const Database& database) {
    Texts causes;
    for (const BuildDifference& difference : differences_of(*database.tables().at(0))) {
        causes.push_back(
            fmt::format("{} {}: {}", difference.entry, difference.cause_line, difference.kind));
    }
    return causes;
}

/// A checkout in EVCHECK_LIKWID_SOURCE, or Debian's source. Not every mirror has that, so the tests
/// also hold the loader to a record of the generator's output.
std::optional<fs::path> likwid_source() {
    if (const char* given = std::getenv("EVCHECK_LIKWID_SOURCE")) {
        return given;
    }
    const ProcessResult result = run_process({source_path("scripts/debian-source"), "likwid"});
    if (result.status != 0) {
        std::printf("Without LIKWID's source, only the record of gen_events.pl is compared.\n");
        return std::nullopt;
    }
    return trim(result.out);
}

/// The record has the number of rows, and the FNV-1a sum of their lines.
void check_against_record(const std::string& list, const Texts& rows) {
    std::uint64_t sum = 0xcbf29ce484222325;
    for (const char c : join(rows, "\n") + "\n") {
        sum = (sum ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    }
    CHECK(mentions(read_file(source_path("tests/eventdb/likwid_generated.txt")),
                   fmt::format("\n{} | {} | {}\n", list, rows.size(), hex(sum))));
}

/// Bit 8 of the event and the umask's extension may come from further columns.
std::string low_bytes(std::string_view name, std::uint64_t event, std::uint64_t umask) {
    return fmt::format("{} {} {}", name, event & 0xffU, umask & 0xffU);
}

Texts rows_of(const Table& table) {
    Texts rows;
    for (const Event& event : table.events) {
        rows.push_back(low_bytes(event.name, event.encoding.event, event.encoding.umask));
    }
    return rows;
}

/// The rows of the generated header, as NAME, "COUNTERS", event, umask, cfg, cmask and more.
std::vector<Texts> generate(const fs::path& source, const std::string& list) {
    const TempDir folder;
    REQUIRE(
        run_process({"perl", source / "perl/gen_events.pl", list, folder.path("out.h")}).status ==
        0);
    const std::string header = read_file(folder.path("out.h"));
    std::vector<Texts> rows;
    for (const std::string_view line : split(header, '\n')) {
        if (const std::size_t start = line.find("{\""); start != std::string_view::npos) {
            const auto cells = split(line.substr(start + 1), ',');
            rows.emplace_back(cells.begin(), cells.end());
            rows.back()[0] = replace_all(cells[0], "\"", "");
        }
    }
    return rows;
}

} // namespace

TEST_CASE(
    "a LIKWID list gives what its generator builds, and says where that is not what is written") {
    const Database database =
        load_list("broadwellEP", "EVENT_A 0x54 PMC\n"
                                 "UMASK_A_ONE 0x01\n"
                                 "EVENT_B 0x5b PMC\n"
                                 "UMASK_B_FULL 0x02\n"
                                 "EVENT_C 0x5C PMC\n"
                                 "UMASK_C_CUT 0x2a\n"
                                 "UMASK_C_GONE 0xaa\n"
                                 "UMASK_C_TxR 0x01\n"
                                 "UMASK_C.DOT 0x01\n"
                                 "UMASK_C_TAB\t0x01\n"
                                 "UMASK_C_DECIMAL 16\n"
                                 "UMASK_C_TWO 0x01 0x04\n"
                                 "UMASK_C_TWO_OF_NOTHING 0x03 0x00\n"
                                 " # UMASK_C_COMMENT 0x08\n"
                                 "DEFAULT_OPTIONS_C_LIMIT EVENT_OPTION_THRESHOLD=0x1a\n"
                                 "UMASK_C_LIMIT 0x04 # a remark\n");
    CHECK(configs_of(database) == Texts{"A_ONE 0x154", "B_FULL 0x254", "C_CUT 0x25c", "C_TWO 0x15c",
                                        "C_TWO_OF_NOTHING 0x35c", "C_COMMENT 0x85c",
                                        "C_LIMIT 0x100045c"});
    CHECK(causes_of(database) ==
          Texts{"B_FULL 3: lower-case hex", "C_CUT 6: lower-case hex", "C_GONE 7: lower-case hex",
                "C_TxR 8: a lower-case letter in the name", "C.DOT 9: punctuation in the name",
                "C_TAB 10: a tab", "C_DECIMAL 11: a number without \"0x\"",
                "C_TWO 12: two numbers instead of one or three",
                "C_COMMENT 14: a '#' that is not in the first column",
                "C_LIMIT 15: a lower-case letter"});
    CHECK(differences_of(*database.tables()[0])[0].written->encoding.event == 0x5b);
}

TEST_CASE("a corrected LIKWID line keeps its layout and comment") {
    using loaders::correct_likwid_line;
    CHECK(correct_likwid_line("EVENT_TxR   0x5b\tPMC0 | PMC1 # see a") ==
          "EVENT_TXR   0x5B PMC0|PMC1 # see a");
    CHECK(correct_likwid_line("UMASK_A.B  16 0x200000") == "UMASK_A_B  0x10 0x200000 0x00");
    CHECK(
        correct_likwid_line("DEFAULT_OPTIONS_A EVENT_OPTION_EDGE=1, EVENT_OPTION_THRESHOLD=0xa") ==
        "DEFAULT_OPTIONS_A EVENT_OPTION_EDGE=1,EVENT_OPTION_THRESHOLD=0xA");
}

TEST_CASE("what LIKWID never programs is not part of an entry's config") {
    const std::string options = "EVENT_TOR 0x35 CBOX\nDEFAULT_OPTIONS_TOR_A "
                                "EVENT_OPTION_MATCH0=0x10C00181\nUMASK_TOR_A 0x01\n";
    CHECK(configs_of(load_list("graniterapids", options)) == Texts{"TOR_A 0xc0018100000135"});
    CHECK(causes_of(load_list("graniterapids", options)) == Texts{"TOR_A 3: not programmed"});
    CHECK(configs_of(load_list("skylakeX", "EVENT_A 0x83 IBOX\nUMASK_A_B 0x01 0x07 0x02\n")) ==
          Texts{"A_B 0x183"});
    const std::string cmask = "EVENT_A 0x0E PMC\nUMASK_A_B 0x01 0x00 0x02\n";
    CHECK(configs_of(load_list("haswell", cmask)) == Texts{"A_B 0x10e"});
    CHECK(configs_of(load_list("tigerlake", cmask)) == Texts{"A_B 0x200010e"});
    CHECK(causes_of(load_list("tigerlake", cmask)).empty());
}

TEST_CASE("a checkout of LIKWID decides each list's models and counters") {
    const TempDir folder;
    const std::string list = folder.write("src/includes/perfmon_haswell_events.txt",
                                          "EVENT_A 0x01 PMC\nUMASK_A 0x01\nEVENT_B 0x02 "
                                          "XBOX0\nUMASK_B 0x01\nEVENT_C 0x03 UBOX\nUMASK_A 0x01\n");
    CHECK(describe(load_lists(folder.path()).tables().at(0)->cpus) == "haswell");
    folder.write("src/includes/topology.h",
                 "#include <stdio.h>\n#define P6 0x6U\n#define SERVER 0x55U\n");
    folder.write("src/includes/perfmon_own_counters.h",
                 R"(static RegisterMap own_counter_map[N] = { {"PMC0", 1}, {"UBOX0", 2}, };)");
    folder.write("src/perfmon.c", R"(int perfmon_init_maps(void) {
        switch (cpuid_info.family) { case P6: switch (cpuid_info.model) {
            case SERVER: if (cpuid_info.stepping < 5) { eventHash = haswell_arch_events; counter_map = own_counter_map; }
                         break;
            default: ERROR_PRINT("no"); err = -EINVAL; } } })");
    for (const std::string& path : {folder.path(), list}) {
        const Database database = load_lists(path);
        CHECK(to_strings(database.tables().at(0)->cpus) == Texts{"GenuineIntel-6-55-4"});
        CHECK(causes_of(database) == Texts{"B 3: no such counter", "A 6: second definition"});
    }
}

TEST_CASE("LIKWID's own lists load as gen_events.pl builds them") {
    if (const auto source = likwid_source()) {
        const Database database = load_lists(*source / "src/includes");
        std::size_t compared = 0;
        for (const auto& table : database.tables()) {
            if (hardware::has_numbered_events(table->cpus.front())) {
                continue; // tests/debian/architectures_test.py has these
            }
            CAPTURE(table->name);
            Texts built;
            for (const Texts& row : generate(*source, table->path)) {
                built.push_back(low_bytes(row[0], *parse_number(row[2]), *parse_number(row[3])));
            }
            CHECK(rows_of(*table) == built);
            compared += built.size();
        }
        CHECK(compared > 10000);
        std::printf("%zu entries of %zu lists\n", compared, database.tables().size());
    }
    if (has_shared()) {
        const Database database = load_lists(shared_path("tables/likwid"));
        CHECK(database.tables().size() > 25);
        for (const auto& table : database.tables()) {
            check_against_record(table->name, rows_of(*table));
        }
    }
}

TEST_CASE("damaged LIKWID lines are read as gen_events.pl reads them") {
    const Texts sound{"EVENT_AB 0x1C PMC0|PMC1", "UMASK_AB_C 0x2F", "UMASK_AB_D 0x01 0xC0 0x0A"};
    const Texts slips{"a", "x", " ", "\t", ".", "0", "0x", "#", "_", "EVENT_", "UMASK_", "F", ""};
    std::mt19937 random(1);
    std::string text = sound[0] + "\n";
    Texts expected;
    loaders::GeneratedLine event;
    for (int i = 0; i < 20000; ++i) {
        std::string line = sound[random() % sound.size()];
        for (auto count = random() % 3; count > 0; --count) {
            const std::size_t at = random() % line.size();
            const std::size_t length = random() % 2;
            line.replace(at, length, slips[random() % slips.size()]);
        }
        text += line + "\n";
    }
    for (const std::string_view line : words(text, "\n")) {
        loaders::GeneratedLine read = loaders::generate_likwid_line(line);
        if (read.kind == loaders::GeneratedLine::Kind::event) {
            event = read;
        } else if (read.kind == loaders::GeneratedLine::Kind::umask) {
            read.numbers.resize(3);
            expected.push_back(fmt::format("{} \"{}\" {} {}", read.name, event.list,
                                           event.numbers[0], fmt::join(read.numbers, " ")));
        }
    }
    check_against_record("damaged", expected);
    const auto source = likwid_source();
    if (!source) {
        return;
    }
    const TempDir folder;
    const std::vector<Texts> rows = generate(*source, folder.write("perfmon_a_events.txt", text));
    REQUIRE(rows.size() == expected.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
        const auto number = [&](std::size_t column) { return *parse_number(rows[i][column]); };
        CHECK(expected[i] == fmt::format("{} {} {} {} {} {}", rows[i][0], rows[i][1], number(2),
                                         number(3), number(4), number(5)));
    }
}
