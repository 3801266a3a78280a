#include "results/report/bug_report.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/version.hpp"
#include "results/finding_text.hpp"
#include "results/report/bug_entries.hpp"
#include "results/report/bug_measurements.hpp"
#include "results/report/markup.hpp"
#include "results/report/reproducer.hpp"
#include "results/report/rule_help.hpp"
#include "validator/fix/source_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace evcheck {
namespace {

constexpr std::size_t longest_statement = 160;
constexpr std::size_t most_unpatched_named = 20;
/// GitHub takes an issue of 65,536 characters, and a mailing list little more.
constexpr std::size_t longest_report = 60'000;

std::string short_models(const std::vector<CpuId>& cpus) {
    const std::string all = describe(cpus);
    const std::vector<std::string_view> names = words(all, ", ");
    return names.size() <= 2 ? all
                             : fmt::format("{} and {} more models", names[0], names.size() - 1);
}

/// Each with its full stop, if it has one.
std::vector<std::string> sentences_of(std::string_view text) {
    std::vector<std::string> sentences;
    while (!text.empty()) {
        const std::size_t stop = text.find(". ");
        const std::size_t length = stop == std::string_view::npos ? text.size() : stop + 1;
        sentences.emplace_back(trim(text.substr(0, length)));
        text.remove_prefix(length);
    }
    return sentences;
}

/// The fault in a few words. One that takes too many is named by its entry and its rule.
std::string statement_of(const Finding& finding) {
    // The first release saved no headline.
    std::string statement = finding.headline.empty()
                                ? finding.message.substr(0, (finding.message + ' ').find(". "))
                                : finding.headline;
    for (const std::string whole = statement; const std::string_view word : words(whole)) {
        if (whole.size() > longest_statement && std::ranges::count(word, ':') > 2 &&
            !contains(word, "::")) {
            statement = replace_all(statement, word,
                                    fmt::format("{} with some umasks", before_any_of(word, ":")));
        }
    }
    if (const std::size_t reason = statement.find(": ", longest_statement / 3);
        statement.size() > longest_statement && reason != std::string::npos) {
        statement.resize(reason);
    }
    statement.resize(std::min(statement.find(". "), statement.size()));
    std::string summary(rule_summary(finding.rule));
    if (statement.size() > longest_statement && !summary.empty()) {
        summary[0] = summary.size() > 1 && summary[1] == to_lower(summary[1]) ? to_lower(summary[0])
                                                                              : summary[0];
        statement = finding.events.empty() ? summary
                                           : fmt::format("{}: {}", finding.events.front(), summary);
    }
    if (statement.size() > longest_statement) {
        statement.resize(std::min(statement.rfind(' ', longest_statement), longest_statement));
        statement += " ...";
    }
    return statement;
}

std::string title_of(const BugCase& bug) {
    const Finding& finding = bug.finding;
    std::string title(find_upstream(bug.recipient)->subject_tag);
    if (!finding.cpus.empty()) {
        title += short_models(finding.cpus) + ": ";
    }
    if (bug.is_measured_only) {
        const std::string& event = finding.events.front();
        const std::string& quantity = bug.measurements.front().check->quantity;
        const std::string what = quantity.empty() ? "what its name says" : quantity;
        return title + (bug.is_question ? fmt::format("does {} count {}?", event, what)
                                        : fmt::format("{} does not count {}", event, what));
    }
    title += statement_of(finding);
    if (const std::size_t count = count_entries(bug); count > 1) {
        title += fmt::format(" ({} entries)", count);
    }
    return title + (bug.is_question ? "; is that intended?" : "");
}

/// "penryn (GenuineIntel-6-17, GenuineIntel-6-1D)".
std::vector<std::string> models_with_ids(const std::vector<CpuId>& cpus) {
    std::map<std::string, std::vector<std::string>> ids_of_model;
    for (const CpuId& cpu : cpus) {
        ids_of_model[describe(std::vector{cpu})].push_back(to_string(cpu));
    }
    std::vector<std::string> models;
    models.reserve(ids_of_model.size());
    for (const auto& [model, ids] : ids_of_model) {
        models.push_back(model == ids.front() ? model
                                              : fmt::format("{} ({})", model, join(ids, ", ")));
    }
    return models;
}

std::string table_of(const Evidence& evidence) {
    const std::string path = upstream_path(evidence);
    const std::string table = path.empty() ? evidence.table : path;
    return evidence.version.empty() ? table
                                    : fmt::format("{} (version {})", table, evidence.version);
}

/// The finding's message, with the report's count in the place of its own.
std::string opening_of(const BugCase& bug) {
    std::vector<std::string> sentences = sentences_of(bug.finding.message);
    std::erase_if(sentences, [](const std::string& sentence) {
        return sentence.ends_with(" is affected.") || sentence.ends_with(" are affected.");
    });
    if (const std::size_t count = count_entries(bug); count > 1) {
        sentences.push_back(fmt::format("In all, {} entries are affected.", count));
    }
    return join(sentences, " ");
}

void add_picture(BitPicture picture, Letter& letter) {
    for (BitPicture::Row& row : picture.rows) {
        row.source = witness_name(row.source);
    }
    // The indent that is cut off again narrows the picture to fit a mail.
    const std::string margin(10, ' ');
    const std::string text = render_picture(picture, margin);
    std::vector<std::string> lines;
    for (const std::string_view line : words(text, "\n")) {
        lines.emplace_back(line.substr(std::min(margin.size(), line.size())));
    }
    letter.literal(std::move(lines));
}

void add_summary(const BugCase& bug, Letter& letter) {
    const Finding& finding = bug.finding;
    letter.paragraph(opening_of(bug));
    if (bug.is_question) {
        letter.paragraph("This is a question, because the evidence does not settle whether it is "
                         "a mistake. Is it intended?");
    }
    const std::vector<std::string> models = models_with_ids(finding.cpus);
    const std::vector<const Evidence*> suspects = bug.suspects();
    std::vector<std::string> tables;
    for (const Evidence* entry : suspects) {
        if (std::ranges::count(tables, table_of(*entry)) == 0) {
            tables.push_back(table_of(*entry));
        }
    }
    letter.item(models.size() == 1 ? "Model" : "Models", join(models, ", "));
    letter.item(tables.size() == 1 ? "Table" : "Tables", join(tables, ", "));
    // These two values are the first entry's, which may be another project's.
    if (!finding.expected.empty() && count_corrected_entries(bug) == 0 &&
        (suspects.empty() || suspects.front() == finding.evidence.data())) {
        letter.item(count_entries(bug) > 1 ? "Found, in the first entry" : "Found", finding.found);
        letter.item(!finding.source   ? "The other table has"
                    : bug.is_question ? "Suggested"
                                      : "Expected",
                    finding.expected);
    }
    if (finding.picture && names_a_bit(*finding.picture)) {
        add_picture(*finding.picture, letter);
    }
}

/// A finding's fix names a few of its entries, while the report has listed them all.
std::string change_of(const BugCase& bug) {
    const std::size_t entries = count_entries(bug);
    const std::size_t corrected = count_corrected_entries(bug);
    std::vector<std::string> sentences = sentences_of(bug.finding.fix);
    const std::string instruction = sentences.empty() ? "" : sentences.front();
    const std::size_t dropped = std::erase_if(sentences, [&](const std::string& sentence) {
        const auto is_named = [&](const std::string& name) { return contains(sentence, name); };
        const bool is_about_the_rest = sentence.starts_with("The other ") ||
                                       sentence.starts_with("Give the other ") ||
                                       sentence.starts_with("Correct the other");
        return is_about_the_rest ||
               (entries > 1 && corrected > 0 && std::ranges::any_of(bug.finding.events, is_named));
    });
    // The recipient does not have evcheck.
    std::erase_if(sentences, [](const std::string& sentence) {
        return contains(sentence, "'evcheck ") || contains(sentence, " --");
    });
    if (corrected > 0 && (sentences.empty() || sentences.front() != instruction)) {
        sentences.insert(sentences.begin(),
                         fmt::format("Give {} the {} value that is listed above.",
                                     entries > 1 ? "each entry" : "the entry",
                                     bug.is_question ? "suggested" : "expected"));
    }
    if (corrected > 0 && corrected < entries) {
        sentences.push_back(
            fmt::format("For {} of them, no right value is known.", entries - corrected));
    } else if (corrected == 0 && dropped > 0) {
        sentences.emplace_back("No right value was saved for the rest of the entries.");
    }
    if (!sentences.empty()) {
        return join(sentences, " ");
    }
    return bug.finding.aspect == Aspect::encoding
               ? "No table gives a right value. Check against the CPU's documentation, or remove "
                 "what cannot be counted."
           : bug.finding.patch.empty() ? "Correct what is described above, or remove it."
                                       : "Apply the patch below.";
}

void add_change(const BugCase& bug, Letter& letter) {
    letter.heading(bug.is_question ? "If it is a mistake" : "Proposed change");
    letter.paragraph(change_of(bug));
    const SourceInfo& source = source_info(bug.recipient);
    const std::string_view origin = to_string(source.origin);
    if (source.is_generated() && !bug.finding.corrections.empty() &&
        std::ranges::count(bug.finding.evidence, origin, &Evidence::source) > 0) {
        letter.paragraph(fmt::format("This file is generated from {}. Generating it again may be "
                                     "enough; if not, the fault is in the converter.",
                                     witness_name(origin)));
    }
}

/// Empty for a question.
std::string patch_of(const BugCase& bug) {
    const std::vector<const Evidence*> suspects = bug.suspects();
    if (bug.is_question || suspects.empty()) {
        return "";
    }
    std::string diff = fix::unified_diff(bug.finding.patch, [&](const std::string& file) {
        const auto own = std::ranges::find_if(suspects, [&](const Evidence* each) {
            return each->location && each->location->file == file;
        });
        // The cause may lie in a file beside the entry's, as a macro does.
        Evidence entry = own != suspects.end() ? **own : *suspects.front();
        entry.location = Location{file, 1};
        return upstream_path(entry);
    });
    // A patch cannot be escaped, so one with a table's control characters is withheld.
    const auto is_plain = [](std::string_view line) {
        const std::string text =
            replace_all(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)), "\t", " ");
        return contains(" +-@\\", text.substr(0, 1)) && trim(one_line(text)) == trim(text);
    };
    return std::ranges::all_of(words(diff, "\n"), is_plain) ? diff : "";
}

