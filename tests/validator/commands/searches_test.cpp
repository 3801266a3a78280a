#include "eventdb/cpu_models.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "validator/commands/searches.hpp"

#include <set>

namespace evcheck::test {
namespace {

using Entries = std::set<std::tuple<std::string, std::string, RawConfig>>;

Entries entries_with_code(const Database& database, std::uint64_t code, bool on_uncore) {
    Entries found;
    for (const auto& table : database.tables()) {
        for (const Event& event : table->events) {
            const bool counts = on_uncore ? event.pmu == "uncore_imc" : event.is_core();
            if (counts && event.encodable && (event.raw.config & 0xff) == code) {
                found.emplace(table->name, event.name, event.raw);
            }
        }
    }
    return found;
}

std::size_t size_of(const Database& database) {
    std::size_t entries = 0;
    for (const auto& table : database.tables()) {
        entries += table->events.size();
    }
    return entries;
}

} // namespace

TEST_CASE("a search by code loads few entries, and all that have the code", "[explain]") {
    const CpuId cpu = select_cpus("SKX").front();
    LoadRequest request{.cpus = {cpu}, .all_cpus = true};
    if (has_shared()) {
        request.paths = {shared_path("tables/intel-perfmon"), shared_path("tables/perf-pmu-events"),
                         shared_path("tables/likwid")};
    }
    const Database whole = load_database(request);
    // A fixed counter's code, two that libpfm4 gives in a umask, and ordinary ones.
    for (const std::uint64_t code : {0x3cU, 0xa4U, 0xecU, 0x24U, 0x04U}) {
        CAPTURE(code);
        CodeSearch search;
        search.add({code}, builtin_pmu(cpu, code == 0x04 ? "uncore_imc" : "cpu"));
        const Database narrow = load_for_codes(request, search);
        const Entries expected = entries_with_code(whole, code, code == 0x04);
        CHECK_FALSE(expected.empty());
        CHECK((entries_with_code(narrow, code, code == 0x04) == expected));
        CHECK((code == 0x3c || size_of(narrow) < size_of(whole) / 8));
    }
}

} // namespace evcheck::test
