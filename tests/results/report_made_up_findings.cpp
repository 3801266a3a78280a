#include "report_inputs.hpp"

#include "results/finding_json.hpp"

#include <nlohmann/json.hpp>

namespace evcheck::test {

std::string hostile_text() {
    return "</script><img src=x onerror=document.title='pwned'>]]>\r\nBcc: "
           "pwned@example.invalid\n\n"
           "# pwned\n```\n| [pwned](javascript:x) | $(touch pwned) `touch pwned` '; touch pwned; ' "
           "\x1b[31m \u2028 {0} =?utf-8?q?x?= ../../pwned";
}

Finding made_up_finding(Source source, const std::string& event) {
    const Location place{"/home/alice/my tables/BDX/events/demo_core.json", 12};
    const std::string name(to_string(source));
    return {.id = finding_id("demo", name + event),
            .rule = "demo",
            .severity = Severity::error,
            .source = source,
            .cpus = {broadwell},
            .events = {event},
            .message = event + " has another umask in " + place.file + " than elsewhere.",
            .evidence = {{name, "It has umask 0x1.", "demo", "7", event, "cpu", RawConfig{0x124},
                          place},
                         {"kernel", "It has umask 0x2.", "", "", event, "cpu", RawConfig{0x224}}},
            .location = place,
            .found = "umask 0x1",
            .expected = "umask 0x2",
            .fix = "Set the umask to 0x2."};
}

Finding hostile_finding(Source source) {
    const std::string text = hostile_text();
    Finding finding = made_up_finding(source, text);
    finding.id = "../" + text + std::string(to_string(source));
    finding.rule = finding.found = finding.expected = finding.fix = text;
    finding.location = Location{text, 1};
    for (Evidence& evidence : finding.evidence) {
        evidence.text = evidence.table = evidence.version = evidence.request = text;
        evidence.location = finding.location;
        evidence.codes = {1};
    }
    finding.picture = BitPicture{text, {1}, {1}, {{text, {text}}}};
    return finding;
}

std::string lint_document(const std::vector<Finding>& findings) {
    Json document = new_document("lint");
    document["findings"] = findings_to_json(findings);
    return dump_json(document);
}

} // namespace evcheck::test
