// The spellings that go into the ids of table findings. Baselines store those ids, so nothing here
// may ever change, and nothing that is worded for a reader may go into one.
#pragma once

#include "eventdb/cpu_id.hpp"
#include "validator/code.hpp"

namespace evcheck::identity {

/// The event, the umask and the fields that are set; or those in which `other` differs.
std::string of_code(const Code& code, const Code* other = nullptr);
/// For no mask, that any counter will do.
std::string of_counters(std::optional<std::uint64_t> mask);
/// Without the models that only borrow another's LIKWID list: older baselines do not name them.
std::vector<CpuId> own_cpus(std::string_view source, const std::vector<CpuId>& cpus);
std::string of_bits(std::uint64_t mask);
std::string of_precision(bool is_precise);

} // namespace evcheck::identity
