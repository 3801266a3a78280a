// Small tables of our own. The expected configs are worked out by hand from the kernel's formats.
#include "eventdb/cpu_models.hpp"
#include "eventdb/loaders/as_built.hpp"
#include "eventdb/resolve.hpp"
#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

#include <algorithm>

using namespace evcheck;
using namespace evcheck::test;

namespace {

LoadRequest request_for(const std::string& path, const char* cpu) {
    return {.paths = {path},
            .sources = {Source::intel, Source::perf, Source::likwid, Source::xml, Source::sysfs},
            .cpus = cpu == nullptr ? std::vector<CpuId>{} : select_cpus(cpu),
            .cpus_were_given = cpu != nullptr,
            .all_cpus = true,
            .metrics = true};
}

Database load(const std::string& text, const char* cpu, const std::string& name = "table") {
    const TempDir folder;
    return load_database(request_for(folder.write(name, text), cpu));
}

const Table& only_table(const Database& database) {
    REQUIRE(database.tables().size() == 1);
    return *database.tables()[0];
}

Event intel_event(const std::string& fields, const char* cpu) {
    const Database database = load(R"({"Events": [{"EventName": "A.B", )" + fields + "}]}", cpu);
    return only_table(database).events.at(0);
}

constexpr const char* one_event = R"({"Header": {"Version": "7"}, "Events": [
  {"EventCode": "0x24", "UMask": "0x3F",
   "EventName": "L2_RQSTS.MISS", "Counter": "0,1,2,3", "PEBS": "2", "Errata": "BDM1"}]})";

} // namespace

TEST_CASE("an Intel entry keeps its fields, version and line") {
    const Database database = load(one_event, nullptr, "broadwellx_core.json");
    const Table& table = only_table(database);
    CHECK(to_strings(table.cpus) == std::vector<std::string>{"GenuineIntel-6-4F"});
    CHECK(table.version == "7");
    const Event& event = table.events.at(0);
    CHECK(event.line == 3);
    CHECK(event.raw.config == 0x3f24);
    CHECK(event.counters.mask == 0xf);
    CHECK(event.pebs == Pebs::only);
    CHECK(event.errata == "BDM1");
}

TEST_CASE("Intel's fields land where the kernel's formats put them") {
    const auto raw = [](const char* fields, const char* cpu) {
        return intel_event(fields, cpu).raw;
    };
    CHECK(raw(R"("EventCode": "0xB7, 0xBB", "UMask": "1", "MSRValue": "0x10001 ")", "BDX") ==
          RawConfig{0x1b7, 0x10001});
    CHECK(
        raw(R"("EventCode": 14, "UMask": "0X1", "CounterMask": "16", "Invert": true, "EdgeDetect": 1, "AnyThread": "1")",
            "BDX")
            .config == 0x10a4010e);
    CHECK(raw(R"("EventCode": "0xd1", "UMask": "0x1", "UMaskExt": "0x2")", "CWF").config ==
          0x200000001d1);
    CHECK(raw(R"("EventCode": "0xd1", "UMask": "0x1", "UMask2": "0x2")", "CWF").config ==
          0x200000001d1);
    CHECK(raw(R"("Unit": "QPI LL", "EventCode": "0x2", "UMask": "0x18", "ExtSel": "1")", "BDX")
              .config == 0x201802);
    CHECK(
        raw(R"("Unit": "CHA", "EventCode": "0x35", "UMask": "0x21", "Filter": "Filter1", "FILTER_VALUE": "0x40433")",
            "SKX")
            .config1 == 0x4043300000000);
    CHECK(
        raw(R"("Unit": "IIO", "EventCode": "0x83", "UMask": "0x4", "PortMask": "0x1", "FCMask": "0x7", "UMaskExt": "0x70010")",
            "ICX")
            .config == 0x7001000000483);
    CHECK(raw(R"("Unit": "iMC", "EventCode": "0x0", "UMask": "0x1", "Counter": "FIXED")", "ICX")
              .config == 0xff);
}

TEST_CASE("a value that overflows its field is kept for the rules") {
    CHECK(intel_event(R"("EventCode": "0xb0", "UMask": "0x120")", "BDX").encoding.umask == 0x120);
}

