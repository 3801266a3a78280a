// libpfm4 lists one value for an entry and encodes another.
#include "validator/rule.hpp"

namespace evcheck {
namespace {

void report(const Entry& entry, std::uint64_t listed, std::uint64_t encoded, std::string_view place,
            Observations& out) {
    const std::string& alias = entry.event->alias_of;
    Observation& observation = out.add(
        entry, Severity::warning,
        fmt::format("libpfm4 lists {} with {} {}, but encodes it without {}{}.", entry.event->name,
                    place, hex(listed), bit_words(listed & ~encoded),
                    alias.empty() ? ""
                                  : fmt::format(", because it is declared equal to {}", alias)));
    observation.found = fmt::format("{} {}, with the default umasks", place, hex(encoded));
    observation.expected = "the same bits in the list and in the encoding";
    observation.fix = "List the value that is encoded, or encode the value that is listed.";
}

/// Default umasks may add bits, but none of the listed ones may be lost.
void check_entry(const Entry& entry, const LibpfmEntry& libpfm, Observations& out) {
    if (!libpfm.listed_umask || !entry.event->encodable || !entry.is_programmable) {
        return;
    }
    const std::uint64_t listed = *libpfm.listed_umask;
    const std::uint64_t extra = entry.code[Field::extra];
    if (entry.is_offcore) {
        if ((listed & ~extra) != 0) {
            report(entry, listed, extra, "offcore value", out);
        }
        return;
    }
    const std::uint64_t umask = entry.code[Field::umask];
    if (entry.book->is_core && extra == 0 && listed <= 0xff && (listed & ~umask) != 0 &&
        entry.code[Field::event] != 0 &&
        entry.code[Field::event] == (libpfm.listed_event & 0xffU)) {
        report(entry, listed, umask, "umask", out);
    }
}

} // namespace

void check_listed_code(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        for (const Entry& entry : book.entries) {
            if (entry.event->libpfm) {
                check_entry(entry, *entry.event->libpfm, out);
            }
        }
    }
}

} // namespace evcheck
