// Bits of an encoding that the kernel drops, ignores or refuses, and fields that must be given.
#include "eventdb/cpu_models.hpp"
#include "eventdb/extra_registers.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/demands.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

bool report_without(Review& review, const UsedEvent& event, const Selection& selection,
                    std::uint64_t bits, Severity severity, const std::string& cause) {
    RawConfig raw = selection.raw;
    raw.config &= ~bits;
    review.report(severity == Severity::error ? "refused-bits" : "dropped-bits", severity, event,
                  fmt::format("{} sets {}, {}.", event.text, describe_bits(bits), cause),
                  replace_event(event, review.respell(event, selection, raw)));
    return true;
}

bool check_refused_bits(Review& review, const UsedEvent& event, const Selection& selection) {
    const std::uint64_t any = selection.raw.config & select_bits::any_thread;
    if (any != 0 && trait(review.unit(selection), Trait::any_thread_refused)) {
        return report_without(review, event, selection, any, Severity::error,
                              "any-thread counting, which the kernel refuses on this CPU (EINVAL)");
    }
    const Unit unit = review.unit(selection);
    const std::uint64_t flags =
        selection.raw.config &
        (select_bits::threshold | select_bits::any_thread | select_bits::transaction);
    const bool is_topdown =
        is_topdown_metric(unit, selection.raw.config) ||
        (selection.raw.config & select_bits::code) == hardware::alias_config(unit, "slots");
    if (is_topdown && flags != 0) {
        return report_without(review, event, selection, flags, Severity::error,
                              "which the kernel refuses on a top-down event (EINVAL)");
    }
    const std::uint64_t in_tx = selection.raw.config & select_bits::transaction;
    if (in_tx == 0 || review.listing(selection).pmu().field("in_tx") == nullptr) {
        return false;
    }
    if (any != 0 || event.precise != 0) {
        return report_without(
            review, event, selection, in_tx, Severity::error,
            fmt::format("the transaction filter, which the kernel refuses {} (EOPNOTSUPP)",
                        any != 0 ? "together with any-thread counting" : "on a precise event"));
    }
    const auto period = review.period(event);
    const std::uint64_t checkpointed = in_tx & std::uint64_t{1} << 33;
    if (checkpointed != 0 && review.samples(event) && period > 0U && period < 0x7fffffffU) {
        return report_without(review, event, selection, checkpointed, Severity::error,
                              "in_tx_cp, which the kernel refuses with a sample period below "
                              "0x7fffffff (EOPNOTSUPP)");
    }
    return false;
}

/// Codes from other tools carry the user and kernel bits, which perf_event_open does not obey.
bool check_privilege_bits(Review& review, const UsedEvent& event, const Selection& selection) {
    const std::uint64_t levels = selection.raw.config & (select_bits::user | select_bits::kernel);
    const bool user = levels == select_bits::user;
    const bool limited = event.has_modifier('u') || event.has_modifier('k') ||
                         review.command.has("all-user") || review.command.has("all-kernel");
    if (limited || (!user && levels != select_bits::kernel)) {
        return false;
    }
    RawConfig raw = selection.raw;
    raw.config &= ~control_bits;
    EventSpec spec = review.respell(event, selection, raw);
    spec.modifiers += user ? 'u' : 'k';
    review.report("privilege-bits", Severity::warning, event,
                  fmt::format("{} sets only the {}-mode bit, but the kernel drops bits 16 and 17, "
                              "so it counts in both modes. Use the modifier :{} for that.",
                              event.text, user ? "user" : "kernel", spec.modifiers.back()),
                  replace_event(event, spec));
    return true;
}

std::uint64_t kept_bits(const Listing& listing, bool core) {
    std::uint64_t kept = core ? control_bits : select_bits::enable;
    for (const FormatField& field : listing.pmu().fields) {
        kept |= field.word == ConfigWord::config ? field.mask : 0;
    }
    if (core && listing.unit().cpu.vendor == Vendor::intel) {
        kept = (kept | select_bits::any_thread) & ~select_bits::pin_control;
    }
    // Intel's ExtSel, which some boxes obey without publishing it.
    constexpr RawConfig extension{.config = 1U << 21};
    if (unpack(extension, listing.pmu()).event != 0) {
        kept |= extension.config;
    }
    return kept & ~trait(listing.unit(), Trait::dropped_bits).value_or(0);
}

/// A table's own event needs a bit that the driver's mask leaves out, so no spelling selects it.
bool check_masked_entry(Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    const std::uint64_t masked =
        selection.raw.config & trait(listing.unit(), Trait::dropped_bits).value_or(0);
    const std::vector<const Listed*> meant =
        masked == 0 ? std::vector<const Listed*>{} : listing.exact(selection.raw);
    if (meant.empty() || review.command.mode == PerfMode::likwid) {
        return false;
    }
    RawConfig counted = selection.raw;
    counted.config &= ~masked;
    const std::vector<const Listed*> other = listing.exact(counted);
    review.report("dropped-bits", Severity::warning, event,
                  fmt::format("{} needs {}, which the kernel drops without an error on {}. perf "
                              "cannot select {}, and counts {} in its place.",
                              event.text, describe_bits(masked), review.place_name(selection),
                              meant.front()->name,
                              other.empty() ? "config " + hex(counted.config)
                                            : std::string(other.front()->name)));
    return true;
}

/// The kind of register that the user's term names, where config1 was given by such a term.
std::optional<ExtraKind> named_register(const UsedEvent& event) {
    for (const ExtraKind kind :
         {ExtraKind::offcore, ExtraKind::load_latency, ExtraKind::frontend, ExtraKind::snoop}) {
        if (event.term(field_name(kind)) != nullptr) {
            return kind;
        }
    }
    return std::nullopt;
}