TEST_CASE("a bad entry is reported with its line, and the rest loads") {
    const Database database = load(R"({"Events": [
        {"EventName": "BARE.HEX", "EventCode": "B7"},
        {"EventName": "TWICE", "EventCode": "0x1", "UMask": "0x1", "umask": "0x2"},
        {"EventName": "NO.CODE", "UMask": "0x1"},
        7,
        {"EventName": "GOOD", "EventCode": "0x1", "NewBit": "1"}]})",
                                   "BDX");
    const Table& table = only_table(database);
    REQUIRE(table.problems.size() == 5);
    CHECK(table.problems[0].line == 2);
    CHECK(mentions(table.problems[0].cause, "hex needs 0x"));
    CHECK(mentions(table.problems[1].cause, "UMask is given twice"));
    CHECK(mentions(table.problems[2].cause, "no EventCode"));
    CHECK(mentions(table.problems[4].cause, "NewBit"));
    CHECK(table.events.size() == 1);
}

TEST_CASE("a file that is no table is refused with the place and the cause") {
    const auto error = [](const std::string& text, const char* cpu = "BDX") {
        return error_of([&] { load(text, cpu); });
    };
    CHECK(mentions(error(std::string(one_event).substr(0, 70)), "table:2: malformed JSON"));
    CHECK(mentions(error(std::string(one_event) + "\n" + one_event), "table:4: malformed JSON"));
    CHECK(mentions(error("Dear maintainer,\n"), "not an event table"));
    CHECK(mentions(error(R"({"name": 1})"), "not an event table"));
    CHECK(mentions(error("<a>\n<b></a>"), "table:2: malformed XML"));
    CHECK(mentions(
        error(R"([{"EventName": "A", "X": )" + std::string(99, '[') + std::string(99, ']') + "}]"),
        "64 levels"));
    CHECK(mentions(error(one_event, nullptr), "give --cpu"));
}

TEST_CASE("a bare array is Intel's or perf's by its fields") {
    const Database intel =
        load(R"([{"EventName": "A", "EventCode": "0x1", "Invert": "0"}])", "BDX");
    CHECK(only_table(intel).source == Source::intel);
    const Database perf = load(R"([
        {"EventName": "UNC_CHA_X", "Unit": "CHA", "PerPkg": "1", "EventCode": "0x35", "UMask": "0xc817fe01"},
        {"EventName": "INST_RETIRED.ANY", "UMask": "0x1"}])",
                               "ICX");
    CHECK(only_table(perf).source == Source::perf);
    CHECK(only_table(perf).events.at(0).raw.config == 0xc817fe00000135);
    CHECK(only_table(perf).events.at(1).raw.config == 0xc0);
}

TEST_CASE("a renamed file is placed by its header") {
    const Database database = load(R"({"Header": {"Info": "Events based on Cascade Lake product"},
        "Events": [{"EventName": "A", "EventCode": "0x1"}]})",
                                   nullptr, "my copy.txt");
    CHECK(describe(only_table(database).cpus) == "cascadelake");
}

TEST_CASE("a map file places tables by stepping and core type, also from a spreadsheet") {
    const std::string map =
        "Family-model,Version,Filename,EventType,Core Type,Native Model ID,Core Role Name\n"
        "GenuineIntel-6-55-[01234],V1,/a/one.json,core,,,\n"
        "GenuineIntel-6-97,V1,/a/two.json,hybridcore,0x20,0x1,Atom\n";
    const std::string resaved =
        "\xef\xbb\xbf\"" + replace_all(replace_all(map, ",", "\";\""), "\n", "\"\r\n\"") + "\"";
    for (const std::string& text : {map, resaved}) {
        const TempDir folder;
        folder.write("mapfile.csv", text);
        folder.write("a/one.json", one_event);
        const std::string two = folder.write("a/two.json", one_event);
        const Database database = load_database(request_for(folder.path(), "GenuineIntel-6-55-2"));
        REQUIRE(database.tables().size() == 2);
        CHECK(join(to_strings(database.tables()[0]->cpus), " ") ==
              "GenuineIntel-6-55-2 GenuineIntel-6-55-4");
        CHECK(database.tables()[1]->events.at(0).pmu == "cpu_atom");
        CHECK(only_table(load_database(request_for(two, nullptr))).core_pmu == "cpu_atom");
    }
}

