#include "made_up_recording.hpp"

#include <fmt/core.h>

#include <array>
#include <map>

namespace evcheck::test {
namespace {

constexpr unsigned cpus_per_socket = 4;
constexpr unsigned boxes_per_socket = 8;
constexpr double lines_per_socket = 2e8; // that a working socket reads in the second

struct Cell {
    double value = 0;
    unsigned cpus = 0;
};

double reads(const MadeUpRecording& setup, unsigned reader, unsigned home) {
    constexpr double background = 3000;
    const std::array<double, 5> shares{
        reader == 0 && home == 0 ? 1.0 : 0.0, reader + 1 == setup.sockets && home == 0 ? 1.0 : 0.0,
        reader == home ? 1.0 : 0.0, 1.0 / setup.sockets, home == 0 ? 1.0 : 0.0};
    return background + lines_per_socket * shares.at(static_cast<std::size_t>(setup.placement));
}

std::string scope_name(Summing summing, unsigned cpu) {
    const unsigned socket = cpu / cpus_per_socket;
    const std::array names{std::string(),
                           fmt::format("S{}", socket),
                           fmt::format("S{}-D0", socket),
                           fmt::format("S{}-D0-C{}", socket, cpu % cpus_per_socket),
                           fmt::format("N{}", socket),
                           fmt::format("CPU{}", cpu)};
    return names.at(static_cast<std::size_t>(summing));
}

std::string row_text(const MadeUpRecording& setup, const std::string& time,
                     const std::string& scope, const std::string& event, const Cell& cell) {
    const bool is_uncore = event.starts_with("uncore");
    const std::string unit = is_uncore ? "MiB" : "";
    const std::string value =
        is_uncore ? fmt::format("{:.2f}", cell.value / 16384) : fmt::format("{:.0f}", cell.value);
    const unsigned seconds = cell.cpus * (is_uncore && !setup.each_box ? boxes_per_socket : 1);
    const bool has_cpus = !scope.empty() && setup.summing != Summing::cpu;
    if (setup.layout == Layout::json) {
        constexpr std::array keys{"", "socket", "die", "core", "node", "cpu"};
        std::string lead = time.empty() ? "" : fmt::format(R"("interval" : {}, )", time);
        if (!scope.empty()) {
            lead +=
                fmt::format(R"("{}" : "{}", )", keys.at(static_cast<std::size_t>(setup.summing)),
                            has_cpus ? scope : scope.substr(3));
        }
        lead += has_cpus ? fmt::format(R"("aggregate-number" : {}, )", cell.cpus) : "";
        return fmt::format(R"({{{}"counter-value" : "{}", "unit" : "{}", "event" : "{}", )"
                           R"("event-runtime" : {}000000000, "pcnt-running" : 100.00}})",
                           lead, value, unit, event, seconds);
    }
    const std::string gap = setup.layout == Layout::csv ? "," : "    ";
    std::string row = time.empty() ? "" : fmt::format("     {}{}", time, gap);
    row += scope.empty() ? "" : scope + gap;
    row += has_cpus ? std::to_string(cell.cpus) + gap : "";
    return row + (setup.layout == Layout::csv
                      ? fmt::format("{},{},{},{}000000000,100.00,,", value, unit, event, seconds)
                      : fmt::format("{:>18} {:<4} {}", value, unit, event));
}

void add_table(const MadeUpRecording& setup, const std::string& time,
               std::vector<std::string>& lines) {
    std::map<std::string, std::map<std::string, Cell>> table;
    const auto add = [&](unsigned cpu, const std::string& event, double value) {
        Cell& cell = table[scope_name(setup.summing, cpu)][event];
        cell.value += value;
        ++cell.cpus;
    };
    for (unsigned socket = 0; socket < setup.sockets; ++socket) {
        double delivered = 0;
        double remote = 0;
        for (unsigned other = 0; other < setup.sockets; ++other) {
            delivered += reads(setup, other, socket);
            remote += other == socket ? 0 : reads(setup, socket, other);
        }
        const unsigned first = socket * cpus_per_socket;
        for (unsigned box = 0; setup.each_box && box < boxes_per_socket; ++box) {
            add(first, fmt::format("uncore_imc_{}/cas_count_read/", box),
                delivered / boxes_per_socket);
        }
        if (!setup.each_box) {
            add(first, "uncore_imc/cas_count_read/", delivered);
        }
        const double share = setup.core_factor / cpus_per_socket;
        for (unsigned cpu = first; cpu < first + cpus_per_socket; ++cpu) {
            add(cpu, "cpu/event=0xb7,umask=1,offcore_rsp=0x6040007f7/",
                reads(setup, socket, socket) * share);
            add(cpu, "cpu/event=0xb7,umask=1,offcore_rsp=0x63bc007f7/", remote * share);
        }
    }
    for (const auto& [scope, events] : table) {
        for (const auto& [event, cell] : events) {
            lines.push_back(row_text(setup, time, scope, event, cell));
        }
    }
}

} // namespace

std::vector<std::string> MadeUpRecording::lines() const {
    std::vector<std::string> all;
    for (unsigned second = 1; second <= intervals; ++second) {
        add_table(*this, fmt::format("{}.000100000", second), all);
    }
    if (intervals == 0) {
        add_table(*this, "", all);
    }
    if (intervals == 0 && layout == Layout::text) {
        all.insert(all.begin(), {"", " Performance counter stats for 'system wide':", ""});
        all.insert(all.end(), {"", "       1.000100000 seconds time elapsed", ""});
    } else if (intervals == 0 && summing == Summing::machine) {
        // Nothing else here shows how long the run took.
        all.emplace_back(
            layout == Layout::csv
                ? "1000100000,ns,duration_time,1000100000,100.00,,"
                : R"({"counter-value" : "1000100000", "unit" : "ns", "event" : "duration_time"})");
    }
    return all;
}

} // namespace evcheck::test
