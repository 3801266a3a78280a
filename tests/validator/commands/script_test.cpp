#include "eventdb/cpu_models.hpp"
#include "eventdb/support/process.hpp"
#include "eventdb/support/text.hpp"
#include "setup.hpp"
#include "support/catch.hpp"
#include "validator/commands/shell/calls.hpp"

#include <fmt/core.h>

#include <set>

namespace evcheck::test {

using namespace commands;

namespace {

/// Each as "[perf][stat]...".
std::multiset<std::string> calls_found(const std::string& script) {
    std::multiset<std::string> calls;
    for (const shell::Call& call : shell::find_calls(script).calls) {
        calls.insert("[" + join(shell::values_of(call.words), "][") + "]");
    }
    return calls;
}

std::multiset<std::string> calls_made_by_bash(const std::string& script) {
    const std::string stand_in =
        R"(exec 9>&1 >/dev/null; perf() { printf '[%s]' perf "$@" >&9; echo >&9; }; export -f perf)";
    const ProcessResult result = run_process({"bash", "-c", stand_in + "\n" + script});
    const std::vector<std::string_view> lines = words(result.out, "\n");
    return {lines.begin(), lines.end()};
}

ScriptExplanation explain_text(const std::string& text, const std::string& file = "bench.sh") {
    static ExplainSetup setup(select_cpus("BDX").front(), false);
    return setup.explain_all({file, text});
}

} // namespace

TEST_CASE("a script gives the commands that bash runs", "[explain]") {
    if (!has_program("bash")) {
        return;
    }
    for (
        const std::string script : {
            "perf stat -e a x; perf top -e b && perf record -e c | cat # perf stat -e d",
            "E=a\nE=\"$E,b\"; E+=,c\nperf stat \\\n\t-e ${E}:u 'x  y' \"\" a\\ b 2>/dev/null",
            "O='-a  -e x'; N=; perf stat $O $N \"$O\" \"$N\"",
            R"(E=(a b); perf stat "${E[@]/#/-e}" ${E[@]/#/-e }; perf top -e ${E[0]/%/:u})",
            "for i in $(seq 0 2) `seq 2`; do perf stat -e imc_$i/a/; done",
            "for e in a r{1,2}c {3..4}; do for m in u k; do perf stat -e $e:$m; done; done",
            "A=(a b); A+=('c d'); perf stat \"${A[@]}\" ${A[1]} \"$(IFS=,; echo \"${A[*]}\")\"",
            "E=; for e in a b; do E=${E:+$E,}$e; done; perf stat -e $E ${E//,/ } ${E%,*} ${E#?}",
            R"(E=;for e in a b;do if [ -z "$E" ];then E=$e;else E=$E,$e;fi;done;perf top $E)",
            "f() { local E=$1; shift; perf stat -e $E \"$@\"; }; E=z; f a b c; f d; perf top $E",
            "function run { \"$@\"; }; P='perf stat -e a'; run $P x; eval \"$P y\"",
            "E=a; (E=b; perf stat $E); x=$(E=c; perf stat $E); y=`perf top $E`; perf stat $E",
            "export E=a; F=b bash -c 'perf stat -e $E,$F \"x y\"'",
            "E=a; bash <<END\nperf stat -e $E\nEND\nbash <<-'END'\n\tE=b; perf top $E\n\tEND",
            "for m in a b c; do case $m in a|c) E=x;; *) E=y;; esac; perf stat -e $E; done",
            "for e in a '' b; do [ -n \"$e\" ] || continue; perf stat -e $e; done",
            "A=(a b); A[2]=c; for i in \"${!A[@]}\"; do perf stat -e ${A[$i]} ${A[i]}; done",
            R"(declare -A G=([x]=a [y]='b c');G[z]=d;for k in ${!G[@]};do perf top "${G[$k]}";done)",
            "set -- a b; for e; do perf stat -e $e; done; echo perf stat -e c; cat <(perf top)",
            "if [[ a == b || -z x ]]; then :; fi; ((1 < 2)); time perf stat -e $'a\\tb'",
        }) {
        INFO(script);
        const auto expected = calls_made_by_bash(script);
        std::multiset<std::string> found = calls_found(script);
        if (auto timed = found.extract("[time][perf][stat][-e][a\tb]")) {
            found.insert(timed.value().substr(6));
        }
        CHECK_FALSE(expected.empty());
        CHECK(found == expected);
    }
}

TEST_CASE("each value that a variable may have is tried", "[explain]") {
    using Calls = std::multiset<std::string>;
    CHECK(calls_found("if x; then E=a M=u; else E=b M=k; fi; perf top $E:$M") ==
          Calls{"[perf][top][a:u]", "[perf][top][b:k]"});
    CHECK(calls_found("E=${1:-a}; perf top $E") == Calls{"[perf][top][a]", "[perf][top][$1]"});
    CHECK(calls_found("E=a; read E; perf top $E") == Calls{"[perf][top][$E]"});
    CHECK(calls_found("E=a; while x; do perf top $E; E=b; done") ==
          Calls{"[perf][top][a]", "[perf][top][$E]"});
    CHECK(calls_found("A=(a b); for ((i = 0; i < 2; i++)); do perf top ${A[i]}; done") ==
          Calls{"[perf][top][a]", "[perf][top][b]"});
    CHECK(calls_found("unused() { perf top a $1; }") == Calls{"[perf][top][a][$1]"});
}

TEST_CASE("a correction changes no other byte", "[explain]") {
    for (const std::string script : {
             "perf  stat\t-ae  WRONG \\\n   ./a  >log 2>&1 ;perf top -e\"WRONG\" # r243f\n\n",
             "E='cycles, WRONG'\nfor n in 1 2; do\n\tperf stat -o out.$n -e \"$E\" ./a\ndone\n",
             "for e in cycles WRONG; do perf stat -e $e:u -o $e.txt ./a; done",
             "x=$(sudo sh -c 'perf stat --event=WRONG,$MORE \"a  b\"' 2>&1)",
             "f() { perf stat -e \"$1\" a; }\nf WRONG\nssh host <<END\n  perf top -e WRONG\nEND\n",
         }) {
        CHECK(explain_text(replace_all(script, "WRONG", "r243f")).corrected ==
              replace_all(script, "WRONG", "r3f24"));
    }
}

TEST_CASE("options and groups are corrected in place", "[explain]") {
    CHECK(explain_text("P=1\nperf stat -p $P  -e uncore_imc/cas_count_read/ >x").corrected ==
          "P=1\nperf stat -a  -e uncore_imc/cas_count_read/ >x");
    CHECK(explain_text("perf stat -e {cycles,cs} a").corrected == "perf stat -e '{cycles,cs}' a");
    CHECK(explain_text("#!/bin/sh\nperf stat -e {cycles,cs} a").corrected.empty());
    CHECK(explain_text("sh -c 'perf stat -e {r243f,cs} a'", "").corrected ==
          "sh -c 'perf stat -e \"{r3f24,cs}\" a'");
}

TEST_CASE("a correction that would change another command is given apart", "[explain]") {
    const ScriptExplanation script =
        explain_text("E=cycles:p\nperf record -e $E a\nperf stat -e $E a\nperf top -e r243f\n");
    CHECK(script.corrected ==
          "E=cycles:p\nperf record -e $E a\nperf stat -e $E a\nperf top -e r3f24\n");
    CHECK(script.commands.at(1).separate_fix == "perf stat -e cycles a");
    CHECK(script.commands.at(1).explanation.findings.at(0).location == Location{"bench.sh", 3});
}

TEST_CASE("what a script hides is not checked, with its line", "[explain]") {
    for (const char* line : {"perf stat -e $(cat list) a", "$TOOL -e r243f", "source events.sh",
                             "sh -c \"$CMD\"", "eval \"$CMD\"", "perf trace -e cycles",
                             "perf stats -e cycles", "ls | xargs -I{} perf stat -e {} a",
                             "likwid-mpirun -g MEM a", "sbatch --wrap=\"perf stat -e 'cs\""}) {
        INFO(line);
        const ScriptExplanation script = explain_text(fmt::format("perf top\n{}\n", line));
        CHECK_FALSE(script.failed());
        CHECK(mentions(join(script.unchecked, "\n"), "bench.sh:2: "));
    }
    CHECK(explain_text("apt install perf gcc; perf top; perf report -i x").unchecked.empty());
    CHECK(explain_text("ls").unchecked.size() == 1);
}

TEST_CASE("a script that cannot be read, or never ends, is refused or cut short", "[explain]") {
    CHECK(mentions(error_of([] { explain_text("ls\nif x; then\nperf top"); }), "bench.sh:2"));
    CHECK(mentions(error_of([] { explain_text(std::string(5000, '(') + " ls"); }), "closing"));
    const ScriptExplanation endless =
        explain_text("for a in {1..999}; do for b in {1..999}; do for c in {1..999}; do x=$a$b$c; "
                     "done; done; done; perf top");
    CHECK(mentions(endless.unchecked.at(0), "too many steps"));
}

} // namespace evcheck::test