TEST_CASE("a map file with a bad row or no files is refused with its line") {
    const TempDir folder;
    const auto error = [&](const char* rows) {
        folder.write("mapfile.csv",
                     std::string("Family-model,Version,Filename,EventType\n") + rows);
        return error_of([&] { load_database(request_for(folder.path(), nullptr)); });
    };
    CHECK(mentions(error("GenuineIntel-6-4F,V1,/gone.json,core\n"),
                   "mapfile.csv:2: lists gone.json"));
    CHECK(mentions(error("GenuineIntel-6-4F,V1,/a.json,core\nxeon,V1,/b.json,core\n"),
                   "mapfile.csv:3: 'xeon'"));
}

TEST_CASE("a matrix gives names to combinations, with its responses shifted into place") {
    const Database database = load(R"({"Events": [
        {"MATRIX_REQUEST": "RFO", "MATRIX_RESPONSE": "Null", "MATRIX_VALUE": "0x0002"},
        {"MATRIX_REQUEST": "Null", "MATRIX_RESPONSE": "MISS.DRAM", "MATRIX_VALUE": "0x060040"}]})",
                                   "HSX");
    const auto matches = find_by_name(database, select_cpus("HSX"),
                                      "offcore_response:request=RFO:response=MISS.DRAM");
    CHECK(matches.at(0).event.raw == RawConfig{0x1b7, 0x600400002});
}

TEST_CASE("a LIKWID list gives options, offcore bits and boxes their meaning") {
    const Database database = load(R"(UMASK_TOO_EARLY 0x01
EVENT_UOPS 0x0E PMC0|PMC1
DEFAULT_OPTIONS_UOPS_STALL EVENT_OPTION_THRESHOLD=0x1,EVENT_OPTION_INVERT=1
UMASK_UOPS_STALL 0x01 # a comment
UMASK_UOPS_OLD_STYLE 0x01 0xC1 0x02
UMAKS_UOPS_TYPO 0x02
DEFAULT_OPTIONS_UOPS_NOBODY EVENT_OPTION_EDGE=1
EVENT_OFFCORE_RESPONSE_0 0xB7 PMC
UMASK_OFFCORE_RESPONSE_0_RFO_ANY 0x01 0x01 0x10
DEFAULT_OPTIONS_OFFCORE_RESPONSE_0_LOCAL EVENT_OPTION_MATCH0=0x8FFF,EVENT_OPTION_MATCH1=0x60040
UMASK_OFFCORE_RESPONSE_0_LOCAL 0x01 0xFF 0xFF
EVENT_CAS_COUNT 0x04 MBOX
UMASK_CAS_COUNT_RD 0x03
EVENT_PWR_PKG_ENERGY 0x02 PWR0
UMASK_PWR_PKG_ENERGY 0x00
)",
                                   nullptr, "perfmon_haswellEP_events.txt");
    const Table& table = only_table(database);
    REQUIRE(table.events.size() == 6);
    CHECK(table.events[0].raw.config == 0x180010e);
    CHECK(table.events[0].counters.mask == 3);
    CHECK(table.events[1].raw.config == 0x280010e);
    CHECK(table.events[2].raw.config1 == 0x10002);
    CHECK(table.events[3].raw.config1 == 0x600408fff);
    CHECK(table.events[4].key == "UNC_M_CAS_COUNT_RD");
    CHECK(!table.events[5].encodable);
    std::vector<unsigned> lines(table.problems.size());
    std::ranges::transform(table.problems, lines.begin(), &LoadProblem::line);
    CHECK(lines == std::vector<unsigned>{1, 6, 7});
}

