#include "experiments/limits.hpp"

#include "eventdb/hardware/fact_files.hpp"

namespace evcheck {

std::string reason_for(Limit limit, const CpuId& cpu) {
    for (const DataRow& row : hardware::facts_for("limits.txt", cpu)) {
        if (row.choice<Limit>("limit", {"offcore-uncore", "bit-sweep", "zero-count", "precise"}) ==
            limit) {
            return std::string(row.text("reason"));
        }
    }
    return "";
}

} // namespace evcheck