std::string replace_word(const std::string& text, const std::string& word, std::string_view with) {
    const auto is_part = [](char c) { return is_alnum(c) || c == '_' || c == '-'; };
    std::string result = text;
    for (std::size_t at = result.find(word); at != std::string::npos;
         at = result.find(word, at + 1)) {
        if ((at == 0 || !is_part(result[at - 1])) && !is_part(result[at + word.size()])) {
            result.replace(at, word.size(), with);
            at += with.size() - 1;
        }
    }
    return result;
}

/// A rule's or the judge's sentence may mention a file by its full path, or the host.
void remove_private_names(const BugCase& bug, Letter& letter) {
    std::set<std::string> folders;
    std::set<std::string> hosts;
    const auto add_folder = [&](const std::string& file) {
        if (const std::size_t slash = file.rfind('/'); file.starts_with('/') && slash > 0) {
            folders.insert(file.substr(0, slash + 1));
        }
    };
    for (const Evidence& evidence : bug.finding.evidence) {
        add_folder(evidence.location ? evidence.location->file : "");
    }
    for (const auto& [result, check] : bug.measurements) {
        if (contains(check->reason, result->file)) {
            add_folder(result->file);
        }
        if (!result->host.empty() && contains(check->reason, result->host)) {
            hosts.insert(result->host);
        }
    }
    const auto clean = [&](std::string& text) {
        for (const std::string& folder : std::views::reverse(folders)) {
            text = replace_all(text, folder, "");
        }
        for (const std::string& host : hosts) {
            text = replace_word(text, host, "the machine");
        }
    };
    clean(letter.title);
    for (Block& block : letter.blocks) {
        clean(block.text);
    }
}

