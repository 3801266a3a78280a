// Folders as repositories really are, pipes, and the files that evcheck writes.
#include "eventdb/cpu_models.hpp"
#include "eventdb/database.hpp"
#include "eventdb/support/atomic_file.hpp"
#include "eventdb/support/mapped_text.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

#include <unistd.h>

#include <array>
#include <filesystem>

using namespace evcheck;
using namespace evcheck::test;
namespace fs = std::filesystem;

namespace {

constexpr std::string_view perf_file =
    R"([{"EventName": "A.B", "EventCode": "0x24", "UMask": "0x3f"}])";
constexpr std::string_view likwid_list = "EVENT_A 0x24 PMC\nUMASK_A_B 0x3F\n";
constexpr std::string_view perf_map =
    "Family-model,Version,Filename,EventType\nGenuineIntel-6-4F,v1,broadwellx,core\n";

Database load_for_broadwell(const std::string& path) {
    return load_database({.paths = {path},
                          .sources = {Source::intel, Source::perf, Source::likwid, Source::xml},
                          .cpus = select_cpus("BDX"),
                          .cpus_were_given = true,
                          .all_cpus = true});
}

} // namespace

TEST_CASE("a checkout gives its tables, and the rest is passed over in one note") {
    const TempDir folder;
    folder.write("src/perfmon_broadwellEP_events.txt", likwid_list);
    folder.write("src/perfmon_a15_events.txt", likwid_list);
    for (const char* leftover : {"~", ".orig", ".rej", ".bak"}) {
        folder.write(std::string("src/perfmon_broadwellEP_events.txt") + leftover, likwid_list);
    }
    folder.write("doc/example.md", likwid_list);
    folder.write("tool", "event_list = []\n");
    folder.write("lint.json", "");
    folder.write("settings.json", "{ // not JSON\n");
    const Database database = load_for_broadwell(folder.path());
    REQUIRE(database.tables().size() == 1);
    CHECK(database.tables()[0]->name == "perfmon_broadwellEP_events.txt");
    REQUIRE(database.notes().size() == 1);
    CHECK(mentions(database.notes()[0], "1 table (perfmon_a15_events.txt)"));
    CHECK(mentions(database.notes()[0], "8 files"));

    folder.write("mine.json", R"([{"EventName": "A.B", )");
    CHECK(mentions(error_of([&] { load_for_broadwell(folder.path()); }), "mine.json"));
}

TEST_CASE("of perf's pmu-events folder, only the JSON of the CPU's architecture is read") {
    const TempDir folder;
    folder.write("arch/x86/mapfile.csv", perf_map);
    folder.write("arch/x86/broadwellx/cache.json", perf_file);
    folder.write("arch/x86/broadwellx/cache.json.orig", perf_file);
    folder.write("arch/arm64/mapfile.csv", "0x00000000410fd030,v1,arm/cortex-a53,core\n");
    folder.write("arch/arm64/arm/cortex-a53/cache.json", perf_file);
    folder.write("arch/test/cpu/cache.json", perf_file);
    const Database database = load_for_broadwell(folder.path());
    REQUIRE(database.tables().size() == 1);
    CHECK(database.tables()[0]->name == "broadwellx/cache.json");
}

TEST_CASE("lint fails on a table that the map file lists in vain") {
    const TempDir folder;
    folder.write("mapfile.csv", std::string(perf_map) + "GenuineIntel-6-3F,v1,haswellx,core\n");
    folder.write("broadwellx/cache.json", perf_file);
    const auto lint = [&](const char* cpu) {
        return run_evcheck({"lint", "--tables", folder.path(), "--source", "perf", "--cpu", cpu});
    };
    CHECK(lint("BDX").status == 0);
    CHECK(lint("HSX").status == 1);
    CHECK(mentions(lint("HSX").out, "mapfile.csv:3: error"));
    fs::create_symlink("nowhere", folder.path("broadwellx/memory.json"));
    CHECK(lint("BDX").status == 2);
}

TEST_CASE("a pipe serves as a table, however often it is loaded") {
    std::array<int, 2> ends{};
    REQUIRE(::pipe(ends.data()) == 0);
    REQUIRE(::write(ends[1], perf_file.data(), perf_file.size()) > 0);
    ::close(ends[1]);
    for (int round = 0; round < 2; ++round) {
        CHECK(load_for_broadwell("/dev/fd/" + std::to_string(ends[0]))
                  .tables()
                  .at(0)
                  ->events.size() == 1);
    }
    ::close(ends[0]);
}

TEST_CASE("a large table can still be read after its file is cut short") {
    const TempDir folder;
    const std::string path = folder.write("large.json", std::string(100'000, 'x'));
    const auto text = MappedText::open(path);
    REQUIRE(text);
    fs::resize_file(path, 0);
    CHECK(text->content().text.back() == 'x');
}

TEST_CASE("a large table holds nothing of one that was read before or beside it") {
    const TempDir folder;
    const auto open = [&](std::size_t size, char letter) {
        return MappedText::open(folder.write(std::string(1, letter), std::string(size, letter)));
    };
    REQUIRE(open(900'000, 'a'));
    const auto second = open(100'000, 'b');
    const auto third = open(200'000, 'c');
    REQUIRE((second && third));
    CHECK((second->content().text == std::string(100'000, 'b')));
    CHECK((third->content().text == std::string(200'000, 'c')));
}

TEST_CASE("a rewritten file keeps its links and its mode") {
    const TempDir folder;
    const std::string real = folder.write("real", "the old content");
    const auto mode = fs::perms::owner_all | fs::perms::group_read;
    fs::permissions(real, mode);
    fs::create_symlink("real", folder.path("link"));
    write_file_atomically(folder.path("link"), "second");
    CHECK(fs::is_symlink(folder.path("link")));
    CHECK(read_file(real) == "second");
    CHECK(fs::status(real).permissions() == mode);

    fs::create_hard_link(real, folder.path("twin"));
    write_file_atomically(real, "3rd");
    CHECK(read_file(folder.path("twin")) == "3rd");

    fs::create_symlink("new", folder.path("dangling"));
    write_file_atomically(folder.path("dangling"), "first");
    CHECK(read_file(folder.path("new")) == "first");
    fs::create_symlink("loop", folder.path("loop"));
    CHECK(mentions(error_of([&] { write_file_atomically(folder.path("loop"), ""); }),
                   "symbolic links"));
}
