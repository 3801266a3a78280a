// The kernel defines a few events itself; a table that has them must agree.
#include "eventdb/support/data_rows.hpp"
#include "validator/embedded.hpp"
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
    const PmuAlias* alias = pmu.alias(row.text(2));
    return alias != nullptr ? std::string_view(alias->terms) : row.text(3);
}

void check_row(const Catalog& catalog, const Platform& platform, const DataRow& row,
               Observations& out) {
    const std::string_view terms =
        alias_terms(catalog.database().pmu(platform.cpu(), platform.pmu), row);
    const auto kernel = parse_alias(terms);
    if (!kernel) {
        return;
    }
    // A machine whose kernel departs from the one that evcheck knows may itself be the wrong one.
    const auto usual = parse_alias(alias_terms(builtin_pmu(platform.cpu(), platform.pmu), row));
    const bool is_usual = !usual || usual == kernel;
    for (const Book* book : platform.books) {
        for (const std::string_view key : row.list(4)) {
            const Entry* entry = catalog.find(*book, key);
            if (entry == nullptr || !entry->is_programmable || !entry->event->encodable ||
                entry->code.selector() == kernel->selector()) {
                continue;
            }
            Observation& observation = out.add(
                *entry, is_usual ? Severity::error : Severity::warning,
                fmt::format("{} differs from the kernel's own definition of that event, {}.",
                            entry->event->name, row.text(2)));
            observation.expect(*kernel).cite(
                "kernel", fmt::format("{}/{}/ is {}.", platform.pmu, row.text(2), terms));
            observation.cpus = platform.cpus;
            observation.source_is_at_fault = is_usual;
        }
    }
}

} // namespace

void check_kernel_alias(const Catalog& catalog, Observations& out) {
    const std::vector<DataRow> rows = parse_data_rows(validator_data::text("kernel_events.txt"));
    for (const Platform& platform : catalog.platforms()) {
        const bool is_core = is_core_pmu(platform.pmu);
        for (const DataRow& row : rows) {
            if (row.text(1) == (is_core ? "cpu" : platform.pmu) &&
                applies_to(row.text(0), platform.cpu(), is_core ? platform.pmu : "cpu")) {
                check_row(catalog, platform, row, out);
            }
        }
    }
}

} // namespace evcheck
