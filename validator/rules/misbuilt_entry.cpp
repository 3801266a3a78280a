// A table's own tool gives an entry other values than those written.
#include "eventdb/loaders/as_built.hpp"
#include "validator/rule.hpp"

#include <map>

namespace evcheck {
namespace {

/// perf's table counts only where Intel's is not loaded: it has lost some extensions too.
const Entry* vendors_entry(const Catalog& catalog, const Entry& entry) {
    const Entries& namesakes = catalog.namesakes(entry);
    const auto found = std::ranges::find_if(namesakes, [&](const Entry* other) {
        return other->book->is_vendor() && other->book->is_reference &&
               other->book->shares_a_cpu_with(*entry.book);
    });
    return found == namesakes.end() ? nullptr : *found;
}

void report_misbuilt(const Catalog& catalog, const Entry& entry, const BuildDifference& difference,
                     Observations& out) {
    const Event& built = *entry.event;
    const Event* written = difference.written.get();
    const Code meant = written == nullptr ? entry.code : code_of(*written);
    const bool has_other_values = meant != entry.code;
    std::string what = "with other values than its table says";
    if (written != nullptr && written->pmu != built.pmu) {
        what = fmt::format("for {}, but its table says {}", built.pmu, written->pmu);
    } else if (has_other_values && !differing_fields(meant, entry.code).empty()) {
        what = fmt::format("with {}, but its table says {}", describe_difference(entry.code, meant),
                           describe_difference(meant, entry.code));
    }
    const Entry* vendors = vendors_entry(catalog, entry);
    const auto vendor_has = [&](const Code& code) {
        return vendors != nullptr && vendors->code == code;
    };
    // What the setup code does is known only for one version of the tool, so it needs the vendor's
    // word.
    const bool is_certain =
        difference.effect == BuildEffect::altered
            ? has_other_values || (written != nullptr && written->pmu != built.pmu)
            : has_other_values && vendor_has(meant);
    const bool is_harmless =
        vendor_has(entry.code) && (written == nullptr || written->pmu == built.pmu);
    // Where the written value is wrong too, it would only confuse.
    if (difference.effect == BuildEffect::altered && has_other_values && vendors != nullptr &&
        !vendor_has(meant) && !differing_fields(vendors->code, entry.code).empty()) {
        what = fmt::format(
            "with {}, but {} gives it {}", describe_difference(entry.code, vendors->code),
            title_of(vendors->book->source), describe_difference(vendors->code, entry.code));
    }
    const std::string headline =
        fmt::format("{} programs {} {}", title_of(entry.book->source), built.name, what);
    Observation& observation = out.add(
        entry,
        is_harmless  ? Severity::note
        : is_certain ? Severity::error
                     : Severity::warning,
        fmt::format("{}: {}.{}", headline, difference.cause,
                    is_harmless ? " The vendor's table agrees with what is programmed." : ""));
    // Where the written value is wrong too, encoding-mismatch supplies the right one.
    if (has_other_values && !is_harmless && (vendors == nullptr || vendor_has(meant))) {
        observation.expect(meant);
    }
    observation.headline = headline;
    observation.fix = is_harmless ? "Write the values that are programmed." : difference.fix;
    observation.cause = fmt::format("{} {}", difference.kind, built.table->name);
    observation.location = Location{built.table->path, difference.cause_line};
    if (difference.cause_line != difference.line) {
        observation.cause += fmt::format(" {}", difference.cause_line);
    }
}

} // namespace

void check_misbuilt_entry(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        std::map<std::pair<const Table*, unsigned>, const BuildDifference*> by_line;
        for (const Table* table : book.tables) {
            for (const BuildDifference& difference : differences_of(*table)) {
                if (difference.effect == BuildEffect::altered ||
                    difference.effect == BuildEffect::unprogrammed) {
                    by_line[{table, difference.line}] = &difference;
                }
            }
        }
        for (const Entry& entry : book.entries) {
            if (const auto found = by_line.find({entry.event->table, entry.event->line});
                found != by_line.end()) {
                report_misbuilt(catalog, entry, *found->second, out);
            }
        }
    }
}

} // namespace evcheck
