// A code has lost its upper bits.
#include "eventdb/hardware/fact_files.hpp"
#include "validator/bounded.hpp"
#include "validator/numbered/pairing.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

/// The width of an integer that turns `whole` into `part`; 0 if there is none.
unsigned cutting_width(std::uint64_t part, std::uint64_t whole) {
    for (const unsigned width : {32U, 16U, 8U}) {
        if (part != whole && part == (whole & ((std::uint64_t{1} << width) - 1))) {
            return width;
        }
    }
    return 0;
}

const Entry* other_event_with_code(const Entry& entry) {
    for (const Entry* other : bounded(entry.book->with_code(entry.code))) {
        if (other->name != entry.name) {
            return other;
        }
    }
    return nullptr;
}

/// Why the code cannot be all there is; empty if it may be.
std::string_view missing_part(const Entry& entry) {
    const std::uint64_t code = entry.code[Field::event];
    for (const DataRow& row : hardware::facts_for("needed_bits.txt", entry.book->cpus.front())) {
        if ((code & row.bits("with one of")) != 0 && (code & row.bits("needs one of")) == 0) {
            return row.text("what it lacks");
        }
    }
    return {};
}

Observation& report_cut(const Entry& entry, Severity severity, const std::string& headline,
                        Observations& out) {
    const Entry* other = other_event_with_code(entry);
    Observation& observation =
        out.add(entry, severity,
                other == nullptr ? headline + '.'
                                 : fmt::format("{}. What is left is also the code of {}.", headline,
                                               other->event->name));
    observation.headline = headline;
    observation.cause = "cut";
    return observation;
}

void check_cut_pair(const Platform& platform, const Entry& part, const Entry& whole,
                    bool is_reference, Observations& out) {
    const unsigned width = cutting_width(part.code[Field::event], whole.code[Field::event]);
    // Against the better table it needs a second sign: the other may have a stray bit instead.
    const bool is_incomplete = !missing_part(part).empty();
    if (width == 0 || (is_reference && !is_incomplete && other_event_with_code(part) == nullptr)) {
        return;
    }
    Observation& observation = report_cut(
        part, is_incomplete || whole.book->is_vendor() ? Severity::error : Severity::warning,
        fmt::format("{} cuts the code of {} to {} bits: it has {}, where {} has {}",
                    title_of(part.book->source), part.event->name, width,
                    hex(part.code[Field::event]), title_of(whole.book->source),
                    hex(whole.code[Field::event])),
        out);
    observation.expect(whole.code).cite(whole);
    observation.cpus = is_incomplete ? part.book->cpus : platform.cpus;
}

} // namespace

void check_cut_code(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        for (const auto& [reference, copy] :
             is_numbered(*platform.books.front()) ? platform.disagreements : std::vector<Pair>{}) {
            check_cut_pair(platform, *copy, *reference, false, out);
            check_cut_pair(platform, *reference, *copy, true, out);
        }
    }
    for (const Book& book : catalog.books()) {
        for (const Entry& entry :
             is_numbered(book) ? std::span(book.entries) : std::span<const Entry>()) {
            if (const std::string_view lack = missing_part(entry); !lack.empty()) {
                Observation& observation =
                    report_cut(entry, Severity::warning,
                               fmt::format("The code of {} in {}, {}, is cut short: it lacks {}",
                                           entry.event->name, title_of(book.source),
                                           hex(entry.code[Field::event]), lack),
                               out);
                observation.found = describe(Field::event, entry.code[Field::event]);
                observation.fix = "Restore the upper bits. libpfm4's source, given with --tables, "
                                  "may have the whole code.";
            }
        }
    }
}

} // namespace evcheck
