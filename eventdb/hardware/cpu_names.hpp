// A CPU under the names that people know it by, beyond those of models.txt.
#pragma once

#include "eventdb/cpu_id.hpp"

namespace evcheck::hardware {

/// What --cpu calls the CPU that is meant: "SKX" for "Intel(R) Xeon(R) Gold 6148", "ZEN3" for
/// "znver3", an id for "06-4f-01", "0x406f1" or "family 6 model 79". Empty if nothing fits.
std::string usual_cpu_name(std::string_view name);

/// For an id that looks as if it had a number in the wrong base, a clause with the right id.
/// Otherwise empty.
std::string number_base_hint(std::string_view id);

} // namespace evcheck::hardware
