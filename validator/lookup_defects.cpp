#include "validator/lookup_defects.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/pmu_facts.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/hardware/x86/offcore.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/spelling.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/terms.hpp"
#include "validator/lint.hpp"
#include "validator/names.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck {
namespace {

RawConfig selected_by(const Match& match) {
    return comparable(match.event.raw, layout_cpu(match), match.event.pmu);
}

bool are_rivals(const Match& a, const Match& b) {
    return a.event.pmu == b.event.pmu && a.event.encodable && b.event.encodable &&
           std::ranges::find_first_of(a.cpus, b.cpus) != a.cpus.end() &&
           selected_by(a) != selected_by(b);
}

/// Whether the entry may be one that the kernel names too, and has the code of none of those.
bool departs_from_kernel(const Event& entry, const CpuId& cpu) {
    const std::string key = common_key(entry.key);
    const auto has_key = [&](std::string_view text) { return contains(text, key); };
    const Pmu& pmu = builtin_pmu(cpu, entry.pmu);
    return std::ranges::any_of(hardware::fact_texts("alias_names.txt"), has_key) &&
           std::ranges::none_of(pmu.aliases, [&](const PmuAlias& alias) {
               return config_of_terms(alias.terms, pmu) == entry.raw;
           });
}

/// Whether an offcore value cannot count, or lacks a bit that its name promises.
bool departs_from_layout(const Event& entry, const CpuId& cpu) {
    const ExtraRegister* extra = find_extra_register(cpu, entry.pmu, entry.raw.config);
    if (extra == nullptr || extra->kind != ExtraKind::offcore) {
        return false;
    }
    const std::uint64_t value = entry.raw.config1;
    const hardware::OffcoreLayout& layout = hardware::offcore_layout(cpu, entry.pmu);
    const std::string name = to_upper(entry.name);
    const auto is_broken_promise = [&](std::string_view part) {
        const DramRole role = hardware::dram_in_name(part);
        const auto bit = std::ranges::find(layout.named, part, &OffcoreBit::name);
        return (role != DramRole::none && (value & layout.dram(role)) == 0) ||
               (bit != layout.named.end() && (value >> bit->bit & 1) == 0);
    };
    return (value & ~extra->valid_mask) != 0 || layout.gap(value) != hardware::OffcoreGap::none ||
           std::ranges::any_of(split(name, ':'), is_broken_promise);
}

/// Whether a rule could call the entry an error: another table disagrees, or it is of a kind that
/// the registers or the kernel can refute.
bool gives_cause(const Match& match, const std::vector<Match>& matches) {
    const Event& entry = match.event;
    const SourceInfo& info = source_info(entry.source());
    if (!entry.encodable || info.authority == Authority::kernel) {
        return false;
    }
    if (std::ranges::any_of(matches,
                            [&](const Match& other) { return are_rivals(match, other); })) {
        return true;
    }
    const auto vouches = [&](const Match& other) {
        return source_info(other.event.source()).authority == Authority::vendor &&
               other.event.pmu == entry.pmu;
    };
    if (std::ranges::any_of(matches, vouches)) {
        return false;
    }
    if (hardware::has_numbered_events(layout_cpu(match))) { // such tables are quick to check
        return true;
    }
    const std::uint64_t umask =
        entry.libpfm ? entry.libpfm->listed_umask.value_or(0) : entry.encoding.umask;
    const bool overflows = entry.encoding.unnamed_bits != 0 || entry.encoding.umask > 0xff ||
                           (!entry.is_core() && umask > 0xff);
    const bool is_placeholder = entry.is_core() && entry.encoding.event == 0;
    return overflows || is_placeholder || std::ranges::any_of(match.cpus, [&](const CpuId& cpu) {
               return (entry.key.starts_with("OFFCORE") && departs_from_layout(entry, cpu)) ||
                      departs_from_kernel(entry, cpu);
           });
}

/// Whether `name` is the entry's, or that of a libpfm4 umask which the entry combines with others.
bool is_part_of_entry(std::string_view name, const Event& entry) {
    const std::vector<std::string_view> parts = split(entry.name, ':');
    const std::vector<std::string_view> sides = split(name, ':');
    return name == entry.name || (sides.size() == 2 && sides[0] == parts[0] &&
                                  std::ranges::any_of(parts, [&](std::string_view part) {
                                      return equals_ignoring_case(part, sides[1]);
                                  }));
}

/// An error, or a warning where the vendor's entry among the matches differs. One family is often
/// too little to settle a dispute, and the vendor's value is then the safer one.
bool convicts(const Finding& defect, const Match& match, const Match* vendors) {
    return defect.aspect == Aspect::encoding &&
           (defect.source ? defect.source == match.event.source() : vendors != nullptr) &&
           (defect.severity == Severity::error || defect.rule == "absent-event" ||
            defect.rule == "cut-code" ||
            (defect.severity == Severity::warning && vendors != nullptr)) &&
           std::ranges::find_first_of(defect.cpus, match.cpus) != defect.cpus.end() &&
           std::ranges::any_of(defect.events, [&](const std::string& name) {
               return is_part_of_entry(name, match.event);
           });
}

/// The match with the corrections made. The offcore umasks of a combination share one register, so
/// there only their own bits move.
std::optional<RawConfig> mended_raw(const Match& match, const std::vector<Correction>& corrections,
                                    const Pmu& layout) {
    Encoding encoding = match.event.encoding;
    std::uint64_t added = 0;
    for (const Correction& correction : corrections) {
        if (correction.field == Field::extra) {
            encoding.extra &= ~correction.old_value;
            added |= correction.new_value;
        } else if (correction.event == match.event.name) {
            encoding = corrected_encoding(encoding, correction);
        } else {
            return std::nullopt;
        }
    }
    encoding.extra |= added;
    // What overflowed a field has landed in the bits beside it.
    encoding.unnamed_bits = 0;
    const RawConfig raw = pack(encoding, layout);
    return corrections.empty() || raw == match.event.raw ? std::nullopt : std::optional(raw);
}

Finding relay_defect(const Finding& defect, const Match& match, const Match* vendors,
                     const Database& database) {
    const Event& entry = match.event;
    Finding finding{.id = finding_id("table-defect", defect.id + entry.name),
                    .rule = "table-defect",
                    .severity = Severity::warning,
                    .source = entry.source(),
                    .events = {entry.name}};
    std::ranges::copy_if(match.cpus, std::back_inserter(finding.cpus), [&](const CpuId& cpu) {
        return std::ranges::count(defect.cpus, cpu) != 0;
    });
    std::ranges::copy_if(defect.corrections, std::back_inserter(finding.corrections),
                         [&](const Correction& each) {
                             return each.table == entry.table->name && each.pmu == entry.pmu &&
                                    is_part_of_entry(each.event, entry) &&
                                    std::ranges::count(each.cpus, finding.cpus.front()) != 0;
                         });
    const Pmu& layout = database.pmu(finding.cpus.front(), entry.pmu);
    const auto right = vendors != nullptr ? std::optional(vendors->event.raw)
                                          : mended_raw(match, finding.corrections, layout);
    finding.found = perf_spelling(match, database);
    finding.message = fmt::format(
        "{}'s encoding of {} is {} on {} [{}]{} {}", source_info(entry.source()).title, entry.name,
        defect.severity == Severity::error ? "wrong" : "in doubt", describe(finding.cpus),
        defect.rule,
        is_part_of_entry(defect.events.front(), entry) ? ":" : ", like related entries:",
        defect.message);
    if (right) {
        finding.expected = perf_spelling(*right, layout, finding.cpus.front()) + match.modifiers;
        finding.fix = fmt::format("Use {}.", finding.expected);
    }
    return finding;
}

/// Why perf cannot count the entry as it is printed, however right that is.
std::optional<Finding> linux_obstacle_to(const Match& match) {
    const Event& entry = match.event;
    if (entry.is_core() || !entry.encodable || match.cpus.empty()) {
        return std::nullopt;
    }
    const hardware::Unit unit{layout_cpu(match), std::string(pmu_kind(entry.pmu))};
    const bool absent = trait(unit, hardware::Trait::unregistered_pmu).has_value();
    const std::uint64_t dropped =
        entry.raw.config & trait(unit, hardware::Trait::dropped_bits).value_or(0);
    if (!absent && dropped == 0) {
        return std::nullopt;
    }
    const std::string rule = absent ? "missing-pmu" : "dropped-bits";
    const std::string model = describe(std::vector{unit.cpu});
    return Finding{
        .id = finding_id(rule, model + entry.key),
        .rule = rule,
        .severity = Severity::warning,
        .cpus = {unit.cpu},
        .events = {entry.name},
        .message =
            absent ? fmt::format("perf cannot count this event: Linux 6.12 has no PMU {} on {}.",
                                 unit.pmu, model)
                   : fmt::format("perf cannot count this event: on {}, Linux 6.12 drops {} of its "
                                 "config without an error.",
                                 model, bit_words(dropped))};
}

} // namespace

std::vector<Finding> LookupDefects::of(const std::vector<Match>& matches) {
    std::vector<Finding> findings;
    for (const Match& match : matches) {
        if (auto obstacle = linux_obstacle_to(match);
            obstacle && std::ranges::count(findings, obstacle->message, &Finding::message) == 0) {
            findings.push_back(std::move(*obstacle));
        }
        if (!gives_cause(match, matches)) {
            continue;
        }
        if (!defects_) {
            defects_ = lint(*database_).findings;
        }
        const auto rival = std::ranges::find_if(matches, [&](const Match& other) {
            return source_info(other.event.source()).is_vendor() && are_rivals(match, other) &&
                   source_info(other.event.source()).authority <
                       source_info(match.event.source()).authority;
        });
        const Match* vendors = rival == matches.end() ? nullptr : &*rival;
        const auto defect = std::ranges::find_if(
            *defects_, [&](const Finding& each) { return convicts(each, match, vendors); });
        if (defect != defects_->end()) {
            findings.push_back(relay_defect(*defect, match, vendors, *database_));
        }
    }
    return findings;
}

} // namespace evcheck
