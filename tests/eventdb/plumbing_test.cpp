// What evcheck accepts, whichever library does the work.
#include "eventdb/cpu_id.hpp"
#include "eventdb/loaders/map_file.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"
#include "support/catch.hpp"

using namespace evcheck;
using namespace evcheck::test;
using namespace std::string_literals;

namespace {

std::string cpus_of_pattern(const std::string& pattern) {
    const auto entries = loaders::parse_map_file({"map", pattern + ",v1,folder,core\n"}, {});
    return replace_all(join(to_strings(entries.at(0).cpus), " "), "GenuineIntel-6-", "");
}

} // namespace

TEST_CASE("wide text keeps characters past 16 bits, and marks half a surrogate pair") {
    const auto text = [](const std::string& bytes) { return decode_text("f", bytes).text; };
    CHECK(text("\xff\xfe\x3d\xd8\x00\xde"s) == "\U0001f600");
    CHECK(text("\0\0\xfe\xff\0\x01\xf6\0"s) == "\U0001f600");
    CHECK(text("\xff\xfe\0\0x\0\0\0\0\0\x11\0"s) == "x\ufffd");
    CHECK(text("\0x\0y\xdc\0\0z"s) == "xy\ufffdz");
    CHECK(text("x\0y\0\x3d\xd8"s) == "xy\ufffd");
    CHECK(text("\xff\xff\xff") == "\u00ff\u00ff\u00ff");
    CHECK(mentions(error_of([&] { text("\xff\xfex\0y"s); }), "ends in the middle"));
}

TEST_CASE("an offset has its line, however long the text") {
    const std::string text = replace_all(std::string(300, 'x'), "x", "ab\n");
    for (std::size_t offset = 0; offset < text.size(); ++offset) {
        CHECK(line_at(text, offset) == (offset / 3) + 1);
    }
}

TEST_CASE("a glob has two wildcards, and ignores case") {
    CHECK(glob_matches("l2_*.m?ss", "L2_RQSTS.MISS"));
    CHECK(glob_matches("a*a", "aA"));
    CHECK_FALSE(glob_matches("a*a", "a"));
    CHECK_FALSE(glob_matches("ab", "abab"));
    CHECK(glob_matches("*", ".a/b"));
    CHECK(glob_matches("*[0]\\*", "bit[0]\\n"));
    CHECK_FALSE(glob_matches("bit[0]", "bit0"));
    CHECK_FALSE(
        glob_matches(replace_all(std::string(40, '*'), "*", "*a") + "b", std::string(200, 'a')));
}

TEST_CASE("a map file's CPUs are regular expressions over the whole id") {
    CHECK(cpus_of_pattern("GenuineIntel-6-(3D|47)") == "3D 47");
    CHECK(cpus_of_pattern("genuineintel-6-1[aef]") == "1A 1E 1F");
    CHECK(cpus_of_pattern("GenuineIntel-6-C{2}|GenuineIntel-6-4F{1}") ==
          cpus_of_pattern("GenuineIntel-6-(CC|4F)"));
    CHECK(cpus_of_pattern("GenuineIntel-[-[:xdigit:]]{4}") ==
          cpus_of_pattern("GenuineIntel-(6-[0-9A-F][0-9A-F]|[0-9][0-9]-[0-9A-F])"));
    for (const char* bad : {"(3D", "[4F", "(4)\\1", "4{99}", "((((((4+)+)+)+)+)+)+"}) {
        CHECK(mentions(error_of([&] { cpus_of_pattern("GenuineIntel-6-"s + bad); }),
                       "is not a CPU id or a pattern"));
    }
}
