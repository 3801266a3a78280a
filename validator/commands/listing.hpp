// The codes that tables and the kernel have a name for, indexed for guessing at near misses.
#pragma once

#include "eventdb/database.hpp"
#include "eventdb/source_info.hpp"
#include "validator/commands/kernel_facts.hpp"
#include "validator/finding.hpp"

#include <functional>

namespace evcheck {
struct CodeSearch;
}

namespace evcheck::commands {

class Searches;

struct Listed {
    std::string_view name;
    const Event* entry = nullptr; // null for a name of the kernel's
    RawConfig raw;                // as comparable() gives it
    std::uint64_t event = 0;
    std::uint64_t umask = 0;
};

/// The listed codes of one unit, the vendor's first.
class Listing {
public:
    Listing(const Database& database, const Unit& unit);

    const Unit& unit() const { return unit_; }
    const Pmu& pmu() const { return *pmu_; }
    const std::vector<Listed>& all() const { return all_; }
    /// Whether some table, and not only the kernel's few names, covers the unit.
    bool has_table() const { return has_table_; }
    /// Whether Intel's or perf's table does. Others leave out too much to call a code unknown.
    bool has_vendor_table() const { return has_vendor_table_; }

    /// 0 for a field that the PMU lacks.
    std::uint64_t field(std::string_view name, const RawConfig& raw) const;
    /// Nothing if the PMU lacks the field or the value overflows it.
    std::optional<RawConfig> with_field(RawConfig raw, std::string_view name,
                                        std::uint64_t value) const;

    std::vector<const Listed*> exact(const RawConfig& raw) const;
    /// The exact entry, or else the plainest with this event and umask; null if there is none.
    const Listed* base(const RawConfig& raw) const;
    /// The entries with this event code.
    std::vector<const Listed*> family(const RawConfig& raw) const;
    /// The entries whose umasks add up to this one; empty if they do not.
    std::vector<const Listed*> parts(const RawConfig& raw) const;

private:
    void add(std::string_view name, const Event* entry, const RawConfig& raw);

    Unit unit_;
    const Pmu* pmu_;
    std::vector<Listed> all_;
    bool has_table_ = false;
    bool has_vendor_table_ = false;
};

/// The tables of related models settle more disputes, and take much longer to check.
enum class Witnesses { this_cpu, all_cpus };

/// Makes each listing, and runs the table rules, when first needed.
class Listings {
public:
    Listings(const Database& database, CpuId cpu, std::function<Database()> load_all_cpus);

    const Listing& here(const std::string& pmu);
    /// The same kind of PMU on every other model, and this CPU's other core types.
    std::vector<const Listing*> elsewhere(const std::string& pmu);
    /// The same, but entries without these codes may be missing.
    std::vector<const Listing*> elsewhere(const std::string& pmu, CodeSearch codes);
    /// The tables of all CPUs, from which entries with other names may be missing.
    const Database& tables_naming(const std::string& name);
    /// Lets those two load only what they need, from the tables of this request.
    void search_in(LoadRequest request);
    /// The findings of the table rules for this CPU.
    const std::vector<Finding>& defects(Witnesses witnesses);
    const Database& all_cpus();

private:
    const Listing& of(const Database& database, const Unit& unit);

    const Database* database_;
    CpuId cpu_;
    std::function<Database()> load_all_cpus_;
    std::optional<Database> all_cpus_;
    std::map<Unit, Listing> listings_;
    std::map<Witnesses, std::vector<Finding>> defects_;
    std::shared_ptr<Searches> searches_;
};

bool is_vendor_source(Source source);

} // namespace evcheck::commands
