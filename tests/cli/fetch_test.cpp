// fetch, from local repositories.
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/sandbox.hpp"

#include <filesystem>

using namespace evcheck;
using namespace evcheck::test;

namespace {

class Fetching {
public:
    TempDir folder;

    void commit(const std::string& file, const std::string& content) const {
        folder.write("a mirror/" + file, content);
        const ProcessResult result =
            run_process({"sh", "-c",
                         "cd \"$0\" && git init -q && git add -A && git -c user.name=test -c "
                         "user.email=test@invalid commit -qm update",
                         folder.path("a mirror")});
        REQUIRE(result.status == 0);
    }

    void commit_intel(const std::string& umask) const {
        folder.write("a mirror/mapfile.csv", "GenuineIntel-6-4F,V1,/BDX/core.json,core\n");
        commit("BDX/core.json",
               R"({"Events": [{"EventName": "OURS", "EventCode": "0x11", "UMask": ")" + umask +
                   "\"}]}");
    }

    ProcessResult run(const std::vector<std::string>& arguments,
                      const std::string& variable = "UNUSED") const {
        return run_evcheck(arguments,
                           {.environment = {"XDG_DATA_HOME=" + folder.path("data"), variable}});
    }
    ProcessResult fetch() const { return run({"fetch", "--from", folder.path("a mirror")}); }
    std::string look_up() const { return run({"OURS", "--cpu", "BDX"}).out; }
};

} // namespace

TEST_CASE_METHOD(Fetching, "fetched tables become the default, and a second fetch refreshes them") {
    commit_intel("0x1");
    CHECK(mentions(look_up(), "No table has OURS"));
    CHECK(fetch().status == 0);
    CHECK(mentions(look_up(), "r111"));
    commit_intel("0x2");
    CHECK(fetch().status == 0);
    CHECK(fetch().status == 0);
    CHECK(mentions(look_up(), "r211"));
}

TEST_CASE_METHOD(Fetching, "LIKWID's lists for known CPUs are taken from its source tree") {
    folder.write("a mirror/src/includes/perfmon_a15_events.txt",
                 "EVENT_ARM 0x1 PMC\nUMASK_ARM 0x0\n");
    commit("src/includes/perfmon_broadwellEP_events.txt", "EVENT_OURS 0x11 PMC\nUMASK_OURS 0x03\n");
    CHECK(mentions(fetch().out, "likwid: 1 event in 1 table"));
    CHECK(mentions(look_up(), "r311"));
}

TEST_CASE_METHOD(Fetching, "a failed or killed fetch leaves the old tables usable") {
    commit_intel("0x1");
    REQUIRE(fetch().status == 0);

    CHECK(run({"fetch", "--from", folder.path("nowhere")}).status == 2);

    commit("BDX/core.json", R"({"Events": [{"EventName": )");
    const ProcessResult broken = fetch();
    CHECK(broken.status == 2);
    CHECK(mentions(broken.err, "BDX/core.json:1: malformed JSON"));

    // A git that gets half way, and then sees evcheck killed.
    const std::string git =
        folder.write("bin/git", "#!/bin/sh\nfor last; do :; done\nmkdir \"$last\"\necho half > "
                                "\"$last/mapfile.csv\"\nkill -9 $PPID\n");
    std::filesystem::permissions(git, std::filesystem::perms::owner_all);
    CHECK(run({"fetch", "--from", folder.path("a mirror")},
              "PATH=" + folder.path("bin") + ":/usr/bin:/bin")
              .status == 137);
    CHECK(mentions(look_up(), "r111"));

    commit_intel("0x2");
    CHECK(fetch().status == 0);
    CHECK(mentions(look_up(), "r211"));
}

TEST_CASE_METHOD(Fetching, "perf's tables are taken from Linux's tree, and nothing else of it") {
    const std::string x86 = "tools/perf/pmu-events/arch/x86/";
    folder.write("a mirror/kernel/fork.c", "a large file");
    folder.write("a mirror/" + x86 + "mapfile.csv",
                 "AuthenticAMD-25-[[:xdigit:]]+,v1,amdzen4,core\n");
    commit(x86 + "amdzen4/core.json", R"([{"EventName": "only.perfs", "EventCode": "0x12"}])");

    // With the filter allowed, and the content of the other file lost, only a sparse fetch works.
    REQUIRE(run_process({"sh", "-c",
                         "cd \"$0\" && git config uploadpack.allowFilter true && rm -f "
                         ".git/objects/$(git rev-parse HEAD:kernel/fork.c | sed 's,^..,&/,')",
                         folder.path("a mirror")})
                .status == 0);
    CHECK(mentions(fetch().out, "perf: 1 event in 1 table"));
    CHECK(mentions(run({"only.perfs", "--cpu", "zen4"}).out, "r12"));
    CHECK(!std::filesystem::exists(folder.path("data/evcheck/tables/perf/kernel")));
}

TEST_CASE_METHOD(Fetching, "a repository of perf's tables alone is not taken for Intel's") {
    folder.write("a mirror/mapfile.csv", "GenuineIntel-6-4F,v1,broadwellx,core\n");
    commit("broadwellx/cache.json", R"([{"EventName": "ours", "EventCode": "0x12"}])");
    CHECK(mentions(fetch().out, "perf: 1 event in 1 table"));
}

TEST_CASE_METHOD(Fetching, "what the first release fetched is refreshed in place") {
    namespace fs = std::filesystem;
    fs::copy(source_path("tests/released/stored/data"), folder.path("data"),
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
    commit("src/includes/perfmon_broadwellEP_events.txt", "EVENT_OURS 0x11 PMC\nUMASK_OURS 0x03\n");
    REQUIRE(fetch().status == 0);
    CHECK(mentions(look_up(), "r311"));
    const std::string stored = run({"STORED", "--cpu", "BDX"}).out;
    CHECK(mentions(stored, "r111"));                 // Intel's, which was not fetched again
    CHECK(stored.find("r211") == std::string::npos); // LIKWID's old list
}
