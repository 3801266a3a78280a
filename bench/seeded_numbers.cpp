// How many faults seeded into the tables for Arm and POWER lint catches, and how quiet it is
// without them.
//
//   seeded_numbers SEED TABLES... [--misses]
//
// Each round puts one fault for every 200 entries into each core's table of one source.
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"
#include "lint_trial.hpp"

#include <array>
#include <random>

namespace evcheck::bench {
namespace {

enum class Fault { swap, anothers_code, flipped_bit, off_by_one, cut_short };

constexpr std::array<std::string_view, 5> fault_names{"two codes swapped", "another event's code",
                                                      "one bit flipped", "off by one", "cut short"};
constexpr std::size_t seeds_per_source = 300;
constexpr std::size_t entries_per_seed = 200;

/// The core events that one source gives some CPUs.
using Shelf = std::vector<Event*>;

std::vector<Shelf> shelves_of(const Database& database, const hardware::Target& target,
                              Source source) {
    std::map<std::vector<CpuId>, Shelf> by_cpus;
    for (const auto& table : database.tables()) {
        if (table->source != source || table->is_architectural || table->cpus.empty() ||
            &hardware::target_of(table->cpus.front()) != &target) {
            continue;
        }
        for (Event& event : table->events) {
            // An entry without a name claims nothing.
            if (event.is_core() && event.encodable &&
                event.name != fmt::format("r{:x}", event.raw.config)) {
                by_cpus[table->cpus].push_back(&event);
            }
        }
    }
    std::vector<Shelf> shelves;
    shelves.reserve(by_cpus.size());
    for (auto& [cpus, shelf] : by_cpus) {
        shelves.push_back(std::move(shelf));
    }
    return shelves;
}

std::uint64_t faulty_code(Fault fault, std::uint64_t code, std::uint64_t other,
                          std::mt19937& random) {
    switch (fault) {
    case Fault::flipped_bit:
        return code ^ std::uint64_t{1} << random() % 16;
    case Fault::off_by_one:
        return code + 1;
    case Fault::cut_short:
        return code & (code >> 32 != 0 ? 0xffffffff : 0xff);
    default:
        return other;
    }
}

/// The altered entries; none if the fault fits no entry that was tried.
std::vector<const Event*> plant(const Shelf& shelf, Fault fault, std::mt19937& random,
                                Alterations& alterations) {
    for (unsigned attempt = 0; attempt < 100; ++attempt) {
        Event& event = *shelf[random() % shelf.size()];
        Event& other = *shelf[random() % shelf.size()];
        const std::uint64_t code = event.encoding.event;
        const std::uint64_t wrong = faulty_code(fault, code, other.encoding.event, random);
        if (hardware::select_alike(event.table->cpus.front(), code, wrong)) {
            continue;
        }
        alterations.set_encoding(event, {.event = wrong});
        event.other_events.clear();
        if (fault != Fault::swap) {
            return {&event};
        }
        alterations.set_encoding(other, {.event = code});
        other.other_events.clear();
        return {&event, &other};
    }
    return {};
}

void measure_source(const Database& database, const std::vector<Shelf>& shelves,
                    std::mt19937& random, bool shows_misses) {
    const std::set<std::string> known = finding_ids(database);
    const std::vector<Finding> standing = new_findings(database, {});
    Score flagged;
    for (const Shelf& shelf : shelves) {
        for (const Event* event : shelf) {
            flagged.add(is_reported(standing, *event));
        }
    }
    Scoreboard board(shows_misses);
    for (std::size_t round = 0; board.trials() < seeds_per_source; ++round) {
        Alterations alterations;
        std::vector<std::pair<Fault, std::vector<const Event*>>> seeds;
        for (const Shelf& shelf : shelves) {
            for (std::size_t share = 0; share < shelf.size(); share += entries_per_seed) {
                const auto fault = static_cast<Fault>((round + seeds.size()) % fault_names.size());
                seeds.emplace_back(fault, plant(shelf, fault, random, alterations));
            }
        }
        const std::vector<Finding> findings = new_findings(database, known);
        for (const auto& [fault, events] : seeds) {
            // An entry that was flagged before proves nothing.
            if (!events.empty() && !is_reported(standing, *events.front())) {
                board.add(findings, events, fault_names.at(static_cast<std::size_t>(fault)));
            }
        }
    }
    board.print();
    print_score("unaltered entries that are flagged", flagged);
}

/// Lint takes its time over the tables of other architectures too.
Database only_for(const hardware::Target& target, const std::vector<std::string>& paths) {
    LoadRequest request{.paths = paths, .cpus = known_cpus()};
    std::erase_if(request.cpus,
                  [&](const CpuId& cpu) { return &hardware::target_of(cpu) != &target; });
    return load_database(request);
}

} // namespace
} // namespace evcheck::bench

int main(int count, char** values) try {
    using namespace evcheck;
    std::vector<std::string> paths(values + 1, values + count);
    const bool shows_misses = std::erase(paths, "--misses") != 0;
    const auto seed = paths.size() > 1 ? parse_number(paths.front()) : std::nullopt;
    if (!seed) {
        std::fputs("usage: seeded_numbers SEED TABLES... [--misses]\n", stderr);
        return 2;
    }
    paths.erase(paths.begin());
    std::mt19937 random(static_cast<unsigned>(*seed));
    for (const hardware::Target* target : hardware::targets()) {
        if (target->code_form != hardware::CodeForm::number) {
            continue;
        }
        const Database database = bench::only_for(*target, paths);
        for (const SourceInfo& source : all_sources()) {
            if (const auto shelves = bench::shelves_of(database, *target, source.source);
                !shelves.empty()) {
                fmt::print("Seeded faults caught in {}'s tables for {}:\n", source.title,
                           target->title);
                bench::measure_source(database, shelves, random, shows_misses);
            }
        }
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "seeded_numbers: %s\n", error.what());
    return 2;
}
