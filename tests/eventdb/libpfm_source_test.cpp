// The reader of libpfm4's source, against the compiled library and on a small tree of our own.
#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/libpfm/source_pmu.hpp"
#include "eventdb/resolve.hpp"
#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <random>
#include <set>

using namespace evcheck;
using namespace evcheck::test;

namespace {

/// The source of the library that this program has loaded. For another version, set
/// LD_LIBRARY_PATH to its lib/ and EVCHECK_LIBPFM_SOURCE to the tree.
std::optional<std::string> source_of_library() {
    if (const char* given = std::getenv("EVCHECK_LIBPFM_SOURCE")) {
        return given;
    }
    const ProcessResult result = run_process({source_path("scripts/debian-source"), "libpfm4"});
    if (result.status != 0) {
        skip("cannot get the source of libpfm4: " + result.err);
        return std::nullopt;
    }
    return std::string(trim(result.out));
}

/// tests/debian/architectures_test.py has the others, which the installed library lacks.
bool is_for_x86(const std::unique_ptr<Table>& table) {
    return std::ranges::none_of(table->cpus, hardware::has_numbered_events);
}

Database load_libpfm(std::vector<std::string> paths) {
    return load_database(
        {.paths = std::move(paths), .sources = {Source::libpfm}, .all_cpus = true});
}

const Table* table_named(const Database& database, const std::string& name) {
    const auto found = std::ranges::find_if(database.tables(),
                                            [&](const auto& table) { return table->name == name; });
    return found == database.tables().end() ? nullptr : found->get();
}

/// Everything that the API shows, by name. Of two entries with one name, the first counts.
std::map<std::string, std::string> facts_of(const Table& table) {
    std::map<std::string, std::string> facts;
    for (const Event& event : table.events) {
        const LibpfmEntry& entry = *event.libpfm;
        facts.emplace(to_upper(event.name),
                      fmt::format("{} {:x} listed {:x} {:x} {} with {} alias {} {} {} {}",
                                  event.pmu, fmt::join(entry.codes, " "), entry.listed_event,
                                  entry.listed_umask.value_or(0), entry.request,
                                  join(entry.companions, ":"), event.alias_of, entry.is_default,
                                  static_cast<int>(event.pebs), event.description));
    }
    for (const LoadProblem& problem : table.problems) {
        facts.emplace(to_upper(problem.entry), problem.cause);
    }
    return facts;
}

struct SmallTree {
    TempDir folder;

    explicit SmallTree(const std::string& header) {
        folder.write("lib/events/intel_bdw_events.h", header);
        folder.write("lib/priv.h", "#define SIZE(a) (sizeof(a) / sizeof(typeof(*(a))))\n"
                                   "#define INTEL_X86_DFL 0x8\n#define INTEL_X86_ATTR_C 4\n");
        folder.write("lib/pfmlib_intel_bdw.c", R"(#include <stdio.h>
#include "priv.h"
#include "events/intel_bdw_events.h"
static const int models[] = { 0x3d, 79, 0 };
static int is_server(void *this) {
    int ret = pfm_intel_x86_model_detect(this);
    if (ret != PFM_SUCCESS) return ret;
    switch (pfm_intel_x86_cfg.model) { case 79: break; default: return PFM_ERR_NOTSUPP; }
    return PFM_SUCCESS;
}
#define PMU(n) pfmlib_pmu_t n##_support = { .name = #n, .pe = events, .pme_count = SIZE(events), \
    .type = PFM_PMU_TYPE_CORE, .cpu_family = 6, .cpu_models = models, .pmu_detect = is_server, \
    .get_event_encoding[PFM_OS_NONE] = pfm_intel_x86_get_encoding }
PMU(bdw_ep);
)");
    }

    Database load() const { return load_libpfm({folder.path()}); }
};

std::string header_with(const std::string& umasks, const std::string& count = "SIZE(l2)") {
    return "static const intel_x86_umask_t l2[] = {\n" + umasks +
           "};\nstatic const intel_x86_entry_t events[] = {\n"
           "{ .name = \"L2\", .code = 0x24, .cntmsk = 0xf, .ngrp = 1, .modmsk = 1 << "
           "INTEL_X86_ATTR_C,\n"
           "  .umasks = l2, .numasks = " +
           count + " },\n};\n";
}

} // namespace

TEST_CASE("libpfm4's source gives what the compiled library gives, entry by entry") {
    const auto source = source_of_library();
    if (!source) {
        return;
    }
    const Database compiled = load_libpfm({});
    const Database read = load_libpfm({*source});
    std::size_t compared = 0;
    for (const auto& expected : compiled.tables()) {
        CAPTURE(expected->name);
        const Table* table = table_named(read, expected->name);
        REQUIRE(table != nullptr);
        CHECK(to_strings(table->cpus) == to_strings(expected->cpus));
        auto facts = facts_of(*table);
        for (const auto& [name, fact] : facts_of(*expected)) {
            // The library lists the umasks of an event's second definition, and refuses them.
            const auto is_its_event = [&, own = name](const BuildDifference& lost) {
                return starts_with_ignoring_case(own, lost.entry + ":");
            };
            if (facts.contains(name) ||
                std::ranges::none_of(differences_of(*table), is_its_event)) {
                CAPTURE(name);
                CHECK(facts[name] == fact);
                facts.erase(name);
                ++compared;
            }
        }
        CHECK(facts.empty());
    }
    CHECK(std::ranges::count_if(read.tables(), is_for_x86) == std::ssize(compiled.tables()));
    CHECK(compared > 20000);
    std::printf("%zu entries of %zu tables\n", compared, compiled.tables().size());
}

