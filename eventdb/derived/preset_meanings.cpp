// Source: the abbreviations in PAPI's src/papi_common_strings.h, August 2026.
#include "eventdb/derived/preset_meanings.hpp"

#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <map>

namespace evcheck::derived {
namespace {

/// `what` is the "DCM" of PAPI_L1_DCM.
std::string cache_meaning(std::string_view level, std::string_view what) {
    static const std::map<std::string_view, std::string_view> contents{
        {"DC", "data cache"}, {"IC", "instruction cache"}, {"TC", "cache"}};
    static const std::map<char, std::string_view> outcomes{
        {'A', "accesses"}, {'H', "hits"}, {'M', "misses"}, {'R', "reads"}, {'W', "writes"}};
    if (what == "LDM" || what == "STM") {
        return fmt::format("{} cache misses of {}", level, what == "LDM" ? "loads" : "stores");
    }
    const auto content = contents.find(what.substr(0, 2));
    const auto outcome = outcomes.find(what.size() == 3 ? what[2] : ' ');
    return content == contents.end() || outcome == outcomes.end()
               ? ""
               : fmt::format("{} {} {}", level, content->second, outcome->second);
}

} // namespace

std::string preset_meaning(std::string_view name) {
    static const std::map<std::string_view, std::string_view> meanings{
        {"BR_CN", "Conditional branches"},
        {"BR_INS", "Branches"},
        {"BR_MSP", "Mispredicted conditional branches"},
        {"BR_NTK", "Conditional branches that are not taken"},
        {"BR_PRC", "Correctly predicted conditional branches"},
        {"BR_TKN", "Conditional branches that are taken"},
        {"BR_UCN", "Unconditional branches"},
        {"BRU_IDL", "Cycles in which the branch units are idle"},
        {"BTAC_M", "Misses in the cache of branch targets"},
        {"CA_CLN", "Requests to own a clean cache line"},
        {"CA_INV", "Requests to invalidate a cache line"},
        {"CA_ITV", "Requests for an intervention on a cache line"},
        {"CA_SHR", "Requests to own a shared cache line"},
        {"CA_SNP", "Snoop requests"},
        {"CSR_FAL", "Conditional stores that fail"},
        {"CSR_SUC", "Conditional stores that succeed"},
        {"CSR_TOT", "Conditional stores"},
        {"DP_OPS", "Double-precision flops, counting each element of a vector"},
        {"FAD_INS", "Floating-point additions"},
        {"FDV_INS", "Floating-point divisions"},
        {"FMA_INS", "Fused multiply-add instructions"},
        {"FML_INS", "Floating-point multiplications"},
        {"FP_INS", "Floating-point instructions"},
        {"FP_OPS", "Flops"},
        {"FP_STAL", "Cycles in which the floating-point units are stalled"},
        {"FPU_IDL", "Cycles in which the floating-point units are idle"},
        {"FSQ_INS", "Floating-point square roots"},
        {"FUL_CCY", "Cycles that complete as many instructions as the core can"},
        {"FUL_ICY", "Cycles that issue as many instructions as the core can"},
        {"FXU_IDL", "Cycles in which the integer units are idle"},
        {"HP_OPS", "Half-precision flops, counting each element of a vector"},
        {"HW_INT", "Interrupts from hardware"},
        {"INT_INS", "Instructions on integers"},
        {"LD_INS", "Loads"},
        {"LST_INS", "Loads and stores"},
        {"LSU_IDL", "Cycles in which the load and store units are idle"},
        {"MEM_RCY", "Cycles stalled on reads from memory"},
        {"MEM_SCY", "Cycles stalled on memory"},
        {"MEM_WCY", "Cycles stalled on writes to memory"},
        {"PRF_DM", "Cache misses of data prefetches"},
        {"REF_CYC", "Cycles of the reference clock"},
        {"RES_STL", "Cycles stalled for lack of a resource"},
        {"SP_OPS", "Single-precision flops, counting each element of a vector"},
        {"SR_INS", "Stores"},
        {"STL_CCY", "Cycles that complete no instruction"},
        {"STL_ICY", "Cycles that issue no instruction"},
        {"SYC_INS", "Instructions that synchronize"},
        {"TLB_DM", "Data TLB misses"},
        {"TLB_IM", "Instruction TLB misses"},
        {"TLB_SD", "TLB shootdowns"},
        {"TLB_TL", "TLB misses"},
        {"TOT_CYC", "Cycles"},
        {"TOT_IIS", "Issued instructions"},
        {"TOT_INS", "Completed instructions"},
        {"VEC_DP", "Double-precision vector instructions"},
        {"VEC_HP", "Half-precision vector instructions"},
        {"VEC_INS", "Vector instructions"},
        {"VEC_SP", "Single-precision vector instructions"},
    };
    const std::string upper = to_upper(name);
    const std::vector<std::string_view> parts = split(upper, '_');
    if (parts.size() != 3 || parts[0] != "PAPI") {
        return "";
    }
    if (parts[1] == "L1" || parts[1] == "L2" || parts[1] == "L3") {
        return cache_meaning(parts[1], parts[2]);
    }
    const auto found = meanings.find(fmt::format("{}_{}", parts[1], parts[2]));
    return found == meanings.end() ? "" : std::string(found->second);
}

} // namespace evcheck::derived
