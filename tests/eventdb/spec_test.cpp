#include "eventdb/cpu_models.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/resolve.hpp"
#include "support/catch.hpp"

#include <random>

using namespace evcheck;
using namespace evcheck::test;

namespace {

std::vector<Selection> select(const char* cpu, const std::string& spec) {
    return resolve(Database(), select_cpus(cpu).front(), parse_event_spec(spec));
}

template <typename Choices>
auto pick(std::mt19937_64& random, const Choices& choices) {
    return choices[random() % choices.size()];
}

EventSpec random_spec(std::mt19937_64& random) {
    using Words = std::vector<std::string>;
    EventSpec spec{.form = static_cast<SpecForm>(random() % 3),
                   .modifiers = pick(random, Words{"", "u", "kpp", "D"})};
    if (spec.form == SpecForm::raw) {
        spec.raw = random() >> (random() % 64);
    } else if (spec.form == SpecForm::named) {
        spec.name = pick(random, Words{"cycles", "l2_rqsts.miss", "L2_RQSTS:MISS:c=1",
                                       "sched:sched_switch", "mem:0x1000/8:w", "ref-cycles"});
    } else {
        spec.pmu = pick(random, Words{"cpu", "uncore_imc_*", "l2_rqsts.miss"});
        for (std::uint64_t count = random() % 4; count > 0; --count) {
            spec.terms.push_back(
                pick(random, std::vector<Term>{{"event", "0x24"}, {"edge"}, {"name", "'a,b/c'"}}));
        }
    }
    return spec;
}

} // namespace

TEST_CASE("specs parse into their parts") {
    CHECK(parse_event_spec("r3f24:u") ==
          EventSpec{.form = SpecForm::raw, .raw = 0x3f24, .modifiers = "u"});
    CHECK(parse_event_spec("bdw::L2_RQSTS:MISS:u") ==
          EventSpec{.pmu = "bdw", .name = "L2_RQSTS:MISS:u"});
    CHECK(parse_event_spec("ref-cycles:pp") == EventSpec{.name = "ref-cycles", .modifiers = "pp"});
    CHECK(parse_event_spec("cpu/event=0x24,edge/k").terms ==
          std::vector<Term>{{"event", "0x24"}, {"edge"}});
    const auto groups = parse_event_list("{cycles,cpu/event=1,umask=2/}:u,r1");
    REQUIRE(groups.size() == 2);
    CHECK(groups[0].events.size() == 2);
    CHECK(groups[0].modifiers == "u");
}

TEST_CASE("a spec that does not parse is refused with its cause") {
    const auto error = [](const char* text) { return error_of([&] { parse_event_list(text); }); };
    CHECK(mentions(error("cpu/event=1"), "closing '/'"));
    CHECK(mentions(error("{cycles,instructions"), "closing '}'"));
    CHECK(mentions(error("cpu/event=/"), "has no value"));
    CHECK(mentions(error("cycles,,r1"), "empty"));
    CHECK(mentions(error("cpu/event=1/z"), "not a modifier"));
}

TEST_CASE("a printed group parses back to itself") {
    std::mt19937_64 random(1);
    for (int round = 0; round < 3000; ++round) {
        EventGroup group{.events = {random_spec(random)}, .braced = random() % 2 == 0};
        while (group.braced && random() % 2 == 0) {
            group.events.push_back(random_spec(random));
            group.modifiers = "S";
        }
        CAPTURE(to_string(group));
        REQUIRE(parse_event_list(to_string(group)) == std::vector{group});
    }
}

// The expected values are those that perf prints for these specs.
TEST_CASE("terms land in the bits that the kernel gives them") {
    CHECK(select("zen4", "cpu/event=0x165/").at(0).raw.config == 0x100000065);
    CHECK(select("BDX", "uncore_qpi/event=0x102,umask=0x18/").at(0).raw.config == 0x201802);
    CHECK(select("WSM-EX", "uncore_bbox_0/counter=1,event=0x1D/").at(0).raw.config == 0x7a);
    CHECK(select("WSM-EX", "uncore_mbox_1/event=bbox_cmds_read/").at(0).raw ==
          RawConfig{0x1a00, 0x5000});
    CHECK(select("SKX", "imc_3/cas_count_read/").at(0).box == 3U);
    CHECK(select("ADL", "cycles").size() == 2);
    CHECK(select("BDX", "page-faults").empty());
    CHECK(mentions(error_of([] { select("BDX", "cpu/event=0x124/"); }), "at most 0xff"));
    CHECK(mentions(error_of([] { select("BDX", "cpu/evnt=1/"); }), "no term or event 'evnt'"));
}

TEST_CASE("any config survives unpacking and packing, and its own perf spelling") {
    std::mt19937_64 random(2);
    for (const CpuModel& model : cpu_models()) {
        const CpuId& cpu = model.ids.front();
        for (const Pmu& pmu : builtin_pmus(cpu)) {
            for (int round = 0; round < 12; ++round) {
                RawConfig raw{.config = round == 0 ? random() : 0};
                for (const FormatField& field : pmu.fields) {
                    field.insert(raw, random() % 2 == 0 ? random() : field.extract(raw));
                }
                const std::string spelling = perf_spelling(raw, pmu, cpu);
                CAPTURE(model.code, spelling);
                REQUIRE(pack(unpack(raw, pmu), pmu) == raw);
                REQUIRE(resolve(Database(), cpu, parse_event_spec(spelling)).at(0).raw == raw);
            }
        }
    }
}
