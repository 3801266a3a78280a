#include "description.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <fstream>

namespace vpmu {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CpuidRule, cpus, leaf, subleaf, keep, set)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CoreEvent, cpus, code, mask, counters, work, weight)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OffcoreEvent, code, msr)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Transaction, work, request, supplier, snoop, share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Condition, address, mask, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(UncoreCounter, address, conditions, counts_time, cluster, share)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(InitialValue, owner, address, value)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AddressRange, first, last)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Description, sockets, nodes_per_socket, cpus_per_node,
                                   node_bytes, cache_bytes, amd, general_counters, fixed_counters,
                                   counter_bits, pebs_format, any_response_bit, cpuid, core_events,
                                   offcore_events, transactions, uncore_counters, core_msrs,
                                   socket_msrs, core_values, socket_values)

Description read_description(const std::string& path) {
    return nlohmann::json::parse(std::ifstream(path)).get<Description>();
}

bool is_within(const std::vector<AddressRange>& ranges, std::uint64_t address) {
    return std::ranges::any_of(ranges, [address](const AddressRange& range) {
        return address >= range.first && address <= range.last;
    });
}

} // namespace vpmu
