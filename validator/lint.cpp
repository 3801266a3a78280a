#include "validator/lint.hpp"

#include "eventdb/support/parallel.hpp"
#include "validator/derived/lint_formulas.hpp"
#include "validator/merge.hpp"
#include "validator/relatives.hpp"
#include "validator/rule_list.hpp"

#include <algorithm>
#include <future>

namespace evcheck {
namespace {

bool is_wanted(const std::vector<CpuId>& cpus, const std::vector<CpuId>& wanted) {
    return wanted.empty() || std::ranges::find_first_of(cpus, wanted) != cpus.end();
}

void count_entry(const Catalog& catalog, const Entry& entry, SourceCoverage& coverage) {
    const Book& book = *entry.book;
    const Entries& namesakes = catalog.namesakes(entry);
    ++coverage.entries;
    if (std::ranges::any_of(namesakes, [&](const Entry* other) {
            return are_independent(*other->book, book) && other->book->shares_a_cpu_with(book) &&
                   other->event->encodable;
        })) {
        ++coverage.with_second_source;
    } else if (std::ranges::any_of(namesakes, [&](const Entry* other) {
                   return are_related(book, *other->book);
               })) {
        ++coverage.with_relatives_only;
    }
}

std::vector<SourceCoverage> measure_coverage(const Catalog& catalog,
                                             const std::vector<CpuId>& cpus) {
    std::map<Source, SourceCoverage> by_source;
    for (const auto& table : catalog.database().tables()) {
        if (source_info(table->source).authority != Authority::kernel &&
            is_wanted(table->cpus, cpus)) {
            by_source[table->source].source = table->source;
            ++by_source[table->source].tables;
        }
    }
    for (const Book& book : catalog.books()) {
        if (is_wanted(book.cpus, cpus)) {
            SourceCoverage& coverage = by_source[book.source];
            for (const Entry& entry : book.entries) {
                count_entry(catalog, entry, coverage);
            }
        }
    }
    std::vector<SourceCoverage> coverage;
    coverage.reserve(by_source.size());
    for (const auto& [source, counts] : by_source) {
        coverage.push_back(counts);
    }
    return coverage;
}

std::vector<CpuId> single_source_cpus(const Catalog& catalog, const std::vector<CpuId>& cpus) {
    std::map<CpuId, bool> has_second_source;
    for (const Platform& platform : catalog.platforms()) {
        const bool has_two = are_independent(*platform.books.front(), *platform.books.back());
        for (const CpuId& cpu : platform.cpus) {
            has_second_source[cpu] |= has_two;
        }
    }
    std::vector<CpuId> single;
    for (const auto& [cpu, has_two] : has_second_source) {
        if (!has_two && is_wanted({cpu}, cpus)) {
            single.push_back(cpu);
        }
    }
    return single;
}

/// Each rule writes only to its own list, so several can run at once with the same result.
void run_stage(Stage stage, const Catalog& catalog, std::vector<Observations>& by_rule) {
    for_each_index(by_rule.size(), [&](std::size_t i) {
        if (table_rules()[i].stage == stage) {
            table_rules()[i].check(catalog, by_rule[i]);
        }
    });
}

void note_suspicions(std::vector<Observations>& by_rule, Suspicions& suspicions) {
    for (Observations& observations : by_rule) {
        for (const Observation& observation : observations.all()) {
            if (observation.severity != Severity::note && observation.aspect == Aspect::encoding) {
                for (const Entry* entry : observation.entries) {
                    suspicions.try_emplace(entry, &observation);
                }
            }
        }
    }
}

} // namespace

LintResult lint(const Database& database, const std::vector<CpuId>& cpus) {
    return lint(database, cpus, [](std::string_view /*rule*/) { return true; });
}

LintResult lint(const Database& database, const std::vector<CpuId>& cpus,
                const std::function<bool(std::string_view rule)>& is_reported) {
    // Only the formulas call libpfm4, which serves one thread at a time.
    std::future<derived::FormulaLint> formulas =
        std::async([&] { return derived::FormulaLint(database, cpus, is_reported); });
    const Catalog catalog(database);
    std::future<std::vector<SourceCoverage>> coverage =
        std::async([&] { return measure_coverage(catalog, cpus); });

    Suspicions suspicions;
    std::vector<Observations> by_rule;
    by_rule.reserve(table_rules().size());
    for (const Rule& rule : table_rules()) {
        by_rule.emplace_back(rule.name, suspicions);
    }
    run_stage(Stage::first, catalog, by_rule);
    note_suspicions(by_rule, suspicions);
    run_stage(Stage::second, catalog, by_rule);
    for (Observations& observations : by_rule) {
        std::erase_if(observations.all(),
                      [&](const Observation& each) { return !is_reported(each.rule); });
    }

    std::vector<Finding> findings = merge_observations(catalog, by_rule, cpus);
    formulas.get().add_to(findings);
    return {std::move(findings), coverage.get(), single_source_cpus(catalog, cpus)};
}

} // namespace evcheck
