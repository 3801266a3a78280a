#include "experiments/dram_events.hpp"

#include "eventdb/hardware/x86/offcore.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/version.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace evcheck {
namespace {

std::vector<Selection> resolve_sum(const EventSum& sum, bool core, const Recipe& recipe,
                                   const Database& database, const CpuId& cpu) {
    std::vector<Selection> terms;
    for (const std::string& spec : sum.specs) {
        try {
            std::vector<Selection> found = resolve(database, cpu, parse_event_spec(spec));

            if (found.empty() || is_core_pmu(found.front().pmu) != core) {
                throw UsageError(fmt::format("'{}' is no {} event of {}", spec,
                                             core ? "core" : "uncore", to_string(cpu)));
            }
            terms.push_back(std::move(found.front()));
        } catch (const UsageError& error) {
            throw FileError({recipe.location.file, sum.line}, printable(error.what()));
        }
    }
    return terms;
}

/// What a name promises. One hop's share of remote DRAM, or "other" local DRAM, is only a part.
std::optional<Locality> locality_in(std::string_view name, bool is_response_term) {
    const std::string key = name_key(name);
    const DramRole role = hardware::dram_in_name(key);
    // In a whole event's name, Intel's L3_MISS_LOCAL takes in other suppliers too.
    if (role == DramRole::none || contains(key, "OTHER_LOCAL") ||
        (!is_response_term && !contains(key, "_DRAM"))) {
        return std::nullopt;
    }
    return role == DramRole::local ? Locality::local : Locality::remote;
}

bool is_same_table(const Claim& a, const Claim& b) {
    return a.source == b.source && a.table == b.table;
}

} // namespace

std::string quantity_of(Locality locality) {
    switch (locality) {
    case Locality::local:
        return "local DRAM reads";
    case Locality::remote:
        return "remote DRAM reads";
    case Locality::other_cluster:
        return "DRAM reads from another cluster";
    case Locality::any:
        break;
    }
    return "DRAM reads";
}

DramEvents::DramEvents(const Recipe& recipe, const Database& database, const CpuId& cpu)
    : recipe_(recipe), database_(database), cpu_(cpu),
      local_(resolve_sum(recipe.local, true, recipe, database, cpu)),
      remote_(resolve_sum(recipe.remote, true, recipe, database, cpu)),
      other_cluster_(resolve_sum(recipe.other_cluster, true, recipe, database, cpu)),
      controllers_(resolve_sum(recipe.controllers, false, recipe, database, cpu)),
      home_agents_(resolve_sum(recipe.home_agents, false, recipe, database, cpu)) {
    if (is_offcore(local_.front())) {
        collect_supplier_claims();
    }
}

const std::vector<Selection>& DramEvents::terms(Locality locality) const {
    if (locality == Locality::other_cluster) {
        return other_cluster_;
    }
    return locality == Locality::remote ? remote_ : local_;
}

bool DramEvents::is_offcore(const Selection& selection) const {
    if (!is_core_pmu(selection.pmu)) {
        return false;
    }
    const ExtraRegister* extra = find_extra_register(cpu_, selection.pmu, selection.raw.config);
    return extra != nullptr && extra->kind == ExtraKind::offcore;
}

Claim DramEvents::recipe_claim(std::string_view key, const std::vector<Selection>& sum) const {
    return {std::string(own_source), "recipe " + recipe_.name, std::string(evcheck_version()),
            std::string(key),        sum.front().raw,          recipe_.location};
}

