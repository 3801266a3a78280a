// Two tables for one CPU encode one event differently.
#include "validator/blame.hpp"
#include "validator/equivalence.hpp"
#include "validator/rule.hpp"

namespace evcheck {
namespace {

void report_difference(const Catalog& catalog, const Platform& platform, const Pair& pair,
                       Observations& out) {
    const Blame blame = assign_blame(catalog, out, platform, pair);
    const Entry& wrong = blame.side == Side::reference ? *pair.reference : *pair.copy;
    const Entry& right = blame.side == Side::reference ? *pair.copy : *pair.reference;
    const Code wanted = corrected_code(right, wrong);
    const auto telltale = find_telltale(wrong, right);

    std::string message =
        fmt::format("{} has {} in {}, where {} has {}", wrong.event->name,
                    describe_difference(wrong.code, wanted), title_of(wrong.book->source),
                    title_of(right.book->source), describe_difference(wanted, wrong.code));
    if (blame.backer != nullptr) {
        message += fmt::format(", as does {}", title_of(blame.backer->book->source));
    }
    message += telltale ? fmt::format(": {}.", telltale->text) : ".";
    if (blame.suspicion != nullptr && !telltale) {
        message += ' ' + blame.suspicion->message;
    }

    Blame verdict = blame;
    if (telltale && blame.side == Side::unknown && right.book->is_vendor() &&
        !catalog.has_echo(wrong)) {
        verdict.side = Side::copy;
    }
    Observation& observation =
        observe_disagreement(out, platform, {pair}, verdict, telltale.has_value(), message);
    if (telltale && telltale->kind == "extension") {
        observation.cause = telltale->kind;
    }
}

} // namespace

void check_encoding_mismatch(const Catalog& catalog, Observations& out) {
    for (const Platform& platform : catalog.platforms()) {
        for (const Pair& pair : platform.disagreements) {
            report_difference(catalog, platform, pair, out);
        }
        for (const Pair& pair : platform.pairs) {
            const Comparison comparison = compare_entries(*pair.reference, *pair.copy);
            if (comparison.likeness == Likeness::equivalent) {
                Observation& observation =
                    out.add(*pair.copy, Severity::note,
                            fmt::format("{} differs between {} and {}, harmlessly: {}.",
                                        pair.copy->event->name, title_of(pair.copy->book->source),
                                        title_of(pair.reference->book->source), comparison.reason));
                observation.cite(*pair.reference).cause = comparison.reason;
                observation.cpus = platform.cpus;
                observation.source_is_at_fault = false;
            }
        }
    }
}

} // namespace evcheck