Letter compose(const BugCase& bug) {
    Letter letter{.title = title_of(bug)};
    add_summary(bug, letter);
    add_entries(bug, letter);
    add_other_evidence(bug, letter);
    add_measurements(bug, letter);
    add_reproducer(bug, letter);
    add_change(bug, letter);
    letter.paragraph(fmt::format(
        "Found by evcheck {}, a checker of event tables, as {}.{}", evcheck_version(),
        bug.finding.id,
        bug.measurements.empty() ? " This rests on the tables alone; nothing was measured." : ""));
    remove_private_names(bug, letter);
    return letter;
}

std::string file_stem_of(const BugCase& bug) {
    const std::string& id = bug.finding.id;
    const bool is_plain = id.size() <= 100 && std::ranges::all_of(id, [](char c) {
                              return is_digit(c) || (c >= 'a' && c <= 'z') || c == '-';
                          });
    return fmt::format("{}-{}", to_string(bug.recipient),
                       is_plain ? id : finding_id("finding", id));
}

BugReport draft(const BugCase& bug) {
    const Upstream& upstream = *find_upstream(bug.recipient);
    const bool is_issue = upstream.form == BugForm::issue;
    Letter letter = compose(bug);
    const auto render = [&] {
        return is_issue ? render_issue(letter) : render_mail(letter, upstream.address);
    };
    const std::string stem = file_stem_of(bug);
    std::string patch = patch_of(bug);
    BugReport report{.file_name = stem + (is_issue ? ".md" : ".txt"),
                     .title = one_line(letter.title),
                     .upstream = &upstream,
                     .is_question = bug.is_question,
                     .text = render(),
                     .entries = count_entries(bug),
                     .formulas_reached = bug.finding.reaches.size(),
                     .failed_a_check = bug.failed_a_check,
                     .has_patch = !patch.empty()};
    if (patch.empty()) {
        return report;
    }
    letter.heading("Patch");
    if (const std::set left(bug.finding.unpatched.begin(), bug.finding.unpatched.end());
        !left.empty()) {
        letter.paragraph(fmt::format("The patch is partial. Still to be corrected by hand: {}.",
                                     first_few({left.begin(), left.end()}, most_unpatched_named)));
    }
    if (report.text.size() + patch.size() > longest_report) {
        report.attachment = {stem + ".patch", std::move(patch)};
        letter.paragraph(fmt::format(
            "The patch is attached as {}, for 'git apply' at the root of the repository.",
            report.attachment->file_name));
    } else {
        letter.paragraph("For 'git apply' at the root of the repository:");
        letter.patch(std::move(patch));
    }
    report.text = render();
    return report;
}

} // namespace

std::vector<BugReport> draft_bug_reports(const ReportInputs& inputs) {
    std::vector<BugReport> reports;
    std::ranges::transform(gather_bug_cases(inputs), std::back_inserter(reports), draft);
    return reports;
}

} // namespace evcheck
