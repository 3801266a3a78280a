#include "validator/commands/listing.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/kernel_events.hpp"
#include "eventdb/resolve.hpp"
#include "validator/lint.hpp"

#include <algorithm>

namespace evcheck::commands {
namespace {

/// Lower is the better name to give for a code.
int preference(const Listed& listed) {
    if (listed.entry == nullptr) {
        return 6;
    }
    const Authority authority = source_info(listed.entry->source()).authority;
    const auto by_source = static_cast<int>(std::min(authority, Authority::tool));
    return listed.entry->deprecated ? by_source + 2 : by_source;
}

} // namespace

bool is_vendor_source(Source source) {
    return source_info(source).is_vendor();
}

Listing::Listing(const Database& database, const Unit& unit)
    : unit_(unit), pmu_(&database.pmu(unit.cpu, unit.pmu)) {
    for (const Table* table : database.tables_for(unit.cpu)) {
        const bool is_kernels = source_info(table->source).authority == Authority::kernel;
        for (const Event& event : table->events) {
            if (!event.encodable || pmu_kind(event.pmu) != unit.pmu) {
                continue;
            }
            add(event.name, is_kernels ? nullptr : &event, event.raw);
            if (!is_kernels) {
                has_table_ = true;
                has_vendor_table_ = has_vendor_table_ || is_vendor_source(table->source);
            }
        }
    }
    for (const KernelEvent& known : kernel_events(unit.cpu)) {
        if (known.pmu == unit.pmu && known.condition.empty()) {
            add(known.name, nullptr, known.raw);
        }
    }
    std::ranges::stable_sort(all_, {}, preference);
}

void Listing::add(std::string_view name, const Event* entry, const RawConfig& raw) {
    const RawConfig plain = comparable(raw, unit_.cpu, unit_.pmu);
    all_.push_back({name, entry, plain, field("event", plain), field("umask", plain)});
}

std::uint64_t Listing::field(std::string_view name, const RawConfig& raw) const {
    const FormatField* format = pmu_->field(name);
    return format == nullptr ? 0 : format->extract(raw);
}

std::optional<RawConfig> Listing::with_field(RawConfig raw, std::string_view name,
                                             std::uint64_t value) const {
    const FormatField* format = pmu_->field(name);
    if (format == nullptr || value > format->max_value()) {
        return std::nullopt;
    }
    format->insert(raw, value);
    return raw;
}

std::vector<const Listed*> Listing::exact(const RawConfig& raw) const {
    const RawConfig plain = comparable(raw, unit_.cpu, unit_.pmu);
    std::vector<const Listed*> found;
    for (const Listed& listed : all_) {
        if (listed.raw == plain) {
            found.push_back(&listed);
        }
    }
    return found;
}

std::vector<const Listed*> Listing::family(const RawConfig& raw) const {
    std::vector<const Listed*> found;
    if (pmu_->field("event") == nullptr) {
        return found;
    }
    const std::uint64_t event = field("event", comparable(raw, unit_.cpu, unit_.pmu));
    for (const Listed& listed : all_) {
        if (listed.event == event) {
            found.push_back(&listed);
        }
    }
    return found;
}

const Listed* Listing::base(const RawConfig& raw) const {
    if (const auto same = exact(raw); !same.empty()) {
        return same.front();
    }
    const std::uint64_t umask = field("umask", comparable(raw, unit_.cpu, unit_.pmu));
    const Listed* plainest = nullptr;
    for (const Listed* listed : family(raw)) {
        if (listed->umask == umask && (plainest == nullptr || listed->raw < plainest->raw)) {
            plainest = listed;
        }
    }
    return plainest;
}

std::vector<const Listed*> Listing::parts(const RawConfig& raw) const {
    const std::uint64_t umask = field("umask", raw);
    std::vector<const Listed*> found;
    std::uint64_t covered = 0;
    // A fixed counter's umask is a number, not a set of bits.
    if (is_core_pmu(unit_.pmu) && unit_.cpu.vendor == Vendor::intel && field("event", raw) == 0) {
        return found;
    }
    for (const Listed* listed : family(raw)) {
        if ((listed->umask & ~umask) == 0 && (listed->umask & ~covered) != 0) {
            covered |= listed->umask;
            found.push_back(listed);
        }
    }
    return covered == umask ? found : std::vector<const Listed*>{};
}

Listings::Listings(const Database& database, CpuId cpu, std::function<Database()> load_all_cpus)
    : database_(&database), cpu_(cpu), load_all_cpus_(std::move(load_all_cpus)) {}

const Listing& Listings::of(const Database& database, const Unit& unit) {
    return listings_.try_emplace(unit, database, unit).first->second;
}

const Listing& Listings::here(const std::string& pmu) {
    return of(*database_, {cpu_, pmu});
}

const Database& Listings::all_cpus() {
    if (!all_cpus_) {
        all_cpus_ = load_all_cpus_();
    }
    return *all_cpus_;
}

const std::vector<Finding>& Listings::defects(Witnesses witnesses) {
    if (!defects_.contains(witnesses)) {
        defects_[witnesses] =
            lint(witnesses == Witnesses::all_cpus ? all_cpus() : *database_, {cpu_}).findings;
    }
    return defects_.at(witnesses);
}

} // namespace evcheck::commands