TEST_CASE("perf's entries are what jevents.py makes of them") {
    const Database database =
        load(R"([{"EventName": "INST_RETIRED.ANY_P", "EventCode": "0xC0", "UMask": "0x1"},
        {"EventName": "LATENCY_0", "EventCode": "0xB", "UMask": "0x10", "MSRIndex": "0x3F6"},
        {"EventName": "LATENCY_4", "EventCode": "0xB", "UMask": "0x10", "MSRIndex": "0x3F6", "MSRValue": "0x4"}])",
             "WSM-EX");
    CHECK(only_table(database).events.at(0).raw.config == 0xc0);
    REQUIRE(differences_of(only_table(database)).size() == 1);
    CHECK(differences_of(only_table(database))[0].entry == "LATENCY_0");
}

TEST_CASE("each XML shape loads") {
    const Database profile = load(R"(<r><ProfileSources Architecture="INTEL" Family="6" Model="79">
        <ProfileSource Name="A.B" Event="0x48" Unit="0x01" ExtendedBits="02010001"/></ProfileSources></r>)",
                                  nullptr);
    CHECK(describe(only_table(profile).cpus) == "broadwell-ep");
    CHECK(only_table(profile).events.at(0).raw.config == 0x2840148);
    CHECK(only_table(profile).events.at(0).line == 2);

    const Database tiptop =
        load(R"(<tiptop><screen><counter alias="C" config="CPU_CYCLES" type="HARDWARE"/>
        <counter alias="LD" config="0x81d0" type="RAW" arch="x86" model="06_2A;06_2D"/></screen></tiptop>)",
             nullptr);
    CHECK(only_table(tiptop).cpus.size() == 2);
    CHECK(only_table(tiptop).events.at(0).encoding.umask == 0x81);

    const Database metrics =
        load(R"(<m><metric name="CPI"><event alias="a">A.B</event></metric></m>)", "SKX");
    CHECK(only_table(metrics).metric_references.at(0).event == "A.B");

    const Database converted = load(R"(<t><e EventName="A" EventCode="0x24" UMask="0x3f"/>
        <e><EventName>B</EventName><eventcode>36</eventcode><UMask>0xff</UMask></e></t>)",
                                    "BDX");
    CHECK(only_table(converted).events.at(0).raw.config == 0x3f24);
    CHECK(only_table(converted).events.at(1).raw.config == 0xff24);
}

TEST_CASE("XML entities are not expanded, and deep nesting is refused") {
    const TempDir folder;
    const Database database =
        load(R"(<!DOCTYPE t [<!ENTITY own "0x24"><!ENTITY far SYSTEM "file://)" +
                 folder.write("other", "outside") + R"(">]>
        <t><e EventName="A" EventCode="&own;"/><e EventName="&far;" EventCode="1"/></t>)",
             "BDX");
    CHECK(only_table(database).problems.size() == 1);
    CHECK(only_table(database).events.at(0).name == "&far;");
    std::string deep;
    for (const char* tag : {"<a>", "</a>"}) {
        for (int level = 0; level < 50000; ++level) {
            deep += tag;
        }
    }
    CHECK(mentions(error_of([&] { load(deep, "BDX"); }), "64 levels"));
}

TEST_CASE("a machine's own format fields decide the layout, and its aliases are a table") {
    const TempDir folder;
    const std::string pmu = "sys/bus/event_source/devices/uncore_imc_0/";
    folder.write(pmu + "format/event", "config:16-23\n");
    folder.write(pmu + "format/umask", "config:0-7\n");
    folder.write(pmu + "events/reads", "event=0x04,umask=0x03\n");
    folder.write(pmu + "events/reads.scale", "6.103515625e-5\n");
    LoadRequest request = request_for(
        folder.write(
            "t",
            R"({"Events": [{"Unit": "iMC", "EventName": "UNC_M_X", "EventCode": "0x4", "UMask": "0x3"}]})"),
        "BDX");
    request.sysfs = folder.path("sys");
    const Database database = load_database(request);
    CHECK(find_by_config(database, request.cpus[0], "uncore_imc", {0x40003}).size() == 2);
    CHECK(resolve(database, request.cpus[0], parse_event_spec("uncore_imc/reads/")).at(0).scale ==
          64.0 / (1 << 20));
    folder.write(pmu + "format/edge", "config:99\n");
    CHECK(mentions(error_of([&] { load_database(request); }), "format/edge:1: 'config:99'"));
}
