#include "report_mails.hpp"

#include "eventdb/support/text.hpp"
#include "report_inputs.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"

#include <algorithm>
#include <filesystem>

namespace evcheck::test {

namespace fs = std::filesystem;

std::map<std::string, std::string> write_bugs(const TempDir& folder) {
    REQUIRE(report_on(folder, "bugs").status == 0);
    std::map<std::string, std::string> reports;
    for (const auto& entry : fs::directory_iterator(folder.path("out"))) {
        if (entry.path().extension() == ".md" || entry.path().extension() == ".txt") {
            reports[entry.path().filename()] = read_file(entry.path());
        }
    }
    return reports;
}

std::string unwrapped(std::string_view text) {
    const std::vector<std::string_view> all = words(text);
    return join({all.begin(), all.end()}, " ");
}

void check_mail_form(const std::string& mail) {
    INFO(mail);
    const std::string letter = mail.substr(0, mail.find("\n--- a/"));
    for (const std::string_view line : words(letter, "\n")) {
        CHECK(line.size() <= 72);
    }
    const std::string head = mail.substr(0, mail.find("\n\n"));
    for (const std::string_view line : words(head, "\n")) {
        CHECK((line.starts_with("To: ") || line.starts_with("Subject: ") || line.starts_with(' ') ||
               line.starts_with("MIME-") || line.starts_with("Content-")));
    }
}

std::string_view command_at(std::string_view text, std::size_t start) {
    return text.substr(start,
                       std::min(text.find("\n\n", start), text.find("\n```", start)) - start);
}

int run_libpfm_reproducers(const std::string& mail) {
    const std::string tools = fs::path(program_path()).parent_path() / "tests";
    int count = 0;
    for (std::size_t at = mail.find("\n  LIBPFM_"); at != std::string::npos;
         at = mail.find("\n  LIBPFM_", at + 1)) {
        const std::string command(command_at(mail, at + 1));
        if (contains(command, "check_events")) {
            INFO(command);
            const std::size_t stated = mail.find("Codes  ", at);
            const ProcessResult result =
                run_process({"/bin/sh", "-c", command}, {.environment = {"PATH=" + tools}});
            CHECK(mentions(result.out.substr(result.out.rfind("IDX") + 1) + result.err,
                           mail.substr(stated, mail.find('\n', stated) + 1 - stated)));
            ++count;
        }
    }
    return count;
}

} // namespace evcheck::test
