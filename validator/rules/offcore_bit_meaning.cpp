// Compares what each source says that the bits of the offcore register mean.
#include "eventdb/hardware/x86/offcore.hpp"
#include "validator/bounded.hpp"
#include "validator/identity.hpp"
#include "validator/offcore_terms.hpp"
#include "validator/rule.hpp"

#include <bit>

namespace evcheck {
namespace {

/// One platform's register, with evcheck's own layout of it.
struct Register {
    const Platform& platform;
    const hardware::OffcoreLayout& layout;
    std::map<std::string, std::uint64_t> bits_by_key; // of the layout's names
};

std::map<std::string, std::uint64_t> bits_by_key_of(const hardware::OffcoreLayout& layout) {
    std::map<std::string, std::uint64_t> bits;
    for (const OffcoreBit& bit : layout.named) {
        bits[offcore_term_key(bit.name)] |= std::uint64_t{1} << bit.bit;
    }
    return bits;
}

/// The bits of a term that say who asked or who answered, or else its snoop bits.
std::uint64_t defining_bits(const NamedTerm& term, std::uint64_t snoop_bits) {
    return (term.value & ~snoop_bits) != 0 ? term.value & ~snoop_bits : term.value;
}

std::string state_bit(const OffcoreBit& bit) {
    std::vector<std::string> sources;
    for (const auto& [word, title] : {std::pair{"kernel", "Linux"}, {"Intel", "Intel's table"}}) {
        if (contains(bit.source, word)) {
            sources.emplace_back(title);
        }
    }
    return fmt::format("Bit {} is {}{}{}{}.", bit.bit, bit.meaning, sources.empty() ? "" : " in ",
                       join(sources, " and in "),
                       contains(bit.source, "measured") ? ", and a measurement confirms it" : "");
}

BitPicture draw(const Register& reg, std::uint64_t shown, std::uint64_t disputed) {
    BitPicture picture{"offcore response register", bits_of(shown | disputed), bits_of(disputed)};
    const std::uint64_t snoop_bits = reg.layout.snoops;
    for (const Book* book : reg.platform.books) {
        BitPicture::Row row{std::string(to_string(book->source))};
        const auto terms = bounded(book->offcore_terms);
        for (const unsigned bit : picture.bits) {
            const auto term =
                std::ranges::find(terms, std::uint64_t{1} << bit, [&](const NamedTerm& each) {
                    return defining_bits(each, snoop_bits);
                });
            row.labels.push_back(term != terms.end() ? term->name : "");
        }
        if (!book->offcore_terms.empty() && !book->info().is_generated()) {
            picture.rows.push_back(std::move(row));
        }
    }
    BitPicture::Row& own = picture.rows.emplace_back(BitPicture::Row{"evcheck"});
    for (const unsigned bit : picture.bits) {
        const auto known = std::ranges::find(reg.layout.named, bit, &OffcoreBit::bit);
        own.labels.emplace_back(known != reg.layout.named.end() ? known->meaning : "");
    }
    return picture;
}

/// The entries behind a term: those that use it, or libpfm4's umasks of that name.
Entries entries_of(const Book& book, const NamedTerm& term) {
    Entries entries = term.entries;
    if (book.info().lists_offcore_blocks) {
        for (const Entry& entry : book.entries) {
            const std::string_view name = entry.event->name;
            if (entry.is_offcore && name.substr(name.find(':') + 1) == term.name) {
                entries.push_back(&entry);
            }
        }
    }
    return entries;
}

Observation& report(const Register& reg, const Book& book, const NamedTerm& term, Severity severity,
                    std::uint64_t expected, std::string message, Observations& out) {
    const Entries entries = entries_of(book, term);
    Observation& observation =
        entries.empty() ? out.add(*term.table, term.line, term.name, severity, std::move(message))
                        : out.add(entries, severity, std::move(message));
    const std::uint64_t found = defining_bits(term, reg.layout.snoops);
    observation.cpus = reg.platform.cpus;
    observation.cause = term.part == OffcorePart::request ? "request" : "response";
    const auto moved = [&](std::uint64_t value) { return (value & ~found) | expected; };
    for (const Entry* entry : entries) {
        observation.correct(*entry,
                            entry->code.with(Field::extra, moved(entry->code[Field::extra])));
    }
    if (entries.empty()) {
        observation.expect(Field::extra, term.value, moved(term.value)).identity =
            identity::of_bits(found);
    }
    observation.found = bit_words(found);
    observation.expected = bit_words(expected);
    observation.fix = fmt::format("On {}, put {} on {}.", describe(reg.platform.cpus), term.name,
                                  bit_words(expected));
    std::vector<CpuId> others = book.cpus;
    std::erase_if(others, [&](const CpuId& cpu) {
        const DramRole role = hardware::dram_in_name(term.key);
        return role == DramRole::none ||
               (hardware::offcore_layout(cpu, book.pmu).dram(role) & term.value) == 0;
    });
    if (!others.empty()) {
        observation.fix =
            fmt::format("Give {} offcore names of its own, with this one on {}. The shared entry "
                        "is right for {}.",
                        describe(reg.platform.cpus), bit_words(expected), describe(others));
    }
    return observation;
}

void cite_role(const Register& reg, const Book& faulty, DramRole role, std::uint64_t bits,
               Observation& observation) {
    for (const Book* book : reg.platform.books) {
        const auto terms = bounded(book->offcore_terms);
        const auto agreeing = std::ranges::find_if(terms, [&](const NamedTerm& term) {
            return hardware::dram_in_name(term.key) == role && (term.value & bits) != 0 &&
                   !term.entries.empty();
        });
        if (book != &faulty && agreeing != terms.end()) {
            observation.cite(*agreeing->entries.front());
        }
    }
    for (const OffcoreBit& bit : reg.layout.named) {
        if (bit.dram == role) {
            observation.cite("evcheck", state_bit(bit));
        }
    }
}

/// A name that promises local or remote DRAM must have a bit that carries it.
bool check_dram_role(const Register& reg, const Book& book, const NamedTerm& term,
                     Observations& out) {
    const DramRole role = hardware::dram_in_name(term.key);
    const std::uint64_t bits = reg.layout.dram(role);
    // A whole value under a name such as DEMAND_RFO_LOCAL_DRAM may be filed as a request.
    if (role == DramRole::none || term.part == OffcorePart::request || bits == 0 ||
        (term.value & bits) != 0) {
        return false;
    }
    const std::uint64_t found = defining_bits(term, reg.layout.snoops);
    Observation& observation = report(
        reg, book, term, Severity::error, bits,
        fmt::format("{} puts {} DRAM on offcore {} ({}), but {} has it on {}.",
                    title_of(book.source), role == DramRole::local ? "local" : "remote",
                    bit_words(found), term.name, describe(reg.platform.cpus), bit_words(bits)),
        out);
    observation.picture = draw(
        reg, reg.layout.dram(DramRole::local) | reg.layout.dram(DramRole::remote), found | bits);
    cite_role(reg, book, role, bits, observation);
    return true;
}

/// A term that the vendor, or else the layout, has under the same name must have the same bits.
void check_namesake(const Register& reg, const Book& book, const NamedTerm& term,
                    Observations& out) {
    const Book& best = *reg.platform.books.front();
    const std::uint64_t snoop_bits = reg.layout.snoops;
    const std::uint64_t found = defining_bits(term, snoop_bits);
    const NamedTerm* vendors = nullptr;
    for (const NamedTerm& other : bounded(best.offcore_terms)) {
        if (best.is_vendor() && other.key == term.key && other.part == term.part) {
            if (defining_bits(other, snoop_bits) == found) {
                return;
            }
            vendors = &other;
        }
    }
    const auto named = reg.bits_by_key.find(term.key);
    const std::uint64_t own = named == reg.bits_by_key.end() ? 0 : named->second;
    const DramRole role = hardware::dram_in_name(term.key);
    const std::uint64_t role_bits = reg.layout.dram(role);
    // The layout gives a range of bits one name, though not every model has all of them.
    const bool fits_layout = (found & ~own) == 0 || (role != DramRole::none && found == role_bits);
    const std::uint64_t expected = vendors != nullptr ? defining_bits(*vendors, snoop_bits) : own;
    if (expected == 0 || expected == found || fits_layout) {
        return;
    }
    // Each source draws its sums, such as ANY_DATA, more or less widely.
    const bool is_other_sum = own == 0 && std::popcount(found | expected) > 1 &&
                              ((found & expected) == found || (found & expected) == expected);
    const Severity doubt = is_other_sum ? Severity::note : Severity::warning;
    Observation& observation = report(
        reg, book, term, vendors != nullptr && own == expected ? Severity::error : doubt, expected,
        fmt::format("{} puts {} on offcore {}, but {} has it on {}.", title_of(book.source),
                    term.name, bit_words(found),
                    vendors != nullptr ? title_of(best.source) : "the register's layout",
                    bit_words(expected)),
        out);
    observation.picture = draw(reg, 0, found ^ expected);
    if (vendors != nullptr && !vendors->entries.empty()) {
        observation.cite(*vendors->entries.front());
    } else if (vendors != nullptr) {
        observation.cite(std::string(to_string(best.source)),
                         fmt::format("{} in {} is {}.", vendors->name, vendors->table->name,
                                     hex(vendors->value)));
    }
}

} // namespace

void check_offcore_bit_meaning(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        if (!is_core_pmu(platform.pmu)) {
            continue;
        }
        const hardware::OffcoreLayout& layout =
            hardware::offcore_layout(platform.cpu(), platform.pmu);
        const Register reg{platform, layout, bits_by_key_of(layout)};
        for (const Book* book : platform.books) {
            for (const NamedTerm& term : book->offcore_terms) {
                if (!check_dram_role(reg, *book, term, out) && !book->is_vendor()) {
                    check_namesake(reg, *book, term, out);
                }
            }
        }
    }
}

} // namespace evcheck
