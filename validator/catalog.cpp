#include "validator/catalog.hpp"

#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/support/parallel.hpp"
#include "validator/bounded.hpp"
#include "validator/equivalence.hpp"
#include "validator/names.hpp"
#include "validator/numbered/pairing.hpp"
#include "validator/offcore_terms.hpp"

#include <algorithm>
#include <unordered_map>

namespace evcheck {
namespace {

bool is_offcore(const Event& event) {
    return event.is_core() && (event.key.starts_with("OFFCORE_RESPONSE") ||
                               (event.marked_offcore && event.encoding.extra != 0));
}

Entry make_entry(const Event& event, const Book& book) {
    // A key and its name end alike, though the key may have gained a box's prefix.
    const std::size_t length =
        event.name.starts_with(event.family) && event.name.size() > event.family.size()
            ? event.name.size() - event.family.size() - 1
            : 0;
    const CounterKind kind = event.counters.kind;
    return {.event = &event,
            .book = &book,
            .member = std::string_view(event.key).substr(event.key.size() -
                                                         std::min(length, event.key.size())),
            .code = code_of(event),
            .is_offcore = is_offcore(event),
            .is_programmable = kind != CounterKind::fixed && kind != CounterKind::free_running};
}

bool is_of_one_line(const Book& a, const Book& b) {
    return a.design == nullptr || b.design == nullptr || a.design->line == b.design->line;
}

/// All core PMUs of an architecture share their names, so that generations can be compared.
std::string_view name_space(const Book& book) {
    return book.is_core ? hardware::target_of(book.cpus.front()).name : book.pmu;
}

std::string shared_key(const Book& book, std::string_view key) {
    return is_numbered(book) ? numbered_key(book, key) : common_key(key);
}

void index_book(Book& book) {
    std::unordered_map<std::string_view, std::size_t> family_numbers;
    book.by_code.reserve(book.entries.size());
    for (const Entry& entry : book.entries) {
        const auto [slot, is_new] =
            family_numbers.try_emplace(entry.event->family, book.families.size());
        if (is_new) {
            book.families.emplace_back();
        }
        book.families[slot->second].push_back(&entry);
        book.by_code.push_back(&entry);
    }
    book.by_name = book.by_code;
    std::ranges::stable_sort(book.by_name, {}, &Entry::name);
    const auto repeats = std::ranges::unique(book.by_name, {}, &Entry::name);
    book.by_name.erase(repeats.begin(), repeats.end());
    std::ranges::stable_sort(book.by_code, {}, &Entry::code);
    book.offcore_terms = offcore_terms_of(book);
}

/// The entry of a better book that has the same name.
const Entry* counterpart(const Platform& platform, const Entry& entry) {
    if (is_numbered(*entry.book)) {
        return numbered_counterpart(platform, entry);
    }
    for (const Book* book : platform.books) {
        if (book->source == entry.book->source) {
            break;
        }
        if (const Entry* found = book->find(entry.name)) {
            // A current and a deprecated spelling can have one key; the one that agrees is meant.
            const auto alike = found->code == entry.code ? std::span<const Entry* const>()
                                                         : bounded(book->with_code(entry.code));
            const auto twin = std::ranges::find(alike, entry.name, &Entry::name);
            return twin != alike.end() ? *twin : found;
        }
    }
    return nullptr;
}

/// The entries of the best book whose names `book` lacks, by event code and member. A source that
/// has its own name for a family still calls the members alike. Null where that is ambiguous.
using Unpaired = std::map<std::pair<std::uint64_t, std::string_view>, const Entry*>;

Unpaired unpaired_entries(const Book& best, const Book& book) {
    Unpaired unpaired;
    if (!best.is_vendor() || book.is_vendor()) {
        return unpaired;
    }
    for (const Entry& entry : best.entries) {
        if (!entry.is_offcore && entry.is_programmable && !entry.member.empty() &&
            !entry.event->deprecated && book.find(entry.name) == nullptr) {
            const auto [slot, is_new] =
                unpaired.try_emplace({entry.code[Field::event], entry.member}, &entry);
            slot->second = is_new ? &entry : nullptr;
        }
    }
    return unpaired;
}

void pair_up(Platform& platform, Book& book) {
    const Unpaired unpaired = unpaired_entries(*platform.books.front(), book);
    for (Entry& entry : book.entries) {
        const auto renamed =
            platform.books.front()->find(entry.name) == nullptr && entry.event->alias_of.empty()
                ? unpaired.find({entry.code[Field::event], entry.member})
                : unpaired.end();
        const Entry* reference =
            renamed != unpaired.end() ? renamed->second : counterpart(platform, entry);
        if (reference == nullptr) {
            continue;
        }
        const Pair pair{reference, &entry};
        const bool differs = compare_entries(*reference, entry).likeness == Likeness::different;
        platform.pairs.push_back(pair);
        if (differs) {
            platform.disagreements.push_back(pair);
        }
        // libpfm4's generated headers for the cores are finished by hand.
        entry.is_inherited =
            !differs && (book.info().is_generated() ||
                         (book.is_generated && !book.is_core && reference->book->is_vendor()));
    }
}

} // namespace

struct Catalog::Names {
    /// By name space. The keys are those of shared_key(), and for speed the entries' own.
    std::map<std::string_view, std::unordered_map<std::string_view, NameId>> ids;
    std::deque<std::string> respelled; // the keys that are no entry's own
    std::size_t count = 0;

