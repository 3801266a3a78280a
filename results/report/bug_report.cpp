#include "results/report/bug_report.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/version.hpp"
#include "experiments/judge/comparison.hpp"
#include "results/finding_text.hpp"
#include "results/report/markup.hpp"
#include "results/report/matrix.hpp"
#include "results/report/reproducer.hpp"
#include "validator/fix/source_text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <span>

namespace evcheck {
namespace {

constexpr std::size_t longest_statement = 170;
constexpr std::size_t most_entries = 12;
constexpr std::size_t most_per_witness = 4;
constexpr std::size_t most_measurements = 8;

std::string short_models(const std::vector<CpuId>& cpus) {
    const std::string all = describe(cpus);
    std::vector<std::string> names;
    for (const std::string_view name : words(all, ", ")) {
        names.emplace_back(name);
    }
    return first_few(names, names.size() > 2 ? 1 : 2);
}

/// The first release saved no headline.
std::string subject_of(const Finding& finding) {
    std::string statement = finding.headline;
    if (statement.empty()) {
        statement = finding.message.substr(0, (finding.message + ' ').find(". "));
    }
    if (statement.size() > longest_statement) {
        statement.resize(std::min(statement.rfind(' ', longest_statement), longest_statement));
        statement += " ...";
    }
    return statement;
}

std::size_t count_suspect_names(const BugCase& bug) {
    std::set<std::string> names;
    for (const Evidence* entry : bug.suspects()) {
        names.insert(entry->event);
    }
    return names.size();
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
    title += subject_of(finding);
    if (const std::size_t count = count_suspect_names(bug); count > 2) {
        title += fmt::format(" ({} entries)", count);
    }
    return title + (bug.is_question ? "; is that intended?" : "");
}

/// The evidence's sentence, with its file and line.
std::string with_place(const Evidence& evidence) {
    const std::string path = upstream_path(evidence);
    if (path.empty() || evidence.location->line == 0) {
        return evidence.text;
    }
    return fmt::format("{} ({}:{})", evidence.text, path, evidence.location->line);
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

void add_summary(const BugCase& bug, Letter& letter) {
    const Finding& finding = bug.finding;
    letter.paragraph(finding.message);
    if (bug.is_question) {
        letter.paragraph("The evidence below does not settle what is right, so this is a question: "
                         "is the entry meant to be as it is?");
    }
    const std::vector<std::string> models = models_with_ids(finding.cpus);
    std::vector<std::string> tables;
    for (const Evidence* entry : bug.suspects()) {
        if (std::ranges::count(tables, table_of(*entry)) == 0) {
            tables.push_back(table_of(*entry));
        }
    }
    letter.item(models.size() == 1 ? "Model" : "Models", join(models, ", "));
    letter.item(tables.size() == 1 ? "Table" : "Tables", join(tables, ", "));
    letter.item(count_suspect_names(bug) > 1 ? "Found, in the first entry" : "Found",
                finding.found);
    letter.item(bug.is_question ? "Alternative" : "Expected", finding.expected);
    if (finding.picture) {
        // The indent that is cut off again narrows the picture to fit a mail.
        const std::string margin(10, ' ');
        const std::string picture = render_picture(*finding.picture, margin);
        std::vector<std::string> lines;
        for (const std::string_view line : words(picture, "\n")) {
            lines.emplace_back(line.substr(std::min(margin.size(), line.size())));
        }
        letter.literal(std::move(lines));
    }
}

/// The entries that are not shown in full, each under its own right value.
void add_other_entries(const BugCase& bug, std::span<const Evidence* const> entries,
                       Letter& letter) {
    std::map<std::string_view, std::set<std::string>> values;
    for (const Correction& correction : bug.finding.corrections) {
        values[correction.event].insert(describe(correction.field, correction.new_value));
    }
    std::map<std::string, std::set<std::string>> names;
    for (const Evidence* entry : entries) {
        const std::set<std::string>& own = values[entry->event];
        names[join({own.begin(), own.end()}, ", ")].insert(entry->event);
    }
    for (const auto& [value, own] : names) {
        letter.item(value.empty()
                        ? "Also affected"
                        : fmt::format("{} {}", bug.is_question ? "Alternative" : "Expected", value),
                    join({own.begin(), own.end()}, ", "));
    }
}

void add_entries(const BugCase& bug, Letter& letter) {
    const std::vector<const Evidence*> suspects = bug.suspects();
    if (suspects.empty()) {
        letter.item("Entries", join(bug.finding.events, ", "));
        return;
    }
    letter.heading(suspects.size() == 1 ? "The entry" : "The entries");
    const std::size_t shown = std::min(suspects.size(), most_entries);
    for (const Evidence* entry : std::span(suspects).first(shown)) {
        letter.item("", with_place(*entry));
    }
    add_other_entries(bug, std::span(suspects).subspan(shown), letter);
}

void add_patch(const BugCase& bug, Letter& letter) {
    const std::string diff = fix::unified_diff(bug.finding.patch, [&](const std::string& file) {
        const std::vector<const Evidence*> suspects = bug.suspects();
        const auto entry = std::ranges::find_if(suspects, [&](const Evidence* each) {
            return each->location && each->location->file == file;
        });
        return upstream_path(entry != suspects.end() ? **entry
                                                     : Evidence{.location = Location{file}});
    });
    // A patch cannot be escaped, so one with a table's control characters is withheld.
    const auto is_plain = [](std::string_view line) {
        const std::string text =
            replace_all(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)), "\t", " ");
        return contains(" +-@\\", text.substr(0, 1)) && trim(one_line(text)) == trim(text);
    };
    if (!diff.empty() && !bug.is_question && std::ranges::all_of(words(diff, "\n"), is_plain)) {
        letter.heading("Patch");
        letter.paragraph("For 'git apply' at the root of the repository:");
        letter.patch(diff);
    }
}

void add_witnesses(const BugCase& bug, Letter& letter) {
    std::map<std::string, std::size_t> shown;
    const std::vector<const Evidence*> suspects = bug.suspects(); // in the order of the evidence
    for (const Evidence& evidence : bug.finding.evidence) {
        if (std::ranges::binary_search(suspects, &evidence)) {
            continue;
        }
        if (shown.empty()) {
            letter.heading("Other evidence");
        }
        if (++shown[evidence.source] > most_per_witness) {
            continue;
        }
        std::string witness = witness_name(evidence.source);
        if (!evidence.version.empty()) {
            witness += fmt::format(", version {}", evidence.version);
        }
        letter.item(std::move(witness), with_place(evidence));
    }
}

/// "6.1.0" of "6.1.0-13-alice": the rest can name whoever built it.
std::string public_kernel_version(const std::string& release) {
    return release.substr(0, release.find_first_not_of("0123456789."));
}

std::string measurement_text(const Measurement& measurement) {
    const auto [result, check] = measurement;
    std::string text = check->reason + (check->reason.ends_with('.') ? "" : ".");
    if (check->measured && check->reference && !contains(text, grouped(*check->reference))) {
        text += fmt::format(" That is {} against {}.", grouped(*check->measured),
                            grouped(*check->reference));
    }
    if (check->ratio && check->tolerance) {
        text += fmt::format(" The ratio is {:.5f}, with a tolerance of {}.", *check->ratio,
                            percent(*check->tolerance));
    }
    if (check->socket && check->node) {
        text += fmt::format(" The work ran on socket {}, with its memory on node {}.",
                            *check->socket, *check->node);
    }
    text += check->event.empty() ? " Counted" : " Counted as " + check->event;
    text += " on " + model_name(result->cpu);
    if (const std::string kernel = public_kernel_version(result->kernel); !kernel.empty()) {
        text += ", Linux " + kernel;
    }
    if (!result->microcode.empty()) {
        text += ", microcode " + result->microcode;
    }
    return text + (result->host.empty() ? "; from saved output of perf stat." : ".");
}

void add_measurements(const BugCase& bug, Letter& letter) {
    // A fleet repeats one measurement many times.
    std::vector<std::pair<Measurement, std::size_t>> kinds;
    for (const Measurement& item : bug.measurements) {
        const auto same = std::ranges::find_if(kinds, [&](const auto& kind) {
            const Check& check = *kind.first.check;
            return check.verdict == item.check->verdict && check.event == item.check->event &&
                   check.experiment == item.check->experiment &&
                   check.against == item.check->against &&
                   kind.first.result->cpu == item.result->cpu;
        });
        if (same != kinds.end()) {
            ++same->second;
        } else if (kinds.size() < most_measurements) {
            kinds.emplace_back(item, 0);
        }
    }
    if (!kinds.empty()) {
        letter.heading("Measurements");
    }
    for (const auto& [item, more] : kinds) {
        std::string text = measurement_text(item);
        if (more > 0) {
            text += fmt::format(" {} gave the same verdict.", counted(more, "further check"));
        }
        letter.item(std::string(to_string(item.check->verdict)), std::move(text));
    }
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

Letter compose(BugCase bug) {
    bug.finding.evidence =
        evidence_with_corrections(bug.finding, bug.is_question ? "Alternative" : "Expected");
    Letter letter{.title = title_of(bug)};
    add_summary(bug, letter);
    add_entries(bug, letter);
    add_witnesses(bug, letter);
    add_measurements(bug, letter);
    add_reproducer(bug, letter);
    if (!bug.finding.fix.empty()) {
        letter.heading(bug.is_question ? "If it is a mistake" : "Proposed change");
        letter.paragraph(bug.finding.fix);
        const SourceInfo& source = source_info(bug.recipient);
        if (source.is_generated() &&
            std::ranges::count(bug.finding.evidence, to_string(source.origin), &Evidence::source) >
                0) {
            letter.paragraph(
                fmt::format("As this file is generated from {}, the change may be to "
                            "generate it again, or belong in that project's create_perf_json.py.",
                            witness_name(to_string(source.origin))));
        }
    }
    add_patch(bug, letter);
    letter.paragraph(fmt::format(
        "Drafted by evcheck {} ({}).{}", evcheck_version(), bug.finding.id,
        bug.measurements.empty() ? " This rests on the tables; it was not measured." : ""));
    remove_private_names(bug, letter);
    return letter;
}

std::string file_name_of(const BugCase& bug, BugForm form) {
    const std::string& id = bug.finding.id;
    const bool is_plain = id.size() <= 100 && std::ranges::all_of(id, [](char c) {
                              return is_digit(c) || (c >= 'a' && c <= 'z') || c == '-';
                          });
    return fmt::format("{}-{}.{}", to_string(bug.recipient),
                       is_plain ? id : finding_id("finding", id),
                       form == BugForm::issue ? "md" : "txt");
}

} // namespace

std::vector<BugReport> draft_bug_reports(const ReportInputs& inputs) {
    std::vector<BugReport> reports;
    for (const BugCase& bug : gather_bug_cases(inputs)) {
        const Upstream& upstream = *find_upstream(bug.recipient);
        const Letter letter = compose(bug);
        reports.push_back(
            {file_name_of(bug, upstream.form), one_line(letter.title), &upstream, bug.is_question,
             upstream.form == BugForm::issue ? render_issue(letter)
                                             : render_mail(letter, upstream.address)});
    }
    return reports;
}

} // namespace evcheck
