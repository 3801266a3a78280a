// Puts defects from the tables' histories back, one incident at a time, and counts those that lint
// catches. DEFECTS has the tab-separated columns source, incident, kind, table, event, field, wrong
// and right.
//
//   fixed_defects DEFECTS TABLES...
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"
#include "lint_trial.hpp"

namespace evcheck::bench {
namespace {

struct Row {
    std::string_view source, incident, kind, table, event, field, wrong, right;
};

/// Worst first: an incident counts as the best of its rows.
enum class Outcome {
    absent,    // the table, the entry or the corrected value is not there to alter
    invisible, // it could be put back, but in something that the loader cannot see
    put_back,
    still_there, // the loaded table has never been corrected
};

std::uint64_t counter_mask(std::string_view text) {
    std::uint64_t mask = 0;
    for (const std::string_view counter : words(text, ",|")) {
        const std::size_t digits = counter.find_first_of("0123456789");
        mask |= digits == std::string_view::npos
                    ? 0
                    : std::uint64_t{1} << (parse_number(counter.substr(digits)).value_or(0) % 64);
    }
    return mask;
}

/// For Intel's and LIKWID's files, which have a column for each field.
Outcome put_back_column(const Row& row, Event& event, Alterations& alterations) {
    if (row.field == "Counter" || row.field == "counters") {
        const bool is_there = event.counters.mask == counter_mask(row.wrong);
        alterations.edit(event).counters.mask = counter_mask(row.wrong);
        return is_there ? Outcome::absent : Outcome::put_back;
    }
    const std::map<std::string_view, std::uint64_t Encoding::*> numbers{
        {"EventCode", &Encoding::event},    {"event", &Encoding::event},
        {"UMask", &Encoding::umask},        {"umask", &Encoding::umask},
        {"UMaskExt", &Encoding::umask_ext}, {"FCMask", &Encoding::fc_mask},
        {"PortMask", &Encoding::port_mask}, {"MSRValue", &Encoding::extra},
        {"cmask_col", &Encoding::cmask},    {"opt_threshold", &Encoding::cmask}};
    const std::map<std::string_view, bool Encoding::*> flags{
        {"EdgeDetect", &Encoding::edge},
        {"opt_edge", &Encoding::edge},
        {"AnyThread", &Encoding::any_thread},
        {"opt_anythread", &Encoding::any_thread},
        {"opt_invert", &Encoding::invert}};
    const auto value = parse_number(row.wrong);
    Encoding wrong = event.encoding;
    if (value && numbers.contains(row.field)) {
        wrong.*numbers.at(row.field) = *value;
    } else if (value && flags.contains(row.field)) {
        wrong.*flags.at(row.field) = *value != 0;
    }
    if (wrong == event.encoding) {
        return Outcome::absent;
    }
    alterations.set_encoding(event, wrong);
    return Outcome::put_back;
}

/// libpfm4's `code` and `ucode` are bits of the event select, or the MSR value shifted up by 8.
Outcome put_back_code(const Row& row, Table& table, Event& event, Alterations& alterations) {
    const std::uint64_t wrong = parse_number(row.wrong).value_or(0);
    const std::uint64_t right = parse_number(row.right).value_or(0);
    const bool is_amd = table.cpus.front().vendor != Vendor::intel;
    const bool is_msr = row.field == "ucode" && event.encoding.extra != 0 && event.is_core();
    const auto place = [&](std::uint64_t value) {
        const std::uint64_t on_amd =
            row.field == "ucode" ? value << 8U : (value & 0xffU) | (value >> 8U << 32U);
        const std::uint64_t in_select = is_amd ? on_amd : value;
        return is_msr ? value >> 8U : in_select;
    };
    RawConfig raw = event.raw;
    std::uint64_t& word = is_msr ? raw.config1 : raw.config;
    const std::uint64_t changed = place(wrong) ^ place(right);
    if ((word & changed) != (place(right) & changed)) {
        return (word & changed) == (place(wrong) & changed) ? Outcome::still_there
                                                            : Outcome::absent;
    }
    word ^= changed;
    alterations.set_encoding(event, unpack(raw, builtin_pmu(table.cpus.front(), event.pmu)));
    if (row.field == "code") {
        event.libpfm->listed_event = wrong;
    } else {
        event.libpfm->listed_umask = is_amd ? wrong : wrong >> 8U;
    }
    for (OffcoreTerm& term : table.offcore_terms) {
        if (is_msr && row.event.substr(row.event.find(':') + 1) == term.name) {
            alterations.set_value(term, wrong >> 8U);
        }
    }
    return Outcome::put_back;
}

Outcome put_back_libpfm(const Row& row, Table& table, Event& event, Alterations& alterations) {
    if (row.field == "code" || row.field == "ucode") {
        return put_back_code(row, table, event, alterations);
    }
    // Only a source tree shows counter masks. The bits from 32 up are the fixed counters.
    if (row.field.ends_with("cntmsk") && event.counters.mask != 0) {
        alterations.edit(event).counters.mask = parse_number(row.wrong).value_or(0) & 0xffffffffU;
        return Outcome::put_back;
    }
    const bool was_precise = contains(row.wrong, "PEBS");
    if (was_precise == contains(row.right, "PEBS")) {
        return Outcome::invisible;
    }
    if (was_precise == (event.pebs >= Pebs::yes)) {
        return Outcome::still_there;
    }
    alterations.edit(event).pebs = was_precise ? Pebs::yes : Pebs::no;
    return Outcome::put_back;
}

bool is_table_of(const Row& row, const Table& table) {
    return to_string(table.source) == row.source &&
           (table.source == Source::libpfm ? table.name == row.table
                                           : table.path.ends_with(row.table));
}

/// Nothing if the incident cannot be put back.
std::optional<bool> is_caught(const Database& database, const std::set<std::string>& known,
                              const std::vector<Row>& rows) {
    Alterations alterations;
    std::map<Outcome, std::vector<const Event*>> touched;
    for (const Row& row : rows) {
        for (const auto& table : database.tables()) {
            if (!is_table_of(row, *table)) {
                continue;
            }
            for (Event& event : table->events) {
                if (event.name == row.event || (event.libpfm && event.family == row.event)) {
                    touched[event.libpfm ? put_back_libpfm(row, *table, event, alterations)
                                         : put_back_column(row, event, alterations)]
                        .push_back(&event);
                }
            }
        }
    }
    for (const Outcome outcome : {Outcome::put_back, Outcome::still_there}) {
        if (touched.contains(outcome)) {
            const std::vector<Finding> findings = new_findings(
                database, outcome == Outcome::put_back ? known : std::set<std::string>());
            return std::ranges::any_of(touched[outcome], [&](const Event* event) {
                return is_reported(findings, *event);
            });
        }
    }
    return touched.contains(Outcome::invisible) ? std::optional(false) : std::nullopt;
}

void run(const TextFile& defects, const Database& database) {
    std::map<std::pair<std::string_view, std::string_view>, std::vector<Row>> incidents;
    for (const std::string_view line : words(defects.text, "\n")) {
        const std::vector<std::string_view> cell = split(line, '\t');
        if (cell.size() != 8) {
            throw FileError({defects.name},
                            fmt::format("a row does not have eight columns: {}", line));
        }
        if (cell[0] != "source") {
            incidents[{cell[0], cell[1]}].push_back(
                {cell[0], cell[1], cell[2], cell[3], cell[4], cell[5], cell[6], cell[7]});
        }
    }
    const std::set<std::string> known = finding_ids(database);
    std::map<std::string, Score> scores;
    for (const auto& [key, rows] : incidents) {
        const auto caught = is_caught(database, known, rows);
        const Row& row = rows.front();
        if (caught) {
            scores["all"].add(*caught);
            scores[fmt::format("source: {}", row.source)].add(*caught);
        }
        if (!caught || !*caught) {
            fmt::print("{}: {} {} {} {} {} for {}\n", caught ? "missed" : "not put back",
                       row.source, row.table, row.event, row.field, row.wrong, row.right);
        }
    }
    fmt::print("Incidents caught, of the {} in {} that can be put back:\n", scores["all"].trials,
               incidents.size());
    for (const auto& [label, score] : scores) {
        print_score(label, score);
    }
}

} // namespace
} // namespace evcheck::bench

int main(int count, char** values) try {
    if (count < 3) {
        std::fputs("usage: fixed_defects DEFECTS TABLES...\n", stderr);
        return 2;
    }
    evcheck::bench::run(evcheck::read_text_file(values[1]),
                        evcheck::bench::load_all({values + 2, values + count}));
} catch (const std::exception& error) {
    std::fprintf(stderr, "fixed_defects: %s\n", error.what());
    return 2;
}
