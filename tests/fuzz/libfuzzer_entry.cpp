// libFuzzer's entry points. EVCHECK_FUZZ_TARGET chooses the parser; scripts/fuzz sets it.
#include "fuzz/targets.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using evcheck::test::FuzzTarget;
    static const char* const name = std::getenv("EVCHECK_FUZZ_TARGET");
    const auto targets = evcheck::test::fuzz_targets();
    const auto target = std::ranges::find(targets, name == nullptr ? "" : name, &FuzzTarget::name);
    if (target == targets.end()) {
        std::abort();
    }
    target->accepts({data, data + size});
    return 0;
}
