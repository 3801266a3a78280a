// The loaded tables, indexed the ways in which the rules look at them.
#pragma once

#include "eventdb/cpu_models.hpp"
#include "eventdb/database.hpp"
#include "eventdb/source_info.hpp"
#include "validator/code.hpp"

#include <deque>

namespace evcheck {

struct Book;

/// Equal for the names of one event in every dialect.
enum class NameId : std::uint32_t {};

struct Entry {
    const Event* event = nullptr;
    const Book* book = nullptr;
    NameId name{};
    std::string_view member; // the key without the family: "MISS"
    Code code;
    bool is_offcore = false;
    /// perf's entry as it was generated from Intel's, which answers for both.
    bool is_inherited = false;

    /// False for a fixed or free-running counter, whose code is only a placeholder.
    bool is_programmable = true;

    /// A part of an offcore value, which the user combines with others.
    bool is_offcore_block() const;
};

using Entries = std::vector<const Entry*>;

/// An offcore request or response as one book defines it.
struct NamedTerm {
    std::string key; // in the words that all dialects share
    std::string name;
    OffcorePart part = OffcorePart::request;
    std::uint64_t value = 0;
    const Table* table = nullptr;
    unsigned line = 0;
    Entries entries;        // that have this name and value
    bool is_listed = false; // a matrix row or a libpfm4 umask; else taken from the entries' names
};

/// What one source says about one kind of PMU of some CPUs, over however many files.
struct Book {
    Source source = Source::intel;
    std::string_view pmu;
    std::vector<CpuId> cpus;
    const CoreDesign* design = nullptr; // of the first CPU; for an uncore PMU, of its big core
    bool is_core = false;
    bool is_reference = false; // no better source covers one of its CPUs
    std::vector<const Table*> tables;

    std::vector<Entry> entries;
    std::vector<Entries> families;
    Entries by_name; // the first entry of each name
    Entries by_code;
    std::vector<NamedTerm> offcore_terms;
    bool is_generated = false; // from Intel's files, and so no second witness beside them

    const SourceInfo& info() const { return source_info(source); }
    bool is_vendor() const { return info().is_vendor(); }
    bool shares_a_cpu_with(const Book& other) const;
    const Entry* find(NameId name) const;
    std::span<const Entry* const> with_code(const Code& code) const;
    std::span<const Entry* const> with_event(std::uint64_t event) const;
};

/// One event in two sources for the same CPU.
struct Pair {
    const Entry* reference = nullptr; // from the more authoritative source
    const Entry* copy = nullptr;
};

/// One kind of PMU on CPUs of one model that have the same tables.
struct Platform {
    std::vector<CpuId> cpus;
    std::string_view pmu;
    std::vector<const Book*> books; // the most authoritative first
    std::vector<Pair> pairs;
    std::vector<Pair> disagreements; // the pairs that do not count the same thing

    const CpuId& cpu() const { return cpus.front(); }
};

/// Two sources are one witness if one is generated from the other.
bool are_independent(Source a, Source b);
/// The same for a source of which only some tables are generated.
bool are_independent(const Book& a, const Book& b);

class Catalog {
public:
    explicit Catalog(const Database& database);
    Catalog(const Catalog&) = delete;
    Catalog& operator=(const Catalog&) = delete;

    const Database& database() const { return database_; }
    const std::deque<Book>& books() const { return books_; }
    const std::vector<Platform>& platforms() const { return platforms_; }

    /// The entries of this name on the same kind of PMU, one from each book, `entry`'s included.
    const Entries& namesakes(const Entry& entry) const;
    /// The book's entry for a name_key() in any dialect, or null.
    const Entry* find(const Book& book, std::string_view key) const;

    /// Another model's table or an independent source gives the name the same code.
    bool has_echo(const Entry& entry) const;
    /// An echo that is hardly a copied mistake: from another core design or an independent source,
    /// and for a source that copies the vendor, from another source.
    bool is_confirmed(const Entry& entry) const;

private:
    void fill_books();
    void name_entries();
    void form_platforms();

    const Database& database_;
    std::deque<Book> books_;
    std::vector<Platform> platforms_;
    std::vector<Entries> namesakes_;
    struct Names;
    std::shared_ptr<Names> names_;
};

} // namespace evcheck