TEST_CASE("libpfm4's source encodes combinations and modifiers as the compiled library does") {
    const auto source = source_of_library();
    if (!source) {
        return;
    }
    const Database read = load_libpfm({*source});
    libpfm::activate_all();
    std::mt19937 random(1);
    std::size_t accepted = 0;
    for (const auto& table : read.tables()) {
        if (!is_for_x86(table)) {
            continue;
        }
        const libpfm::SourcePmu& pmu = *table->as_built->libpfm;
        for (std::size_t round = 0; round < 8 * pmu.events.size(); ++round) {
            const libpfm::SourceEvent& event = pmu.events[round / 8];
            const libpfm::Attributes attributes = libpfm::attributes_of(pmu, event);
            std::set<std::string> parts;
            for (auto count = random() % 3; count > 0 && !event.umasks.empty(); --count) {
                parts.insert(":" + event.umasks[random() % event.umasks.size()].name);
            }
            for (auto count = random() % 3; count > 0 && !attributes.modifiers.empty(); --count) {
                const auto name = attributes.modifiers[random() % attributes.modifiers.size()];
                parts.insert(fmt::format(":{}={}", name, (round + name.size()) % 3));
            }
            const std::string request =
                fmt::format("{}::{}{}", pmu.name, event.name, fmt::join(parts, ""));
            const libpfm::Encoded expected = libpfm::encode(request);
            CAPTURE(request, expected.error);
            CHECK(libpfm::encode(pmu, request).codes == expected.codes);
            accepted += expected.ok() ? 1 : 0;
        }
    }
    CHECK(accepted > 10000);
}

TEST_CASE("an entry of a libpfm4 tree has the line of its value, its counters and its models") {
    const SmallTree tree(header_with(R"({ .uname = "MISS", /* .ucode = 0x100, */
  .udesc = "Two " "parts",
  .ucode = 0x3f00 | (2 << 24), .ucntmsk = 0x4 },
#if 0
{ .uname = "GONE", .ucode = 0x100 },
#endif
{ .uname = "ALL", .ucode = 0xff00, .uflags = INTEL_X86_DFL },
{ .uname = "NEGATIVE", .ucode = 0x100 | 0x80 << 24 },
)"));
    const Database database = tree.load();
    REQUIRE(database.tables().size() == 1);
    const Table& table = *database.tables()[0];
    CHECK(describe(table.cpus) == "broadwell-ep");
    REQUIRE(table.events.size() == 3);
    CHECK(table.events[0].location() ==
          Location{tree.folder.path("lib/events/intel_bdw_events.h"), 4});
    CHECK(table.events[0].raw.config == 0x2003f24);
    CHECK(table.events[0].description == "Two parts");
    CHECK(table.events[0].counters.mask == 0x4);
    CHECK(table.events[1].counters.mask == 0xf);
    CHECK(table.events[2].raw.config == 0xffffffff80000124); // as GCC extends an int
    CHECK(libpfm::find_written(table, "l2:miss").event->places.code.line == 12);
    CHECK(find_by_name(database, table.cpus, "L2:c=3").at(0).event.raw.config == 0x300ff24);
}

TEST_CASE("entries that libpfm4 cannot reach are reported") {
    const std::string two = "{ .uname = \"A\", .ucode = 0x100 },\n";
    const auto effect = [](const std::string& header) {
        const Database database = SmallTree(header).load();
        const Table& table = *database.tables().at(0);
        CHECK(table.events.size() == 1);
        CHECK(table.events.at(0).encoding.umask == 1);
        REQUIRE(differences_of(table).size() == 1);
        CHECK(differences_of(table)[0].line == 3);
        return differences_of(table)[0].effect;
    };
    CHECK(effect(header_with(two + two)) == BuildEffect::repeated);
    CHECK(effect(header_with(two + "{ .uname = \"a\", .ucode = 0x200 },\n")) ==
          BuildEffect::shadowed);
    CHECK(effect(header_with(two + "{ .uname = \"B\", .ucode = 0x200 },\n", "1")) ==
          BuildEffect::lost);
    CHECK(mentions(SmallTree(header_with(two, "2")).load().tables().at(0)->problems.at(0).cause,
                   "reads past their end"));
}

TEST_CASE("C that cannot be read is reported with its line") {
    const auto problem = [](const std::string& umask) {
        const LoadProblem found =
            SmallTree(header_with(umask + "\n")).load().tables().at(0)->problems.at(0);
        return fmt::format("{} {} {}", found.line, found.entry, found.cause);
    };
    CHECK(problem(R"({ .uname = "A", .ucode = 0x1g },)") == "2 L2:A '0x1g' is not a number");
    CHECK(problem(R"({ .uname = "A", .ucode = TYPO },)") == "2 L2:A TYPO is not defined");
    CHECK(problem(R"({ .uname = "A", .ucode = 1 << 40 },)") ==
          "2 L2:A a 32-bit number is shifted by 40");
    CHECK(mentions(problem(R"({ .uname = "A", .uequiv = "A" },)"), "2 L2:A too many"));
    const auto error = [](const std::string& header) {
        return error_of([&] { SmallTree(header).load(); });
    };
    CHECK(mentions(error("\n/* open"), "events.h:2: this comment has no end"));
    CHECK(mentions(error(header_with("{ .uname = \"A\",\n")), "events.h:1: the brackets"));
    CHECK(mentions(error("#include \"intel_bdw_events.h\"\n"), "limit of 64 levels"));
    CHECK(mentions(error("#include \"../../../outside.h\"\n"), "which is missing"));
    std::string doubling = "#define M0 x x\n";
    for (int i = 1; i < 40; ++i) {
        doubling += fmt::format("#define M{} M{} M{}\n", i, i - 1, i - 1);
    }
    CHECK(mentions(error(doubling + "M39\n"), "expands beyond the limit"));
}
