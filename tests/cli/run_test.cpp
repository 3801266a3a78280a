#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <set>

namespace evcheck::test {
namespace {

using nlohmann::json;

std::vector<json> checks_of(const json& document, const std::string& experiment) {
    std::vector<json> checks;
    for (const json& check : document["checks"]) {
        if (check["experiment"] == experiment) {
            checks.push_back(check);
        }
    }
    return checks;
}

bool has_core_pmu() {
    return ::access("/sys/bus/event_source/devices/cpu", F_OK) == 0 ||
           ::access("/sys/bus/event_source/devices/cpu_core", F_OK) == 0;
}

json plan_of(const std::string& cpu, const std::string& sysfs) {
    const ProcessResult result =
        run_evcheck({"run", "--plan", "--json", "--cpu", cpu, "--sysfs", sysfs, "--tables",
                     shared_path("tables/intel-perfmon")});
    INFO(result.err);
    REQUIRE(result.status == 0);
    return json::parse(result.out);
}

struct Attribute {
    std::uint64_t type = 0;
    std::uint64_t config = 0;
    std::uint64_t config1 = 0;

    bool operator==(const Attribute&) const = default;
};

/// The first perf_event_attr that perf prints, which leaves out fields that are zero.
Attribute attribute_from_perf(const std::string& spec, const std::string& cpu,
                              const std::string& sysfs) {
    const ProcessResult perf = run_process({"perf", "stat", "-vv", "-a", "-e", spec, "true"},
                                           {{"SYSFS_PATH=" + sysfs, "PERF_CPUID=" + cpu}});
    const std::size_t start = perf.err.find("perf_event_attr:");
    INFO(perf.err);
    REQUIRE(start != std::string::npos);
    Attribute attribute;
    const std::string_view block =
        std::string_view(perf.err).substr(start, perf.err.find("-----", start) - start);
    for (const std::string_view line : split(block, '\n')) {
        const std::vector<std::string_view> parts = words(line);
        if (line.starts_with("type ")) {
            attribute.type = parse_number(parts[1]).value();
        } else if (line.starts_with("config ")) {
            attribute.config = parse_number(parts[1]).value();
        } else if (contains(line, "config1 }")) {
            attribute.config1 = parse_number(parts.back()).value();
        }
    }
    return attribute;
}

std::uint64_t word(const json& hex_string) {
    return parse_number(hex_string.get<std::string>()).value();
}

} // namespace

TEST_CASE("the plan for each described machine agrees with perf's perf_event_attr") {
    if (!has_shared() || !has_program("perf")) {
        return;
    }
    // The last figure is boxes times sockets, from the descriptions.
    const auto [name, uncore_counters] =
        GENERATE(table<std::string, std::size_t>({{"core2-e5450", 0},
                                                  {"alderlake-hybrid", 0},
                                                  {"westmere-ep-2s", 2},
                                                  {"westmere-ex-4s", 16},
                                                  {"broadwell-ex-4s", 32},
                                                  {"skylake-sp-2s", 12},
                                                  {"sapphirerapids-2s", 16},
                                                  {"zen4-2s", 24}}));
    const TempDir folder;
    const std::string sysfs = expand_machine(name, folder);
    const std::string cpu =
        json::parse(read_file(shared_path("machines/" + name + ".json")))["cpuid"];
    const json plan = plan_of(cpu, sysfs);

    std::set<std::string> compared;
    std::size_t uncore = 0;
    for (const json& counter : plan["counters"]) {
        INFO(name << ": " << counter.dump());
        const std::string pmu = counter["pmu"];
        const std::string folder_of_pmu = std::string(sysfs).append("/devices/").append(pmu);
        if (pmu != "cpu") {
            const std::string cpus =
                read_file(folder_of_pmu + (pmu.starts_with("cpu_") ? "/cpus" : "/cpumask"));
            CHECK(std::ranges::count(parse_number_list(trim(cpus)).value(),
                                     counter["cpu"].get<unsigned>()) == 1);
            uncore += pmu.starts_with("cpu_") ? 0 : 1;
        }
        if (compared.insert(counter["perf"]).second) {
            CHECK(attribute_from_perf(counter["perf"], cpu, sysfs) ==
                  Attribute{counter["type"], word(counter["config"]), word(counter["config1"])});
        }
    }
    CHECK(compared.size() >= 3);
    CHECK(uncore == uncore_counters);
    CHECK(plan["estimated_seconds"] < 120);
}

TEST_CASE("the Westmere-EX plan has the counters of the recordings") {
    if (!has_shared() || !has_program("perf")) {
        return;
    }
    const TempDir folder;
    const std::string sysfs = expand_machine("westmere-ex-4s", folder);
    const json plan = plan_of("westmere-ex", sysfs);
    for (const char* spec :
         {"uncore_mbox_0/event=bbox_cmds_read/", "uncore_mbox_1/event=bbox_cmds_read/",
          "uncore_bbox_1/counter=0x1,event=0x1D/", "cpu/config=0x1b7,config1=0x40ff/",
          "cpu/config=0x1bb,config1=0x20ff/", "cpu/config=0x1b7,config1=0x10ff/"}) {
        const Attribute recorded = attribute_from_perf(spec, "GenuineIntel-6-2F", sysfs);
        INFO(spec);
        CHECK(std::ranges::count_if(plan["counters"], [&](const json& counter) {
                  return recorded == Attribute{counter["type"], word(counter["config"]),
                                               word(counter["config1"])};
              }) >= 4);
    }
}

TEST_CASE("a user's recipe needs no rebuild") {
    const TempDir folder;
    const std::string text = "[mine]\ncpus = broadwell-ep\nlocal = cpu/event=0xd3,umask=0x01/\n"
                             "controllers = uncore_imc/event=0x04,umask=0x01/\ntolerance = 20%\n";
    const std::string recipe = folder.write("my recipe", text);
    const ProcessResult plan = run_evcheck({"run", "--plan", "--cpu", "BDX", "--recipe", recipe});
    CHECK(mentions(plan.out, "cpu/event=0xd3,umask=0x1/"));
    CHECK(mentions(plan.out, "the recipe has no event for remote DRAM reads"));

    const std::string counts = "S0,1,10000000,,uncore_imc/config=0x104/\nS0,8,9000000,,r01d3\n";
    CHECK(
        run_evcheck({"judge", "-", "--cpu", "BDX", "--recipe", recipe}, {.input = counts}).status ==
        0);
    CHECK(run_evcheck({"judge", "-", "--cpu", "BDX"}, {.input = counts}).status == 3);

    const ProcessResult bad =
        run_evcheck({"run", "--plan", "--cpu", "BDX", "--recipe",
                     folder.write("bad", replace_all(text, "uncore_imc", "uncore_nothing"))});
    CHECK(bad.status == 2);
    CHECK(mentions(bad.err, "bad:4: "));
}

TEST_CASE("self-checks count exactly through the real perf_event_open, and the result is saved") {
    const TempDir folder;
    const ProcessResult run =
        run_evcheck({"run", "--json", "--only", "page-faults,breakpoint,placement", "--out",
                     folder.path("new")});
    INFO(run.err);
    CHECK(run.status == 3);
    const json result = json::parse(run.out);
    const json faults = checks_of(result, "page-faults").at(0);
    if (faults["verdict"] == "skipped") {
        skip(faults["reason"]);
        return;
    }
    CHECK(faults["verdict"] == "pass");
    CHECK(faults["measured"].get<double>() == Approx(2048).margin(2));
    const json stores = checks_of(result, "breakpoint").at(0);
    CHECK((stores["verdict"] == "skipped" || stores["measured"] == 1000));

    const ProcessResult again = run_evcheck({"judge", "--json", result["file"]});
    CHECK(again.status == 3);
    CHECK(json::parse(again.out)["checks"] == result["checks"]);
}

TEST_CASE("core events are measured where there is a PMU, and skipped with the reason elsewhere") {
    const TempDir folder;
    const ProcessResult run =
        run_evcheck({"run", "--json", "--only", "core-events", "--out", folder.path()});
    const json first = checks_of(json::parse(run.out), "core-events").at(0);
    INFO(first.dump());
    if (!has_core_pmu()) {
        CHECK(run.status == 3);
        CHECK(first["verdict"] == "skipped");
        CHECK(mentions(first["reason"].get<std::string>(), "no core PMU"));
    } else if (first["verdict"] == "skipped") {
        skip(first["reason"]);
    } else {
        CHECK(first["quantity"] == "instructions");
        CHECK(first["verdict"] == "pass");
    }
}

TEST_CASE("an interrupt ends the run and leaves a result that can be judged") {
    const TempDir folder;
    // The signal goes out once the progress shows that measuring has begun.
    const std::string script = R"("$0" run --event task-clock --repeats 1000 --out "$1" 2>"$1/log" &
until grep -qs '^.1/' "$1/log"; do sleep 0.05; done
kill -INT $!; wait $!; echo "status $?"; "$0" judge --json "$1"/*.json >"$1/again")";
    const ProcessResult run =
        run_process({"timeout", "120", "sh", "-c", script, program_path(), folder.path()});
    CHECK(mentions(run.out, "status 3"));
    const json result = json::parse(read_file(folder.path("again")));
    if (mentions(run.out, "perf_event")) {
        skip("counting is not permitted, so the run was over at once");
        return;
    }
    CHECK(result["interrupted"] == true);
}

TEST_CASE("run refuses what it cannot do before it measures") {
    const TempDir folder;
    const auto refusal = [&](std::vector<std::string> arguments) {
        arguments.insert(arguments.begin(), "run");
        const ProcessResult result = run_evcheck(std::move(arguments));
        CHECK(result.status == 2);
        CHECK_FALSE(contains(result.err, "[1/"));
        return result.err;
    };
    CHECK(mentions(refusal({"--out", folder.write("file", "x") + "/below"}), "below"));
    CHECK(mentions(refusal({"--cpu", "GenuineIntel-6-17"}), "add --plan"));
    CHECK(mentions(refusal({"--only", "everything"}), "choose from"));
    CHECK(mentions(refusal({"--repeats", "1"}), "confidence interval"));
    CHECK(run_evcheck({"run", "--plan", "--event", "NO_SUCH_EVENT"}).status == 1);
}

TEST_CASE("judge gives the contract's exit statuses and keys") {
    const auto judge = [](const std::vector<std::string>& names) {
        std::vector<std::string> arguments{"judge", "--json", "--cpu", "westmere-ex"};
        for (const std::string& name : names) {
            arguments.push_back(source_path("results/recordings/" + name));
        }
        return run_evcheck(arguments);
    };
    CHECK(judge({"local-bit14.txt", "remote-bit13.txt"}).status == 0);
    CHECK(judge({"README.md"}).status == 2);
    const ProcessResult both = judge({"local-bit14.txt", "local-bit12.txt"});
    CHECK(both.status == 1);
    const json document = json::parse(both.out);
    CHECK(document["counts"].size() == 40);
    CHECK(document["counts"][0]["scope"] == "S0");
    CHECK(document["counts"][0]["value"] == 51212);
    CHECK(document["checks"][0]["ratio"].get<double>() == Approx(0.99996).margin(0.000005));
    CHECK(document["checks"][1]["sources"] == json::array({"libpfm"}));

    // Of the two models behind libpfm4's name, only Westmere-EX has mboxes.
    CHECK(
        run_evcheck({"judge", "--cpu", "wsm_dp", source_path("results/recordings/local-bit12.txt")})
            .status == 1);

    // Its own output can be judged again.
    const ProcessResult again = run_evcheck({"judge", "--json", "-"}, {.input = both.out});
    CHECK(json::parse(again.out)["checks"] == document["checks"]);

    const ProcessResult unknown =
        run_evcheck({"judge", "--json"}, {.input = "  1,619,057      instructions\n"});
    CHECK(unknown.status == 3);
    CHECK(json::parse(unknown.out)["counts"][0]["value"] == 1619057);
}

TEST_CASE("in a four-socket QEMU guest the work runs on each socket with its pages on each node",
          "[system]") {
    if (!has_program("qemu-system-x86_64") || !has_program("busybox")) {
        return;
    }
    const TempDir folder;
    const ProcessResult guest =
        run_process({source_path("tests/cli/four-socket-guest"), program_path(), folder.path()});
    INFO(guest.err);
    if (guest.status == 77 && std::getenv("EVCHECK_NO_SKIPS") == nullptr) {
        skip("Debian's cloud kernel could not be downloaded");
        return;
    }
    REQUIRE(guest.status == 3);
    const json result = json::parse(guest.out);
    CHECK(result["cpu"].get<std::string>().starts_with("GenuineIntel-6-2F"));

    // In this guest CPU N is socket N.
    std::set<std::pair<int, int>> pairs;
    std::vector<int> cpu_of_run;
    for (const json& run : result["runs"]) {
        cpu_of_run.push_back(run["cpu"]);
        if (run["kernel"] == "triad" && run["placed"] == 1 && run["stayed_on_cpu"] == true) {
            pairs.emplace(run["cpu"], run["node"]);
        }
    }
    CHECK(pairs.size() == 16);
    std::size_t per_socket_counts = 0;
    for (const json& count : result["counts"]) {
        const std::string scope = count["scope"];
        if (scope.starts_with('S')) {
            ++per_socket_counts;
            const bool worked_there =
                scope.substr(1) == std::to_string(cpu_of_run.at(count["run"]));
            CHECK(count["value"].get<double>() == Approx(worked_there ? 2048 : 0).margin(20));
        }
    }
    CHECK(per_socket_counts == std::size_t{4} * 4 * 5);
    for (const json& check : result["checks"]) {
        const bool needs_pmu = contains("offcore-uncore bit-sweep core-events",
                                        check["experiment"].get<std::string>());
        INFO(check.dump());
        CHECK(check["verdict"] == (needs_pmu ? "skipped" : "pass"));
    }
}

} // namespace evcheck::test
