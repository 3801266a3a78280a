// How many faults seeded into a source's tables lint catches, and how quiet it is without them.
//
//   seeded_faults PERFMON [SEED [--misses]]
//   seeded_faults --copies SEED TABLES... [--misses]
//
// The first form alters Intel's core files; the second LIKWID's Zen lists, and libpfm4's tables.
#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "lint_trial.hpp"

#include <array>
#include <random>

namespace evcheck::bench {
namespace {

enum class Fault { swap, sibling_umask, shifted_bit, wrong_code, lost_cmask, wrong_request };

constexpr std::array<std::string_view, 6> fault_names{
    "swapped umasks",   "a sibling's umask", "shifted umask bit",
    "wrong event code", "lost cmask",        "wrong offcore request bits"};
constexpr unsigned rounds_in_tree = 60;
constexpr unsigned rounds_alone = 2;

struct Seed {
    Fault fault = Fault::swap;
    std::vector<const Event*> events;
};

class Seeder {
public:
    explicit Seeder(unsigned seed) : random_(seed) {}

    /// Faults of one round stay out of each other's families, so that each is judged alone.
    void begin_round() { taken_.clear(); }

    std::optional<Seed> plant(Table& table, Fault fault, Alterations& alterations) {
        constexpr unsigned attempts = 2000;
        for (unsigned attempt = 0; attempt < attempts; ++attempt) {
            Event& event = table.events[below(table.events.size())];
            const bool is_offcore = event.key.starts_with("OFFCORE_RESPONSE");
            const std::string& place = is_offcore ? event.key : event.family;
            if (event.counters.kind == CounterKind::fixed || !event.encodable ||
                is_offcore != (fault == Fault::wrong_request) || taken_.contains(place)) {
                continue;
            }
            if (auto seed = alter(table, event, fault, alterations)) {
                taken_.insert(place);
                return seed;
            }
        }
        return std::nullopt;
    }

private:
    std::size_t below(std::size_t limit) { return random_() % limit; }

    Event* sibling_of(Table& table, const Event& event) {
        std::vector<Event*> siblings;
        for (Event& other : table.events) {
            if (other.family == event.family && other.encoding.event == event.encoding.event &&
                other.encoding.umask != event.encoding.umask) {
                siblings.push_back(&other);
            }
        }
        return siblings.empty() ? nullptr : siblings[below(siblings.size())];
    }

    std::optional<Seed> alter(Table& table, Event& event, Fault fault, Alterations& alterations) {
        Seed seed{fault, {&event}};
        Encoding wrong = event.encoding;
        switch (fault) {
        case Fault::swap:
        case Fault::sibling_umask:
            if (Event* sibling = sibling_of(table, event)) {
                Encoding other = sibling->encoding;
                std::swap(wrong.umask, other.umask);
                if (fault == Fault::swap) {
                    alterations.set_encoding(*sibling, other);
                    seed.events.push_back(sibling);
                }
            }
            break;
        case Fault::shifted_bit:
            wrong.umask = wrong.umask >= 0x80 || (wrong.umask > 1 && below(2) == 0)
                              ? wrong.umask >> 1U
                              : wrong.umask << 1U;
            break;
        case Fault::wrong_code:
            wrong.event ^= std::uint64_t{1} << below(8);
            break;
        case Fault::lost_cmask:
            wrong.cmask = 0;
            break;
        case Fault::wrong_request:
            wrong.extra ^= wrong.extra == 0 ? 0 : std::uint64_t{1} << below(8);
            break;
        }
        if (wrong == event.encoding) {
            return std::nullopt;
        }
        alterations.set_encoding(event, wrong);
        return seed;
    }

