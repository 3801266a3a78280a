#include "validator/finding.hpp"

#include "eventdb/support/text.hpp"
#include "eventdb/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

namespace evcheck {
namespace {

constexpr auto severity_names = std::to_array<std::string_view>({"error", "warning", "note"});
constexpr auto aspect_names = std::to_array<std::string_view>(
    {"encoding", "counters", "precision", "metric", "syntax", "usage"});

template <typename Enum>
std::optional<Enum> parse_listed(const auto& names, std::string_view name) {
    const auto* found = std::ranges::find(names, to_lower(trim(name)));
    return found == names.end() ? std::nullopt
                                : std::optional(static_cast<Enum>(found - names.begin()));
}

} // namespace

std::string_view to_string(Severity severity) {
    return severity_names.at(static_cast<std::size_t>(severity));
}

std::optional<Severity> parse_severity(std::string_view name) {
    return parse_listed<Severity>(severity_names, name);
}

std::string_view to_string(Aspect aspect) {
    return aspect_names.at(static_cast<std::size_t>(aspect));
}

std::optional<Aspect> parse_aspect(std::string_view name) {
    return parse_listed<Aspect>(aspect_names, name);
}

Evidence evidence_from(const Event& event, std::string text) {
    Evidence evidence{.source = std::string(to_string(event.source())),
                      .text = std::move(text),
                      .table = event.table->name,
                      .version = event.table->version,
                      .event = event.name,
                      .pmu = event.pmu,
                      .raw = event.raw,
                      .location = event.location()};
    if (event.libpfm) {
        evidence.request = event.libpfm->request;
        evidence.codes = event.libpfm->codes;
    }
    return evidence;
}

std::vector<const Evidence*> faulty_entries(const Finding& finding, std::string_view source) {
    const bool is_marked = std::ranges::any_of(finding.evidence, [&](const Evidence& item) {
        return item.is_faulty && item.source == source;
    });
    const std::set<std::string_view> names(finding.events.begin(), finding.events.end());
    std::map<std::string_view, std::optional<RawConfig>> encodings;
    std::vector<const Evidence*> entries;
    for (const Evidence& item : finding.evidence) {
        // A name comes again for each model that shares the fault, and with the same encoding.
        const auto seems_faulty = [&] {
            const auto [first, is_new] = encodings.try_emplace(item.event, item.raw);
            return entries.empty() ||
                   (names.contains(item.event) &&
                    (is_new || (first->second == item.raw && finding.cpus.size() > 1)));
        };
        if (item.source == source && (is_marked ? item.is_faulty : seems_faulty())) {
            entries.push_back(&item);
        }
    }
    return entries;
}

Encoding corrected_encoding(Encoding encoding, const Correction& correction) {
    const auto set = [&]<typename Value>(Field field, Value& member, std::uint64_t value) {
        member = correction.field == field ? static_cast<Value>(value) : member;
    };
    const std::uint64_t value = correction.new_value;
    set(Field::event, encoding.event, value);
    set(Field::umask, encoding.umask, value & 0xffU);
    set(Field::umask, encoding.umask_ext, value >> 8U);
    set(Field::cmask, encoding.cmask, value);
    set(Field::edge, encoding.edge, value);
    set(Field::invert, encoding.invert, value);
    set(Field::any_thread, encoding.any_thread, value);
    set(Field::equal, encoding.equal, value);
    set(Field::port_mask, encoding.port_mask, value);
    set(Field::fc_mask, encoding.fc_mask, value);
    set(Field::extra, encoding.extra, value);
    if (correction.field == Field::others) {
        encoding.others.clear();
        encoding.unnamed_bits |= value;
    }
    return encoding;
}

std::string finding_id(std::string_view rule, std::string_view identity) {
    // FNV-1a: baselines store these ids, so the hash must be the same in every build.
    std::uint64_t hash = 0xcbf29ce484222325;
    for (const char c : identity) {
        hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
    }
    return fmt::format("{}-{:012x}", rule, hash >> 16);
}

} // namespace evcheck
