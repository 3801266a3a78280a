#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/dram_events.hpp"
#include "experiments/import/perf_stat.hpp"
#include "experiments/judge/judge.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <algorithm>

namespace evcheck::test {
namespace {

using enum Verdict;

Result judged(const std::string& text, const std::string& cpu_name,
              std::vector<ExpectedReads> expected = {}) {
    const CpuId cpu = select_cpus(cpu_name).front();
    const Database database = load_database({.cpus = {cpu}});
    const std::vector<Recipe> recipes = load_recipes({});
    Result result = import_perf_stat(decode_text("perf.txt", text)).at(0);
    result.expected_reads = std::move(expected);
    judge_recording(result, {database, find_recipe(recipes, cpu), cpu});
    return result;
}

Check only_check(const std::string& text, const std::string& cpu = "westmere-ex") {
    const Result result = judged(text, cpu);
    REQUIRE(result.checks.size() == 1);
    UNSCOPED_INFO(result.checks[0].reason);
    return result.checks[0];
}

std::string recording(const std::string& name) {
    return read_file(source_path("results/recordings/" + name + ".txt"));
}

std::string without(const std::string& text, std::string_view part) {
    std::string kept;
    for (const std::string_view line : split(text, '\n')) {
        kept += contains(line, part) ? "" : std::string(line) + '\n';
    }
    return kept;
}

/// Read as a Core 2's, which has no recipe, since most do not say their CPU.
Result shared_recording(const std::string& name, std::vector<ExpectedReads> expected = {}) {
    return judged(read_file(shared_path("recordings/perf-stat/" + name + ".txt")),
                  "GenuineIntel-6-17", std::move(expected));
}

double total(const Result& result, std::string_view event, std::string_view scope = "") {
    const auto found = std::ranges::find_if(result.totals, [&](const Total& entry) {
        return entry.event == event && entry.scope == scope;
    });
    REQUIRE(found != result.totals.end());
    return found->value;
}

std::string notes(const Result& result) {
    return join(result.notes, "\n");
}

} // namespace

TEST_CASE("the Westmere-EX recordings bear out bits 14 and 13, and refute libpfm4's bit 12") {
    const Check local = only_check(recording("local-bit14"));
    CHECK(local.verdict == pass);
    CHECK(local.measured == 70'051'225);
    CHECK(local.reference == 70'053'852);

    const Check remote = only_check(recording("remote-bit13"));
    CHECK(remote.verdict == pass);
    CHECK(remote.measured == 55'478'954);
    CHECK(remote.reference == 55'425'980);
    CHECK(remote.socket == 2U);
    CHECK(remote.node == 1U);

    const std::vector<Check> refuted = judged(recording("local-bit12"), "westmere-ex").checks;
    REQUIRE(refuted.size() == 2);
    CHECK(refuted[0].reference == 74'800'354);
    CHECK(refuted[1].reference == 74'840'675);
    for (const Check& check : refuted) {
        CHECK(check.verdict == fail);
        CHECK(check.measured == 574);
        CHECK(check.sources() == std::vector<std::string>{"libpfm"});
        CHECK(check.odd_one_out == Party::core);
    }
}

TEST_CASE("the verdict follows the numbers") {
    const std::string local = recording("local-bit14");
    CHECK(only_check(replace_all(local, "70051225", "68000000")).verdict == pass);
    CHECK(only_check(replace_all(local, "70051225", "66551159")).verdict == inconclusive);
    for (const char* count : {"60000000", "140000000", "0"}) {
        CHECK(only_check(replace_all(local, "70051225", count)).verdict == fail);
    }
    CHECK(only_check(replace_all(local, "35026588", "0")).verdict == fail);
    CHECK(only_check(replace_all(replace_all(local, "35026588", "0"), "35027264", "0")).verdict ==
          fail);
    CHECK(only_check(replace_all(local, "70051225", "<not counted>")).verdict == inconclusive);
    CHECK(only_check(replace_all(local, "0x40ff/", "0x40ff/  (50.00%)")).verdict == inconclusive);
    CHECK(only_check(without(local, " S1 ")).verdict == inconclusive);

    const Check remote = only_check(replace_all(recording("remote-bit13"), "55478954", "12"));
    CHECK(remote.verdict == fail);
    CHECK(remote.raw->config1 == 0x20ff);

    const Result mended =
        judged(replace_all(recording("local-bit12"), " 574 ", " 74800000 "), "westmere-ex");
    CHECK(outcome_of({mended}) == Outcome::decided);
}

TEST_CASE("what a recording leaves out refutes nothing") {
    const std::string local = recording("local-bit14");
    CHECK(mentions(only_check(without(local, "mbox_1")).reason,
                   "may lack some of the socket's boxes"));
    const std::string half = replace_all(local, "70051225", "35000000");
    CHECK(mentions(only_check(replace_all(half, "0x40ff", "0x4001")).reason,
                   "leave out some requests"));
    CHECK(
        mentions(only_check(without(half, "0x20ff")).reason, "the rest may be remote DRAM reads"));
    CHECK(only_check(without(recording("remote-bit13"), "0x20ff")).verdict == inconclusive);
    CHECK(only_check(without(local, "mbox")).verdict == skipped);
    CHECK(mentions(only_check(recording("local-bit12"), "westmere-ep").reason,
                   "has counts of uncore_mbox"));
    // With a threshold it counts cycles.
    CHECK(only_check(replace_all(without(local, "0x20ff"), "0x5301b7", "0x15301b7")).verdict ==
          skipped);
    // The same selector means something else on Nehalem-EX.
    CHECK(only_check(replace_all(local, "event=bbox_cmds_read", "inc_sel=0xd,fvc=0x5000"),
                     "nehalem-ex")
              .verdict == skipped);
}

TEST_CASE("a healthy recording that was cut off or filtered does not fail") {
    const std::string text = recording(GENERATE("local-bit14", "remote-bit13"));
    std::size_t rows = 0;
    for (std::size_t end = text.find('\n'); end != std::string::npos;
         end = text.find('\n', end + 1)) {
        // After a socket's last row it looks like the whole of a smaller machine.
        if (++rows % 4 != 0) {
            INFO(rows);
            CHECK(outcome_of({judged(text.substr(0, end), "westmere-ex")}) != Outcome::failed);
        }
    }
    CHECK(only_check(without(text, " S2 ")).verdict != fail);
}

TEST_CASE("any spelling of the events gives the same check") {
    const std::string spelling = GENERATE(
        "cpu/event=0xb7,umask=0x01,offcore_rsp=0x20ff/", "CPU/CONFIG=0X1BB,CONFIG1=0X20FF/",
        "wsm_dp::OFFCORE_RESPONSE_1:ANY_REQUEST:REMOTE_DRAM", "cpu/config=0x1b7,config1=0x2077/u");
    const std::string text =
        replace_all(recording("remote-bit13"), "cpu/config=0x5301bb,config1=0x20ff/", spelling);
    CHECK(only_check(replace_all(text, "event=bbox_cmds_read", "config=0x1a00,config1=0x5000"))
              .measured == 55'478'954);
}

TEST_CASE("sums of core events, scaled units and machine totals compare") {
    // 16384 lines are one MiB.
    const std::string controllers = "1000.00,MiB,uncore_imc/cas_count_read/,1000000000,100.00,,\n";
    const auto offcore = [](const std::string& count, const std::string& value) {
        return count + ",,cpu/event=0xb7,umask=1,offcore_rsp=" + value + "/,1000000000,100.00,,\n";
    };
    const std::string near = offcore("8192000", "0x104000477");
    const std::string far = offcore("4096000", "0x730000477") + offcore("0", "0x90002380");
    CHECK(only_check(controllers + near + offcore("4096000", "0x84002380") + far, "icelake-sp")
              .ratio == 1);
    // Without the L3's prefetches a shortfall is to be expected.
    CHECK(only_check(controllers + near + far, "icelake-sp").verdict == inconclusive);
    CHECK(only_check(controllers + offcore("12288000", "0x604000491") +
                         offcore("4096000", "0x604000122"),
                     "skylake-sp")
              .ratio == 1);
}

TEST_CASE("intervals are samples of one check, and quiet ones are passed over") {
    std::string text;
    const std::vector<std::string> counts{"900", "70000000", "70100000", "69900000"};
    for (std::size_t second = 0; second < counts.size(); ++second) {
        const std::string time = std::to_string(second + 1) + ".000000001,S0,1,";
        text.append(time)
            .append(second == 0 ? "5000" : "70000000")
            .append(",,uncore_mbox/bbox_cmds_read/\n");
        text.append(time).append(counts[second]).append(",,cpu/config=0x1b7,config1=0x40ff/\n");
    }
    const Check check = only_check(text);
    CHECK(check.verdict == pass);
    CHECK(check.ratio == 1);
    // Student's t of 4.303, times 100,000 over the root of 3, over 70,000,000.
    CHECK(*check.uncertainty == Approx(0.003549).epsilon(0.001));
}

TEST_CASE("the Ice Lake triad reads what it should") {
    if (!has_shared()) {
        return;
    }
    const auto check_against = [](double mebibytes) {
        return shared_recording("icx_triad_known_size_imc_csv",
                                {{0, {mebibytes * (1 << 20), mebibytes * (1 << 20)}}})
            .checks.at(0);
    };
    CHECK(check_against(135168).verdict == pass);
    CHECK(*check_against(135168).measured / 16384 == Approx(135139.36));
    CHECK(check_against(90112).verdict == fail);
    CHECK(check_against(200000).verdict == fail);
}

TEST_CASE("the shared perf recordings give the figures of their index") {
    if (!has_shared()) {
        return;
    }
    const auto [name, rows, event, scope, value] =
        GENERATE(table<std::string, std::size_t, std::string, std::string, double>(
            {{"icx_triad_known_size_imc_csv", 48, "uncore_imc/cas_count_write/", "S0", 54410.52},
             {"spr_vm_not_supported", 5, "cycles", "", 881469},
             {"skx_noaggr_per_imc", 25, "UNC_M_CAS_COUNT.RD", "", 561070},
             {"skx_text_mib_metric", 3, "uncore_imc/cas_count_read/", "", 157.47},
             {"skx_interval_per_socket", 12, "uncore_imc/cas_count_read/", "S1", 32.74 + 290.99},
             {"nomerge_stray_cpu_row", 7, "unc_m_cas_count.all", "", 25026},
             {"client_imc_bogus_interval", 4, "uncore_imc/data_reads/", "", 1024.03},
             {"imc_multiplexed_mail_wrapped", 5, "uncore_imc/cas_count_read/", "", 9.10},
             {"uncore_per_thread_not_supported", 2, "instructions", "", 1619057},
             {"offcore_interval_multiplexed", 8, "offcore_response_all_reads_llc_miss_remote_dram",
              "", 36177045.0 + 35695552},
             {"csv_decimal_comma_cgroup", 1, "cycles in mesos_test", "", 6376827291},
             {"csv_space_semicolon_fr", 8, "OFFCORE_REQUESTS_OUTSTANDING.DEMAND_RFO", "CPU0",
              312998921},
             {"json_interval", 4, "instructions", "", 4066679471},
             {"json_invalid_ca_ES", 1, "power/energy-pkg/", "", 0.486755},
             {"hybrid_csv_scaled", 2, "cpu_atom/instructions/", "", 6720143357},
             {"repeat_variance", 6, "instructions:u", "", 668753}}));
    INFO(name);
    const Result result = shared_recording(name);
    CHECK(result.counts.size() == rows);
    CHECK(total(result, event, scope) == Approx(value).epsilon(1e-12));
    CHECK(outcome_of({result}) == Outcome::undecided);
}

TEST_CASE("what is odd about a shared perf recording is pointed out") {
    if (!has_shared()) {
        return;
    }
    CHECK(mentions(notes(shared_recording("client_imc_bogus_interval")),
                   "Line 3: uncore_imc/data_reads/ has an impossible rate"));
    CHECK(mentions(notes(shared_recording("nomerge_stray_cpu_row")),
                   "Line 6: unc_m_cas_count.all on the core PMU"));
    CHECK(mentions(notes(shared_recording("imc_multiplexed_mail_wrapped")), "duplicates"));
    CHECK(mentions(notes(shared_recording("uncore_group_not_counted")), "never got a counter"));
    CHECK(notes(shared_recording("icx_triad_known_size_imc_csv")).empty());
    const Result none = shared_recording("icl_semicolon_not_counted");
    CHECK(std::ranges::count(none.counts, CountState::not_counted, &Count::state) == 10);
    CHECK(none.counts.back().state == CountState::not_supported);
}

TEST_CASE("every built-in recipe's named events have its values in the vendors' tables") {
    if (!has_shared()) {
        return;
    }
    for (const Recipe& recipe : load_recipes({})) {
        const CpuId cpu = recipe.cpus.front();
        const Database database = load_database(
            {.paths = {shared_path(cpu.vendor == Vendor::intel ? "tables/intel-perfmon"
                                                               : "tables/perf-pmu-events")},
             .sources = {Source::intel, Source::perf},
             .cpus = {cpu}});
        const DramEvents dram(recipe, database, cpu);
        for (const Selection& reads : dram.controllers()) {
            // Intel publishes no uncore events before Sandy Bridge.
            if (reads.pmu == "uncore_imc" || reads.pmu == "amd_umc") {
                INFO(recipe.name);
                CHECK(std::ranges::any_of(
                    find_by_config(database, cpu, reads.pmu, reads.raw), [](const Event* entry) {
                        return contains(entry->key, "_CAS_") && entry->key.ends_with("_RD");
                    }));
            }
        }
        for (const auto& [locality, name] : {std::pair(Locality::local, recipe.local.name),
                                             std::pair(Locality::remote, recipe.remote.name)}) {
            INFO(recipe.name << ' ' << name);
            const std::vector<DramEncoding> encodings = dram.encodings(locality);
            // Even a composed value has the vendor's supplier bits.
            REQUIRE(encodings.size() == 1);
            CHECK(encodings[0].claims.front().source != own_source);
            CHECK((name.empty() || name_key(encodings[0].claims.front().event) == name_key(name)));
        }
    }
}

TEST_CASE("a recipe file is read as people write it, and refused with its line") {
    const std::string text =
        "My recipes\n\n[Mine]\r\n CPUS = skylake-sp, 06_4F\nlocal=r1234 + r5678 # two\n"
        "controllers = \"uncore_imc/cas_count_read/\"\nRead_Bits = 0X33\ntolerance = 2,5 %\n";
    const Recipe recipe = parse_recipes(decode_text("r.ini", text)).at(0);
    CHECK(recipe.covers(*parse_cpu_id("GenuineIntel-6-55-2")));
    CHECK_FALSE(recipe.covers(*parse_cpu_id("GenuineIntel-6-55-7")));
    CHECK(recipe.local.specs.size() == 2);
    CHECK(recipe.read_bits == 0x33);
    CHECK(recipe.tolerance == 0.025);

    const auto refusal = [](const std::string& bad) {
        return error_of([&] { parse_recipes(decode_text("r.ini", bad)); });
    };
    CHECK(mentions(refusal(text + "tolerence = 5%\n"), "r.ini:9: unknown key 'tolerence'"));
    CHECK(mentions(refusal(text + "local = r1\n"), "r.ini:9: 'local' is given twice"));
    CHECK(mentions(refusal(replace_all(text, "2,5 %", "0.05")),
                   "r.ini:8: '0.05' is not a tolerance"));
    CHECK(mentions(refusal(replace_all(text, "skylake-sp", "skylake-xx")), "r.ini:4: unknown CPU"));
    CHECK(mentions(refusal(without(text, "controllers")),
                   "r.ini:3: recipe 'Mine' has no 'controllers'"));
    CHECK(mentions(refusal(without(text, "[Mine]")), "must start with a line '[name]'"));
}

} // namespace evcheck::test
