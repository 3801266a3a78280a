#include "validator/observation.hpp"

#include "eventdb/support/text.hpp"
#include "validator/hints.hpp"
#include "validator/names.hpp"
#include "validator/numbered/pairing.hpp"

#include <fmt/core.h>

namespace evcheck {
namespace {

/// Equal for families that are copies of each other: aliases, and those that differ by a number or
/// by the ring that they watch.
std::string family_stem(const Event& event) {
    std::string stem = without_numbers(
        event.alias_of.empty() ? event.family : event.alias_of.substr(0, event.alias_of.find(':')));
    for (const std::string_view ring : phrases_for(Hint::ring)) {
        stem = replace_all(stem, ring, phrases_for(Hint::ring).front());
    }
    return stem;
}

} // namespace

std::string_view title_of(Source source) {
    return source_info(source).title;
}

Evidence state_entry(const Entry& entry) {
    const Event& event = *entry.event;
    std::string text =
        fmt::format("{} in {} has {}", event.name, event.table->name,
                    is_numbered(*entry.book) ? describe(Field::event, entry.code[Field::event])
                                             : describe(entry.code));
    for (const FieldValue& other : event.encoding.others) {
        text += fmt::format(", {} {}", other.name, hex(other.value));
    }
    return evidence_from(event, text + '.');
}

Observation& Observation::expect(const Code& code) {
    const Entry& entry = *entries.front();
    found = describe_difference(entry.code, code);
    expected = describe_difference(code, entry.code);
    fix = fmt::format("Give {} {}.", entry.event->name, expected);
    return correct(entry, code);
}

Observation& Observation::expect(Field field, std::uint64_t old_value, std::uint64_t new_value) {
    found = describe(field, old_value);
    expected = describe(field, new_value);
    changes.push_back({entries.empty() ? nullptr : entries.front(), field, old_value, new_value});
    return *this;
}

Observation& Observation::correct(const Entry& entry, const Code& code) {
    for (const Field field : differing_fields(entry.code, code)) {
        changes.push_back({&entry, field, entry.code[field], code[field]});
    }
    if (entry.code.others != code.others) {
        changes.push_back({&entry, Field::others, entry.code.others, code.others});
    }
    return *this;
}

Observation& Observation::cite(const Entry& witness) {
    witnesses.push_back(state_entry(witness));
    return *this;
}

Observation& Observation::cite(std::string witness, std::string text) {
    witnesses.push_back({.source = std::move(witness), .text = std::move(text)});
    return *this;
}

Observation& Observations::add(const Entries& entries, Severity severity, std::string message,
                               Aspect aspect) {
    const Entry& first = *entries.front();
    return all_.emplace_back(Observation{.rule = rule_,
                                         .severity = severity,
                                         .aspect = aspect,
                                         .source = first.book->source,
                                         .cpus = first.book->cpus,
                                         .cause = family_stem(*first.event),
                                         .entries = entries,
                                         .message = std::move(message)});
}

Observation& Observations::add(const Entry& entry, Severity severity, std::string message,
                               Aspect aspect) {
    return add(Entries{&entry}, severity, std::move(message), aspect);
}

Observation& Observations::add(const Table& table, unsigned line, const std::string& name,
                               Severity severity, std::string message) {
    Evidence subject{.source = std::string(to_string(table.source)),
                     .text = message,
                     .table = table.name,
                     .version = table.version,
                     .event = name,
                     .location = Location{table.path, line}};
    return all_.emplace_back(Observation{.rule = rule_,
                                         .severity = severity,
                                         .source = table.source,
                                         .cpus = table.cpus,
                                         .cause = name,
                                         .subjects = {std::move(subject)},
                                         .message = std::move(message)});
}

const Observation* Observations::suspicion(const Entry& entry) const {
    const auto found = suspicions_->find(&entry);
    return found != suspicions_->end() ? found->second : nullptr;
}

} // namespace evcheck
