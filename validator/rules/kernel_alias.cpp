// The kernel defines a few events itself; a table that has them must agree.
#include "eventdb/hardware/fact_files.hpp"
#include "validator/identity.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

/// The event and umask of an alias. Nothing if its terms say more than that.
std::optional<Code> parse_alias(std::string_view terms) {
    Code code;
    for (const std::string_view term : split(terms, ',')) {
        const std::vector<std::string_view> sides = split(term, '=');
        const auto value = sides.size() == 2 ? parse_number(sides[1]) : std::nullopt;
        if (!value || (sides[0] != "event" && sides[0] != "umask")) {
            return std::nullopt;
        }
        code = code.with(sides[0] == "event" ? Field::event : Field::umask, *value);
    }
    return code;
}

std::string_view alias_terms(const Pmu& pmu, const DataRow& row) {
    const PmuAlias* alias = pmu.alias(row.text("alias"));
    return alias != nullptr ? std::string_view(alias->terms) : row.text("terms");
}

Entries entries_named(const Catalog& catalog, const Platform& platform, const DataRow& row) {
    Entries entries;
    for (const Book* book : platform.books) {
        for (const std::string_view key : row.list("names in the tables")) {
            const Entry* entry = catalog.find(*book, key);
            if (entry != nullptr && entry->is_programmable && entry->event->encodable) {
                entries.push_back(entry);
            }
        }
    }
    return entries;
}

/// A machine publishes the alias otherwise than the kernel that evcheck knows, and tables side with
/// the latter.
void report_machine(const Catalog& catalog, const Platform& platform, const DataRow& row,
                    const Code& published, const Entries& agreeing, Observations& out) {
    const std::vector<const Table*> tables = catalog.database().tables_for(platform.cpu());
    const auto sysfs = std::ranges::find_if(tables, [&](const Table* table) {
        return source_info(table->source).authority == Authority::kernel &&
               std::ranges::count(table->events, platform.pmu, &Event::pmu) != 0;
    });
    if (sysfs == tables.end() || agreeing.empty()) {
        return;
    }
    const Entry& first = *agreeing.front();
    const Code usual = Code{}
                           .with(Field::event, first.code[Field::event])
                           .with(Field::umask, first.code[Field::umask]);
    Observation& observation =
        out.add(**sysfs, 0, std::string(row.text("alias")),
                first.book->is_vendor() ? Severity::error : Severity::warning,
                fmt::format("This kernel gives {}/{}/ {}, where Linux 6.12 and {}'s {} have {}.",
                            platform.pmu, row.text("alias"), describe_difference(published, usual),
                            title_of(first.book->source), first.event->name,
                            describe_difference(usual, published)));
    for (const Field field : differing_fields(published, usual)) {
        observation.changes.push_back({nullptr, field, published[field], usual[field]});
    }
    observation.identity = identity::of_code(published, &usual);
    observation.found = describe_difference(published, usual);
    observation.expected = describe_difference(usual, published);
    observation.fix = "Give perf the event and umask instead of the alias.";
    for (const Entry* entry : agreeing) {
        observation.cite(*entry).other_spellings.push_back(entry->event->name);
    }
}

void check_row(const Catalog& catalog, const Platform& platform, const DataRow& row,
               Observations& out) {
    const std::string_view usual_terms =
        alias_terms(builtin_pmu(platform.cpu(), platform.pmu), row);
    const std::string_view published_terms =
        alias_terms(catalog.database().pmu(platform.cpu(), platform.pmu), row);
    const std::string_view terms = usual_terms.empty() ? published_terms : usual_terms;
    const auto kernel = parse_alias(terms);
    if (!kernel) {
        return;
    }
    const auto published = parse_alias(published_terms);
    Entries agreeing;
    for (const Entry* entry : entries_named(catalog, platform, row)) {
        if (entry->code.selector() == kernel->selector()) {
            agreeing.push_back(entry);
        } else if (!published || entry->code.selector() != published->selector()) {
            Observation& observation = out.add(
                *entry, Severity::error,
                fmt::format("{} is the event that Linux calls {}, but it has another encoding.",
                            entry->event->name, row.text("alias")));
            observation.expect(*kernel).cite(
                "kernel", fmt::format("{}/{}/ is {}.", platform.pmu, row.text("alias"), terms));
            observation.cpus = platform.cpus;
        }
    }
    if (published && published != kernel) {
        report_machine(catalog, platform, row, *published, agreeing, out);
    }
}

} // namespace

void check_kernel_alias(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        for (const DataRow& row :
             hardware::facts_for("alias_names.txt", platform.cpu(), platform.pmu)) {
            check_row(catalog, platform, row, out);
        }
    }
}

} // namespace evcheck
