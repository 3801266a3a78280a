#include "eventdb/support/version.hpp"

namespace evcheck {

std::string_view evcheck_version() {
    return EVCHECK_VERSION;
}

} // namespace evcheck