    void name_entries(Book& book) {
        auto& known = ids[name_space(book)];
        // A source may have its own names for numbered events.
        const bool keys_are_shared = !is_numbered(book);
        for (Entry& entry : book.entries) {
            const std::string_view own = entry.event->key;
            if (const auto found = known.find(own); keys_are_shared && found != known.end()) {
                entry.name = found->second;
                continue;
            }
            std::string shared = shared_key(book, own);
            const std::string_view key =
                shared == own ? own : respelled.emplace_back(std::move(shared));
            const auto [slot, is_new] = known.try_emplace(key, static_cast<NameId>(count));
            count += is_new ? 1 : 0;
            entry.name = slot->second;
            if (keys_are_shared && key != own) {
                known.emplace(own, entry.name);
            }
        }
    }
};

bool Entry::is_offcore_block() const {
    return is_offcore && book->info().lists_offcore_blocks && !event->table->offcore_terms.empty();
}

bool Book::shares_a_cpu_with(const Book& other) const {
    return pmu == other.pmu && std::ranges::find_first_of(cpus, other.cpus) != cpus.end();
}

const Entry* Book::find(NameId name) const {
    const auto found = std::ranges::lower_bound(by_name, name, {}, &Entry::name);
    return found != by_name.end() && (*found)->name == name ? *found : nullptr;
}

std::span<const Entry* const> Book::with_code(const Code& code) const {
    const auto range = std::ranges::equal_range(by_code, code, {}, &Entry::code);
    return {range.begin(), range.end()};
}

std::span<const Entry* const> Book::with_event(std::uint64_t event) const {
    const auto range = std::ranges::equal_range(
        by_code, event, {}, [](const Entry* entry) { return entry->code[Field::event]; });
    return {range.begin(), range.end()};
}

bool are_independent(Source a, Source b) {
    return source_info(a).origin != source_info(b).origin;
}

bool are_independent(const Book& a, const Book& b) {
    const auto origin = [](const Book& book) {
        const bool is_vendors = book.is_generated || book.info().authority == Authority::vendor;
        return is_vendors ? std::nullopt : std::optional(book.info().origin);
    };
    return a.source != b.source && origin(a) != origin(b);
}

Catalog::Catalog(const Database& database)
    : database_(database), names_(std::make_shared<Names>()) {
    fill_books();
    name_entries();
    form_platforms();
}

void Catalog::fill_books() {
    std::map<std::tuple<Source, std::vector<CpuId>, std::string_view>, Book*> known;
    const auto book_for = [&](const Table& table, std::string_view pmu) -> Book& {
        Book*& book = known[{table.source, table.cpus, pmu}];
        if (book == nullptr) {
            const bool is_core = is_core_pmu(pmu);
            book = &books_.emplace_back(
                Book{.source = table.source,
                     .pmu = pmu,
                     .cpus = table.cpus,
                     .design = find_core_design(table.cpus.front(), is_core ? pmu : "cpu"),
                     .is_core = is_core});
            book->is_generated =
                book->info().is_generated() ||
                (table.source == Source::libpfm &&
                 !hardware::facts_for("libpfm_generated.txt", table.cpus.back(), pmu).empty());
        }
        if (book->tables.empty() || book->tables.back() != &table) {
            book->tables.push_back(&table);
        }
        return *book;
    };
    std::map<Book*, std::vector<const Event*>> events; // so that no book's entries are moved
    for (const auto& table : database_.tables()) {
        // The kernel's aliases have names of their own, and a rule of their own.
        if (source_info(table->source).authority == Authority::kernel || table->cpus.empty()) {
            continue;
        }
        Book* book = table->offcore_terms.empty() ? nullptr : &book_for(*table, table->core_pmu);
        for (const Event& event : table->events) {
            if (book == nullptr || book->pmu != event.pmu) {
                book = &book_for(*table, event.pmu);
            }
            events[book].push_back(&event);
        }
    }
    for (const auto& [book, own] : events) {
        book->entries.reserve(own.size());
        for (const Event* event : own) {
            book->entries.push_back(make_entry(*event, *book));
        }
    }
}

void Catalog::name_entries() {
    for (Book& book : books_) {
        names_->name_entries(book);
    }
    for_each_index(books_.size(), [&](std::size_t i) { index_book(books_[i]); });
    namesakes_.resize(names_->count);
    for (const Book& book : books_) {
        for (const Entry* entry : book.by_name) {
            namesakes_[static_cast<std::size_t>(entry->name)].push_back(entry);
        }
    }
}

void Catalog::form_platforms() {
    std::map<std::pair<CpuId, std::string_view>, std::vector<Book*>> shelves;
    for (Book& book : books_) {
        for (const CpuId& cpu : book.cpus) {
            shelves[{cpu, book.pmu}].push_back(&book);
        }
    }
    std::map<std::pair<const CpuModel*, std::vector<Book*>>, std::size_t> known;
    for (auto& [place, books] : shelves) {
        std::ranges::stable_sort(books, {},
                                 [](const Book* book) { return book->info().authority; });
        const auto [slot, is_new] =
            known.try_emplace({find_model(place.first), books}, platforms_.size());
        if (is_new) {
            Platform& platform = platforms_.emplace_back(
                Platform{.pmu = place.second, .books = {books.begin(), books.end()}});
            for (Book* book : books) {
                book->is_reference |= book->source == books.front()->source &&
                                      book->info().authority != Authority::user;
                pair_up(platform, *book);
            }
        }
        platforms_[slot->second].cpus.push_back(place.first);
    }
}

const Entries& Catalog::namesakes(const Entry& entry) const {
    return namesakes_[static_cast<std::size_t>(entry.name)];
}

const Entry* Catalog::find(const Book& book, std::string_view key) const {
    const auto& known = names_->ids.at(name_space(book));
    const auto found = known.find(shared_key(book, key));
    return found == known.end() ? nullptr : book.find(found->second);
}

bool Catalog::has_echo(const Entry& entry) const {
    return std::ranges::any_of(namesakes(entry), [&](const Entry* other) {
        return other->code == entry.code && !other->is_inherited &&
               (are_independent(*other->book, *entry.book) ||
                !other->book->shares_a_cpu_with(*entry.book));
    });
}

bool Catalog::is_confirmed(const Entry& entry) const {
    const Book& book = *entry.book;
    return std::ranges::any_of(namesakes(entry), [&](const Entry* other) {
        // A table that repeats the vendor's value is not at fault for it.
        return other->code == entry.code &&
               (are_independent(*other->book, book) ||
                (other->book->is_vendor() && !book.is_vendor()) ||
                (book.is_vendor() && other->book->design != book.design)) &&
               is_of_one_line(book, *other->book);
    });
}

} // namespace evcheck
