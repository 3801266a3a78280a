// The MSRs that some core events take a second value from, and what the offcore bits mean.
#pragma once

#include "eventdb/cpu_id.hpp"

#include <cstdint>

namespace evcheck {

enum class ExtraKind { offcore, load_latency, frontend, snoop };

/// The kernel's format field: "offcore_rsp", "ldlat", "frontend" or "snoop_rsp".
std::string_view field_name(ExtraKind kind);

struct ExtraRegister {
    ExtraKind kind = ExtraKind::offcore;
    std::uint64_t code = 0; // umask * 256 + event
    std::uint64_t msr = 0;
    std::uint64_t valid_mask = 0; // the kernel refuses other bits
};

/// Nothing where evcheck has no data on the core; an empty list where it has no such registers.
/// The first offcore register comes before the second.
const std::optional<std::vector<ExtraRegister>>& extra_registers(const CpuId& cpu,
                                                                 std::string_view pmu = "cpu");
/// The register that this config selects, or null.
const ExtraRegister* find_extra_register(const CpuId& cpu, std::string_view pmu,
                                         std::uint64_t config);

enum class OffcoreGroup { request, any_response, supplier, snoop, other };

/// The data sources that experiments can tell apart.
enum class DramRole { none, local, remote };

struct OffcoreBit {
    unsigned bit = 0;
    OffcoreGroup group = OffcoreGroup::other;
    DramRole dram = DramRole::none;
    std::string_view name;    // "LOCAL_DRAM"
    std::string_view meaning; // "local DRAM"
    std::string_view source;  // who says so
};

/// evcheck's own layout of the model's offcore register, by ascending bit. Bits that no source
/// explains are left out.
const std::vector<OffcoreBit>& offcore_bits(const CpuId& cpu, std::string_view pmu = "cpu");

/// The request bits: 0xff on Nehalem and Westmere, 0xffff later, and from Tremont on 44-51 too.
std::uint64_t offcore_request_mask(const CpuId& cpu, std::string_view pmu = "cpu");

} // namespace evcheck