void DramEvents::collect_supplier_claims() {
    const std::string& pmu = local_.front().pmu;
    const std::uint64_t requests = offcore_request_mask(cpu_, pmu);
    // Of a table's many entries with the same supplier bits, the one most like the recipe's speaks.
    const auto distance = [&](const SupplierClaim& entry) {
        const std::vector<Selection>& own = terms(entry.locality);
        return own.empty() ? 0 : std::popcount(entry.claim.raw.config1 ^ own.front().raw.config1);
    };
    const auto add = [&](std::optional<Locality> locality, Claim claim) {
        const std::uint64_t bits = claim.raw.config1 & recipe_.supplier_bits & ~requests;
        if (!locality || bits == 0) {
            return;
        }
        SupplierClaim entry{*locality, bits, std::move(claim)};
        const auto same = std::ranges::find_if(supplier_claims_, [&](const SupplierClaim& other) {
            return other.locality == entry.locality && other.bits == bits &&
                   is_same_table(other.claim, entry.claim);
        });
        if (same == supplier_claims_.end()) {
            supplier_claims_.push_back(std::move(entry));
        } else if (distance(entry) < distance(*same)) {
            *same = std::move(entry);
        }
    };

    for (const Table* table : database_.tables_for(cpu_)) {
        for (const Event& event : table->events) {
            if (event.pmu == pmu && event.raw.config1 != 0 && !event.deprecated &&
                is_offcore({event.pmu, std::nullopt, event.raw})) {
                add(locality_in(event.name, false), claim_of(event));
            }
        }
        for (const OffcoreTerm& term : table->offcore_terms) {
            if (term.part == OffcorePart::response && table->core_pmu == pmu) {
                add(locality_in(term.name, true), {std::string(to_string(table->source)),
                                                   table->name,
                                                   table->version,
                                                   term.name,
                                                   {local_.front().raw.config, term.value},
                                                   Location{table->path, term.line}});
            }
        }
    }
    for (const Locality locality : {Locality::local, Locality::remote}) {
        if (!terms(locality).empty()) {
            add(locality,
                recipe_claim(locality == Locality::local ? "local" : "remote", terms(locality)));
        }
    }
    for (SupplierClaim& entry : supplier_claims_) {
        entry.partial = std::ranges::any_of(supplier_claims_, [&](const SupplierClaim& wider) {
            return wider.locality == entry.locality && is_same_table(wider.claim, entry.claim) &&
                   wider.bits != entry.bits && (wider.bits & entry.bits) == entry.bits;
        });
    }
}

std::vector<DramEncoding> DramEvents::encodings(Locality locality) const {
    const std::vector<Selection>& own = terms(locality);
    if (own.empty()) {
        return {};
    }
    const Selection& first = own.front();
    std::vector<DramEncoding> all{{own, {}}};
    const auto add = [&](const RawConfig& raw, const Claim& claim) {
        auto same = std::ranges::find_if(all, [&](const DramEncoding& known) {
            return comparable(known.terms.front().raw, cpu_, first.pmu) ==
                   comparable(raw, cpu_, first.pmu);
        });
        if (same == all.end()) {
            same = all.insert(all.end(), {own, {}});
            same->terms.front().raw = raw;
        }
        if (std::ranges::none_of(same->claims,
                                 [&](const Claim& other) { return is_same_table(other, claim); })) {
            same->claims.push_back(claim);
        }
    };

    const std::string& name =
        locality == Locality::local ? recipe_.local.name : recipe_.remote.name;
    if (locality != Locality::other_cluster && !name.empty()) {
        for (const Event* entry : database_.find(cpu_, name_key(name))) {
            if (entry->pmu == first.pmu && entry->encodable) {
                add(entry->raw, claim_of(*entry));
            }
        }
    }
    // A table without that entry still says which supplier bits to put into the recipe's value.
    for (const SupplierClaim& entry : supplier_claims_) {
        if (entry.locality == locality && !entry.partial && entry.claim.source != own_source) {
            add({first.raw.config, (first.raw.config1 & ~recipe_.supplier_bits) | entry.bits},
                entry.claim);
        }
    }
    if (all.front().claims.empty()) {
        const char* key = locality == Locality::remote ? "remote" : "other-cluster";
        all.front().claims.push_back(
            recipe_claim(locality == Locality::local ? "local" : key, own));
    }
    return all;
}

} // namespace evcheck