    std::mt19937 random_;
    std::set<std::string> taken_;
};

std::vector<Table*> core_files(const Database& database) {
    std::vector<Table*> files;
    for (const auto& table : database.tables()) {
        if (table->source == Source::intel && table->name.ends_with("_core.json")) {
            files.push_back(table.get());
        }
    }
    return files;
}

bool libpfm_covers(const Database& database, const Table& file) {
    return std::ranges::any_of(database.tables_for(file.cpus.front()), [&](const Table* table) {
        // Every Intel CPU gets at least the handful of architectural events.
        constexpr std::size_t more_than_architectural = 20;
        return table->source == Source::libpfm && table->events.size() > more_than_architectural &&
               table->events.front().pmu == file.core_pmu;
    });
}

std::string_view name_of(Fault fault) {
    return fault_names.at(static_cast<std::size_t>(fault));
}

void score_intel_seeds(const Database& database, const std::set<std::string>& known,
                       const std::vector<Seed>& seeds, Scoreboard& board) {
    const std::vector<Finding> findings = new_findings(database, known);
    for (const auto& [fault, events] : seeds) {
        const Table& table = *events.front()->table;
        std::vector<std::string> labels{libpfm_covers(database, table)
                                            ? "cores that libpfm4 covers"
                                            : "cores that libpfm4 lacks"};
        if (contains(table.name, "novalake")) {
            labels.emplace_back("newest files (Nova Lake)");
        }
        board.add(findings, events, name_of(fault), std::move(labels));
    }
}

void seed_tree(const Database& database, Seeder& seeder, Scoreboard board) {
    fmt::print("Seeded faults caught, with all of Intel's files and libpfm4 loaded:\n");
    const std::set<std::string> known = finding_ids(database);
    for (unsigned round = 0; round < rounds_in_tree; ++round) {
        Alterations alterations;
        std::vector<Seed> seeds;
        seeder.begin_round();
        std::size_t turn = round;
        for (Table* file : core_files(database)) {
            if (auto seed = seeder.plant(*file, static_cast<Fault>(turn++ % fault_names.size()),
                                         alterations)) {
                seeds.push_back(std::move(*seed));
            }
        }
        score_intel_seeds(database, known, seeds, board);
    }
    board.print();
}

void seed_alone(const Database& tree, Seeder& seeder, Scoreboard board) {
    fmt::print("Seeded faults caught, with only the altered file and libpfm4 loaded:\n");
    for (const Table* original : core_files(tree)) {
        const Database database = load_database({.paths = {original->path},
                                                 .cpus = original->cpus,
                                                 .cpus_were_given = true,
                                                 .all_cpus = true});
        const std::set<std::string> known = finding_ids(database);
        for (unsigned round = 0; round < rounds_alone; ++round) {
            Alterations alterations;
            std::vector<Seed> seeds;
            seeder.begin_round();
            for (std::size_t fault = 0; fault < fault_names.size(); ++fault) {
                if (auto seed = seeder.plant(*core_files(database).at(0), static_cast<Fault>(fault),
                                             alterations)) {
                    seeds.push_back(std::move(*seed));
                }
            }
            score_intel_seeds(database, known, seeds, board);
        }
    }
    board.print();
}

/// One fault of each kind in each table and round, wherever it falls on a PMU that evcheck knows.
void seed_copies(const Database& database, std::string_view title,
                 const std::function<bool(const Table&)>& is_chosen, Seeder& seeder,
                 bool shows_misses) {
    constexpr unsigned rounds = 25;
    std::vector<Table*> tables;
    for (const auto& table : database.tables()) {
        if (!table->events.empty() && is_chosen(*table)) {
            tables.push_back(table.get());
        }
    }
    const std::vector<Finding> standing = new_findings(database, {});
    Score flagged;
    for (const Table* table : tables) {
        for (const Event& event : table->events) {
            flagged.add(is_reported(standing, event));
        }
    }
    const std::set<std::string> known = finding_ids(database);
    Scoreboard board(shows_misses);
    for (unsigned round = 0; round < rounds; ++round) {
        Alterations alterations;
        std::vector<Seed> seeds;
        for (Table* table : tables) {
            seeder.begin_round();
            for (const Fault fault :
                 {Fault::swap, Fault::sibling_umask, Fault::shifted_bit, Fault::wrong_code}) {
                if (auto seed = seeder.plant(*table, fault, alterations)) {
                    seeds.push_back(std::move(*seed));
                }
            }
        }
        const std::vector<Finding> findings = new_findings(database, known);
        for (const auto& [fault, events] : seeds) {
            board.add(findings, events, name_of(fault));
        }
    }
    fmt::print("Seeded faults caught in {}:\n", title);
    board.print();
    print_score("unaltered entries that are flagged", flagged);
}

void measure_copies(const std::vector<std::string>& paths, Seeder& seeder, bool shows_misses) {
    const Database database = load_all(paths);
    const auto core_tables = [](Source source, bool on_amd) {
        return [=](const Table& table) {
            const CoreDesign* design = find_core_design(table.cpus.front());
            return table.source == source && design != nullptr &&
                   (design->line == CoreLine::amd) == on_amd &&
                   std::ranges::any_of(table.events, &Event::is_core);
        };
    };
    seed_copies(database, "LIKWID's Zen lists", core_tables(Source::likwid, true), seeder,
                shows_misses);
    seed_copies(database, "libpfm4's tables for AMD's cores", core_tables(Source::libpfm, true),
                seeder, shows_misses);
    seed_copies(database, "libpfm4's tables for Intel's cores", core_tables(Source::libpfm, false),
                seeder, shows_misses);
}

void measure_quiet(const std::string& perfmon) {
    fmt::print("Unaltered entries that draw a warning or error under --source intel:\n");
    const Database database = load_all({perfmon}, {Source::intel});
    const std::vector<Finding> findings = new_findings(database, {});
    Score all;
    std::pair<std::string, Score> worst{"", {0, 1}};
    for (const Table* file : core_files(database)) {
        Score here;
        for (const Event& event : file->events) {
            const bool is_flagged = is_reported(findings, event);
            here.add(is_flagged);
            all.add(is_flagged);
        }
        if (here.hits * worst.second.trials > worst.second.hits * here.trials) {
            worst = {file->name, here};
        }
    }
    print_score("all core files", all);
    print_score("worst: " + worst.first, worst.second);
}

} // namespace
} // namespace evcheck::bench

int main(int count, char** values) try {
    using namespace evcheck::bench;
    const std::vector<std::string> arguments(values + 1, values + count);
    const auto seed = arguments.size() > 1 ? evcheck::parse_number(arguments[1]) : 1;
    if (arguments.empty() || !seed) {
        std::fputs("usage: seeded_faults PERFMON [SEED [--misses]]\n"
                   "       seeded_faults --copies SEED TABLES... [--misses]\n",
                   stderr);
        return 2;
    }
    Seeder seeder(static_cast<unsigned>(*seed));
    const bool shows_misses = arguments.back() == "--misses";
    if (arguments[0] == "--copies" && arguments.size() > 1) {
        std::vector<std::string> paths(arguments.begin() + 2, arguments.end());
        std::erase(paths, "--misses");
        measure_copies(paths, seeder, shows_misses);
        return 0;
    }
    measure_quiet(arguments[0]);
    const evcheck::Database tree = load_all({arguments[0]});
    seed_tree(tree, seeder, Scoreboard(shows_misses));
    seed_alone(tree, seeder, Scoreboard(shows_misses));
} catch (const std::exception& error) {
    std::fprintf(stderr, "seeded_faults: %s\n", error.what());
    return 2;
}