/// Where a code selects an extra register, the other core types of this CPU first.
std::optional<std::pair<ExtraKind, std::string>> register_elsewhere(const Review& review,
                                                                    std::uint64_t config) {
    for (const std::string& pmu : core_pmus(review.cpu)) {
        if (const ExtraRegister* extra = find_extra_register(review.cpu, pmu, config)) {
            return std::pair(
                extra->kind,
                fmt::format("the {} ({})", pmu == "cpu_core" ? "P-core" : "E-core", pmu));
        }
    }
    for (const CpuModel& model : cpu_models()) {
        const ExtraRegister* extra =
            find_extra_register(model.ids.front(), model.cores.front().pmu, config);
        if (extra != nullptr) {
            return std::pair(extra->kind,
                             fmt::format("other generations, such as {}", model.name()));
        }
    }
    return std::nullopt;
}

} // namespace

bool check_config_bits(Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    const bool core = event.is_core();
    if (core && review.cpu.vendor == Vendor::intel &&
        check_refused_bits(review, event, selection)) {
        return true;
    }
    if (check_masked_entry(review, event, selection)) {
        return true;
    }
    if (!event.by_code) {
        return false;
    }
    const std::uint64_t dropped = selection.raw.config & ~kept_bits(listing, core);
    // A table's own entry shows that the hardware has the bit, whatever the kernel publishes.
    if (dropped != 0 && listing.pmu().fields_are_known &&
        std::ranges::none_of(listing.exact(selection.raw), [&](const Listed* listed) {
            return listed->entry != nullptr && (listed->entry->raw.config & dropped) == dropped;
        })) {
        return report_without(review, event, selection, dropped, Severity::warning,
                              fmt::format("which the kernel drops without an error on {}",
                                          review.place_name(selection)));
    }
    return core && check_privilege_bits(review, event, selection);
}

bool check_ignored_config1(Review& review, const UsedEvent& event, const Selection& selection) {
    const auto& registers = extra_registers(review.cpu, selection.pmu);
    if (!event.is_core() || selection.raw.config1 == 0 || !registers ||
        (selection.entry && selection.entry->raw.config1 == selection.raw.config1) ||
        find_extra_register(review.cpu, selection.pmu, selection.raw.config) != nullptr) {
        return false;
    }
    const auto elsewhere = register_elsewhere(review, selection.raw.config);
    const std::uint64_t code = selection.raw.config & select_bits::code;
    const std::optional<ExtraKind> kind = elsewhere ? elsewhere->first : named_register(event);
    const auto own = std::ranges::find(*registers, kind, &ExtraRegister::kind);
    const bool near_miss = own != registers->end() &&
                           ((own->code & 0xff) == (code & 0xff) || (own->code & 0xff) == code >> 8);
    RawConfig raw = selection.raw;
    if (own == registers->end() || (!elsewhere && !near_miss)) {
        raw.config1 = 0;
        review.report("ignored-config1", Severity::warning, event,
                      fmt::format("{} gives config1 the value {}, but on {} this event has no "
                                  "extra register, and the kernel ignores the value.",
                                  event.text, hex(selection.raw.config1),
                                  review.place_name(selection)),
                      replace_event(event, review.respell(event, selection, raw)));
        return true;
    }
    raw.config = (raw.config & ~select_bits::code) | own->code;
    const std::string_view what = *kind == ExtraKind::offcore ? "offcore" : field_name(*kind);
    const std::string cause = elsewhere
                                  ? fmt::format("uses the {} code of {}", what, elsewhere->second)
                                  : fmt::format("does not select the {} register", what);
    review
        .report("extra-register-code", Severity::error, event,
                fmt::format("{} {}. On {} it is event {} with umask {}; with any other code the "
                            "kernel ignores the value {}.{}",
                            event.text, cause, review.place_name(selection), hex(own->code & 0xff),
                            hex(own->code >> 8), hex(selection.raw.config1),
                            elsewhere ? " The bits of the value may differ here too." : ""),
                replace_event(event, review.respell(event, selection, raw)))
        .evidence = {
        kernel_evidence(fmt::format("arch/x86/events/intel/core.c writes MSR {} for config {}.",
                                    hex(own->msr), hex(own->code)))};
    return true;
}

bool check_box_counter(Review& review, const UsedEvent& event, const Selection& selection) {
    const Listing& listing = review.listing(selection);
    if (!event.by_code || listing.pmu().field("counter") == nullptr ||
        event.term("event") == nullptr || event.term("counter") != nullptr) {
        return false;
    }
    std::vector<std::string> meanings;
    std::optional<std::uint64_t> counter;
    const std::uint64_t code = listing.field("event", selection.raw);
    if (const auto known = remark(listing.unit(), RemarkKind::on_counter_1, code); !known.empty()) {
        counter = 1;
        meanings.push_back(fmt::format("with counter=1 it counts {}", known));
    }
    for (const Listed* listed : listing.family(selection.raw)) {
        const std::uint64_t own = listing.field("counter", listed->raw);
        if (counter != own) {
            meanings.push_back(fmt::format("with counter={} it is {}", own, listed->name));
        }
        counter = counter.value_or(own);
    }
    EventSpec spec = event.spec;
    spec.terms.push_back({"counter", std::to_string(counter.value_or(0))});
    review.report("box-counter", Severity::warning, event,
                  fmt::format("Each counter of a bbox has its own event list, and {} is missing "
                              "from {}, so it counts on counter 0{}{}.",
                              counter ? fmt::format("counter={}", *counter) : "the counter term",
                              event.text, meanings.empty() ? "" : "; ", join(meanings, "; ")),
                  counter ? replace_event(event, std::move(spec)) : Repair{});
    return true;
}

} // namespace evcheck::commands
