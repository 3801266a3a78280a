#include "eventdb/support/atomic_file.hpp"
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"
#include "support/catch.hpp"
#include "support/sandbox.hpp"

#include <nlohmann/json.hpp>
#include <sys/resource.h>

#include <csignal>
#include <filesystem>

using namespace evcheck;
using namespace evcheck::test;
using namespace std::string_literals;

TEST_CASE("text reads the same in every encoding and line ending") {
    for (const std::string& bytes :
         {"ab\xc3\xa9\nc\n"s,
          "\xef\xbb\xbf"
          "ab\xc3\xa9\r\nc\r\n"s,
          "ab\xe9\rc\r"s,
          "\xff\xfe"
          "a\0b\0\xe9\0\r\0\n\0c\0\n\0"s,
          "\xfe\xff\0a\0b\0\xe9\0\n\0c\0\n"s, "a\0b\0\xe9\0\n\0c\0\n\0"s}) {
        CHECK(decode_text("f", bytes).text == "ab\xc3\xa9\nc\n");
    }
}

TEST_CASE("an empty, binary, missing or oversized file is refused by name") {
    const TempDir folder;
    const auto error = [](const std::string& path) {
        return error_of([&] { read_text_file(path); });
    };
    CHECK(mentions(error(folder.write("e", " \n")), "/e: the file is empty"));
    CHECK(mentions(error(folder.write("b", "one\ntwo\0\0"s)), "/b:2: binary data"));
    CHECK(mentions(error(folder.path("none")), "/none: cannot open: No such file"));
    CHECK(mentions(error("/dev/zero"), "limit of 64 MiB"));
}

TEST_CASE("numbers are decimal, or hex after 0x") {
    CHECK(parse_number("36") == 36U);
    CHECK(parse_number(" 0X24 ") == 36U);
    for (const char* bad : {"", "0x", "B7", "-1", "1 2", "0x10000000000000000"}) {
        CHECK(!parse_number(bad));
    }
}

TEST_CASE("JSON is refused with the line, when too deep, and when of a newer format") {
    const auto error = [](const std::string& text) {
        return error_of([&] { parse_document({"f", text}); });
    };
    CHECK(mentions(error("{\n\"a\": 1,\n\"b\" 2}"), "f:3: malformed JSON"));
    CHECK(mentions(error(std::string(100000, '[')), "64 levels of nesting"));
    CHECK(mentions(error(R"({"format": 2})"), "has format 2"));
    CHECK(error("[PATCH] a title\n{\"format\": 1}").empty());
}

TEST_CASE("a write that fails half way leaves the old file and nothing else") {
    const TempDir folder;
    const std::string path = folder.write("result.json", "old");
    rlimit usual{};
    REQUIRE(getrlimit(RLIMIT_FSIZE, &usual) == 0);
    const rlimit small{100, usual.rlim_max};
    std::signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &small);
    const std::string error =
        error_of([&] { write_file_atomically(path, std::string(5000, 'x')); });
    setrlimit(RLIMIT_FSIZE, &usual);
    CHECK(mentions(error, "result.json: cannot write"));
    CHECK(read_file(path) == "old");
    CHECK(std::distance(std::filesystem::directory_iterator(folder.path()), {}) == 1);
}

TEST_CASE("a new file never replaces another") {
    const TempDir folder;
    const std::string path = folder.write("run.json", "first");
    CHECK(write_new_file(path, "second") == folder.path("run-2.json"));
    CHECK(read_file(path) == "first");
}
