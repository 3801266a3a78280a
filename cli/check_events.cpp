#include "cli/check_events.hpp"

#include "cli/console.hpp"
#include "eventdb/libpfm/library.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

namespace evcheck::cli {

ExitCode imitate_check_events(std::vector<std::string> events, const std::string& table) {
    if (table.empty()) {
        libpfm::activate_as_configured();
    } else {
        libpfm::activate_all();
    }
    if (events.empty()) {
        events = {"PERF_COUNT_HW_CPU_CYCLES", "PERF_COUNT_HW_INSTRUCTIONS"};
    }
    for (const std::string& event : events) {
        const bool names_a_pmu = contains(event, "::");
        const libpfm::Encoded encoded = libpfm::encode(
            table.empty() || names_a_pmu ? event : fmt::format("{}::{}", table, event));
        if (!encoded.ok()) {
            const bool may_be_inactive =
                names_a_pmu && encoded.refusal == libpfm::Refusal::not_found;
            print_message(
                may_be_inactive
                    ? fmt::format("{}: try setting LIBPFM_ENCODE_INACTIVE=1", encoded.error)
                    : fmt::format("cannot encode event {}: {}", event, encoded.error));
            return ExitCode::failed;
        }
        std::string codes;
        for (const std::uint64_t code : encoded.codes) {
            codes += ' ' + hex(code);
        }
        print(fmt::format("Requested Event: {}\nActual    Event: {}\nPMU            : {}\n"
                          "IDX            : {}\nCodes          :{}\n",
                          event, encoded.full_name, libpfm::pmu_description(encoded), encoded.index,
                          codes));
    }
    return ExitCode::done;
}

} // namespace evcheck::cli
