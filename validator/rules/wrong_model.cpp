// A table serves several models, and holds what is true of only some of them.
#include "validator/blame.hpp"
#include "validator/equivalence.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

/// The vendor's entry for another model that the copy also serves, if the copy agrees with it.
const Entry* rightful_owner(const Catalog& catalog, const Platform& platform, const Pair& pair) {
    for (const Entry* other : catalog.namesakes(*pair.copy)) {
        const Book& book = *other->book;
        if (book.is_vendor() && book.is_reference && book.shares_a_cpu_with(*pair.copy->book) &&
            std::ranges::find(platform.books, &book) == platform.books.end() &&
            compare_entries(*other, *pair.copy).likeness == Likeness::same) {
            return other;
        }
    }
    return nullptr;
}

/// The vendor writes one file for each core design, so a map file that mixes designs has slipped.
void check_map(const Book& book, Observations& out) {
    std::map<std::string_view, std::vector<CpuId>> by_design;
    for (const CpuId& cpu : book.cpus) {
        if (const CoreDesign* design = find_core_design(cpu, book.pmu)) {
            by_design[design->name].push_back(cpu);
        }
    }
    if (by_design.size() < 2) {
        return;
    }
    std::vector<std::string> parts;
    parts.reserve(by_design.size());
    for (const auto& [design, cpus] : by_design) {
        parts.push_back(fmt::format("{} for {}", design, join(to_strings(cpus), ", ")));
    }
    const Table& table = *book.tables.front();
    Observation& observation =
        out.add(table, 0, "", Severity::warning,
                fmt::format("{} is given to models with different core designs: {}.", table.name,
                            join(parts, "; ")));
    observation.identity = observation.found = table.name;
    observation.fix = "Check the rows of mapfile.csv that name this table.";
}

} // namespace

void check_wrong_model(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        if (book.is_core && book.info().authority == Authority::vendor) {
            check_map(book, out);
        }
    }
    for (const Platform& platform : catalog.platforms()) {
        for (const Pair& pair : platform.disagreements) {
            const Entry* owner = pair.reference->book->is_vendor()
                                     ? rightful_owner(catalog, platform, pair)
                                     : nullptr;
            if (owner == nullptr) {
                continue;
            }
            Blame blame = assign_blame(catalog, out, platform, pair);
            if (blame.side == Side::reference) {
                continue;
            }
            blame.side = Side::copy;
            const Event& event = *pair.copy->event;
            Observation& observation = observe_disagreement(
                out, platform, {pair}, blame, false,
                fmt::format("{} uses its table {} for {}, but there {} has the encoding that is "
                            "right for {}.",
                            title_of(event.source()), event.table->name, describe(platform.cpus),
                            event.name, describe(owner->book->cpus)));
            observation.cite(*owner).cause = event.table->name;
            observation.fix = fmt::format(
                "Give {} entries of its own; a change to the shared ones would break {}.",
                describe(platform.cpus), describe(owner->book->cpus));
        }
    }
}

} // namespace evcheck
