// A recipe applied to one CPU, with what every table says of the same things.
#pragma once

#include "eventdb/resolve.hpp"
#include "experiments/check.hpp"
#include "experiments/recipe.hpp"

namespace evcheck {

/// The Claim::source of what evcheck's own data says.
inline constexpr std::string_view own_source = "evcheck";

enum class Locality { local, remote, other_cluster, any };

/// "local DRAM reads".
std::string quantity_of(Locality locality);

/// A table's word that these offcore supplier bits mean local or remote DRAM.
struct SupplierClaim {
    Locality locality = Locality::local;
    std::uint64_t bits = 0;
    Claim claim;
    bool partial = false; // the same table has a wider entry for the same thing
};

/// Core events whose sum some tables say is all reads of one locality.
struct DramEncoding {
    std::vector<Selection> terms;
    std::vector<Claim> claims;
};

class DramEvents {
public:
    /// Both must outlive it. Throws FileError for an event of the recipe that this CPU lacks.
    DramEvents(const Recipe& recipe, const Database& database, const CpuId& cpu);

    const Recipe& recipe() const { return recipe_; }
    const CpuId& cpu() const { return cpu_; }

    /// The recipe's own events; empty where it has none.
    const std::vector<Selection>& terms(Locality locality) const;
    const std::vector<Selection>& controllers() const { return controllers_; }
    const std::vector<Selection>& home_agents() const { return home_agents_; }

    /// The recipe as the claim that `sum` counts what its key says.
    Claim recipe_claim(std::string_view key, const std::vector<Selection>& sum) const;
    /// One for each table and value, and the recipe's own.
    const std::vector<SupplierClaim>& supplier_claims() const { return supplier_claims_; }
    /// The recipe's encoding, then each other one that a table gives.
    std::vector<DramEncoding> encodings(Locality locality) const;

    bool is_offcore(const Selection& selection) const;

private:
    void collect_supplier_claims();

    const Recipe& recipe_;
    const Database& database_;
    CpuId cpu_;
    std::vector<Selection> local_;
    std::vector<Selection> remote_;
    std::vector<Selection> other_cluster_;
    std::vector<Selection> controllers_;
    std::vector<Selection> home_agents_;
    std::vector<SupplierClaim> supplier_claims_;
};

} // namespace evcheck
