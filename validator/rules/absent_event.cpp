// A table gives a core an event that the vendor's list of all its events lacks.
#include "validator/numbered/pairing.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

/// The vendor's entry with this name and code for another core, the one nearest in its id.
const Entry* listed_elsewhere(const Catalog& catalog, const Entry& entry, const Book& vendor) {
    const Entry* nearest = nullptr;
    const auto distance = [&](const Entry* other) {
        const auto [low, high] =
            std::minmax(other->book->cpus.front().model, vendor.cpus.front().model);
        return std::pair(!other->book->shares_a_cpu_with(*entry.book), high - low);
    };
    for (const Entry* other : catalog.namesakes(entry)) {
        if (other->book->source == vendor.source && other->code == entry.code &&
            (nearest == nullptr || distance(other) < distance(nearest))) {
            nearest = other;
        }
    }
    return nearest;
}

void report_absent(const Catalog& catalog, const Platform& platform, const Entry& entry,
                   const Book& vendor, Observations& out) {
    const std::string core = describe(platform.cpus);
    const std::string headline =
        fmt::format("{} gives {} the event {} ({}), which {}'s list for that core lacks",
                    title_of(entry.book->source), core, entry.event->name,
                    hex(entry.code[Field::event]), title_of(vendor.source));
    Observation& observation =
        out.add(entry, Severity::warning,
                headline + ". An event that a core lacks opens without an error, and counts zero.");
    observation.headline = headline;
    observation.cpus = platform.cpus;
    observation.cause = "absent";
    observation.found = describe(Field::event, entry.code[Field::event]);
    observation.fix = entry.book->cpus == platform.cpus
                          ? "Remove each such entry, unless the core's manual has it."
                          : fmt::format("Give {} a table of its own, without them.", core);
    if (const Entry* elsewhere = listed_elsewhere(catalog, entry, vendor)) {
        observation.cite(*elsewhere);
    }
}

} // namespace

void check_absent_event(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        const Book& vendor = *platform.books.front();
        // perf's tables leave out what the kernel names itself.
        if (!is_numbered(vendor) || vendor.info().authority != Authority::vendor ||
            vendor.tables.front()->is_architectural) {
            continue;
        }
        for (const Book* book : platform.books) {
            for (const Entry& entry : book->entries) {
                if (entry.event->encodable && vendor.with_code(entry.code).empty() &&
                    vendor.find(entry.name) == nullptr && out.suspicion(entry) == nullptr) {
                    report_absent(catalog, platform, entry, vendor, out);
                }
            }
        }
    }
}

} // namespace evcheck
