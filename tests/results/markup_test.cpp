#include "results/report/markup.hpp"
#include "support/catch.hpp"

TEST_CASE("a line keeps valid UTF-8, and nothing that breaks or steers it") {
    using evcheck::one_line;
    CHECK(one_line("\u00b5s\u2028\U0001f600\n") == "\u00b5s \U0001f600 ");
    CHECK(one_line("a\x1b\xc2\x9b") == "a??");
    // An overlong '/', a surrogate, a stray byte and a character that is cut off.
    CHECK(one_line("\xc0\xaf \xed\xa0\x80 \xff \xe2\x82") == "? ? ? ?");
}
