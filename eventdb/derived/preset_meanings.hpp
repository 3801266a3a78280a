// What the names of PAPI's presets stand for; papi_events.csv does not say.
#pragma once

#include <string>
#include <string_view>

namespace evcheck::derived {

/// "L2 cache accesses" for PAPI_L2_TCA. Empty for a name that PAPI does not define.
std::string preset_meaning(std::string_view name);

} // namespace evcheck::derived
