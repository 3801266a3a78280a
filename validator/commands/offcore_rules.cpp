// The value of an event's extra register: refused, bound to count zero, or not what it seems.
#include "eventdb/hardware/x86/offcore.hpp"
#include "eventdb/support/text.hpp"
#include "validator/commands/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::commands {
namespace {

constexpr std::uint64_t demand_data_read = 1;
using hardware::OffcoreGap;

/// Bits that no source explains go by their number.
std::string meanings(const Unit& unit, std::uint64_t bits) {
    std::vector<std::string> parts;
    for (const OffcoreBit& bit : offcore_bits(unit.cpu, unit.pmu)) {
        if ((bits >> bit.bit & 1) != 0) {
            if (std::ranges::count(parts, bit.name) == 0) {
                parts.emplace_back(bit.name);
            }
            bits &= ~(std::uint64_t{1} << bit.bit);
        }
    }
    if (bits != 0) {
        parts.push_back(describe_bits(bits));
    }
    return enumerate(parts, 12);
}

/// The checks of one value.
class ValueCheck {
public:
    ValueCheck(Review& review, const UsedEvent& event, const Selection& selection,
               const ExtraRegister& extra)
        : review_(review), event_(event), selection_(selection), extra_(extra),
          unit_(review.unit(selection)), value_(selection.raw.config1),
          layout_(hardware::offcore_layout(unit_.cpu, unit_.pmu)) {}

    bool refused() {
        const std::uint64_t invalid = value_ & ~extra_.valid_mask;
        if (invalid == 0) {
            return false;
        }
        const auto near = one_digit_away();
        const std::uint64_t trimmed = value_ & extra_.valid_mask;
        const bool can_trim = extra_.kind == ExtraKind::offcore && can_count(trimmed);
        report(
            "refused-bits", Severity::error,
            fmt::format("The {} value {} sets {}, outside the valid mask {} of {}, so the kernel "
                        "refuses it (EINVAL).{}",
                        field_name(extra_.kind), hex(value_), describe_bits(invalid),
                        hex(extra_.valid_mask), review_.place_name(selection_), hint(near)),
            near ? near : (can_trim ? std::optional(trimmed) : std::nullopt));
        return true;
    }

    bool counts_zero() {
        if (can_count(value_)) {
            return false;
        }
        const auto near = one_digit_away();
        report("offcore-zero", Severity::error,
               fmt::format("{} counts zero: {}.{}", event_.text, why_zero(), hint(near)),
               near ? near : completed());
        return true;
    }

    /// A table's name for the response claims DRAM, where this model's layout has none.
    bool misnamed() {
        const std::uint64_t response = value_ & ~layout_.requests;
        if (!event_.by_code && !is_from_library()) {
            return false;
        }
        for (const DramRole role : {DramRole::local, DramRole::remote}) {
            const std::string_view meaning = role == DramRole::local ? "local DRAM" : "remote DRAM";
            const std::uint64_t real = layout_.dram(role);
            const auto [table, term] = library_term(response, role);
            if (term == nullptr || real == 0 || (response & real) != 0 || vouched_for()) {
                continue;
            }
            const std::uint64_t meant = (value_ & layout_.requests) | real;
            report("offcore-meaning", Severity::warning,
                   fmt::format("{} calls {} of {} {} ({}), but on {} it is {}. Here {} is {}: "
                               "{}.",
                               source_info(table->source).title, describe_bits(response),
                               hex(value_), meaning, term->name, review_.place_name(selection_),
                               meanings(unit_, response), meaning, describe_bits(real), hex(meant)),
                   meant)
                .source = table->source;
            return true;
        }
        return false;
    }

    bool moved() {
        const auto moved = moved_response(unit_, value_);
        if (!moved || !event_.by_code || is_listed(value_)) {
            return false;
        }
        report(
            "other-generation", Severity::warning,
            fmt::format("The offcore value {} selects {} on {}. The kernel accepts it on {} too, "
                        "but here {} is {}.",
                        hex(value_), moved->meaning, moved->origin, review_.place_name(selection_),
                        moved->meaning, hex(moved->value_here)),
            moved->value_here);
        return true;
    }

    /// Only a note: the vendor lists many such events, and some users want just that.
    void partial() {
        const std::uint64_t local = layout_.dram(DramRole::local);
        const auto reads = trait(unit_, Trait::offcore_all_reads);
        if (!reads || (value_ & demand_data_read) == 0 ||
            (value_ & (local | layout_.dram(DramRole::remote))) == 0) {
            return;
        }
        const auto l3_prefetch = trait(unit_, Trait::offcore_l3_prefetch);
        if (const std::uint64_t missing = *reads & ~value_; missing != 0) {
            report("offcore-partial", Severity::note,
                   fmt::format("{} leaves out some reads from DRAM, among them RFOs or prefetches: "
                               "{}. To count all reads, use {}.",
                               event_.text, meanings(unit_, missing), hex(value_ | missing)),
                   std::nullopt);
        } else if (l3_prefetch && (value_ & *l3_prefetch) == 0) {
            report(
                "offcore-partial", Severity::note,
                fmt::format("{} leaves out prefetches into the L3 cache alone, which OCR.HWPF_L3 "
                            "counts (request bits {}).",
                            event_.text, hex(*l3_prefetch)),
                std::nullopt);
        }
    }

private:
    static bool is_library(Source source) {
        return source_info(source).authority == Authority::library;
    }

    bool is_from_library() const {
        return selection_.entry && is_library(selection_.entry->source());
    }

    RawConfig with_value(std::uint64_t value) const { return {selection_.raw.config, value, 0}; }

    bool is_listed(std::uint64_t value) const {
        return std::ranges::any_of(
            review_.listing(selection_).exact(with_value(value)), [](const Listed* listed) {
                return listed->entry != nullptr && is_vendor_source(listed->entry->source());
            });
    }

    /// Whether the user's own name for the event shows that DRAM was not meant.
    bool vouched_for() const {
        const std::string& name = selection_.entry ? event_.spec.name : selection_.label;
        return contains_ignoring_case(name, "cache") && !contains_ignoring_case(name, "dram");
    }

    std::pair<const Table*, const OffcoreTerm*> library_term(std::uint64_t response,
                                                             DramRole role) const {
        for (const Table* table : review_.database.tables_for(unit_.cpu)) {
            for (const OffcoreTerm& term : table->offcore_terms) {
                if (is_library(table->source) && table->core_pmu == unit_.pmu &&
                    term.value == response && hardware::dram_in_name(term.name) == role) {
                    return {table, &term};
                }
            }
        }
        return {};
    }

    bool can_count(std::uint64_t value) const { return layout_.gap(value) == OffcoreGap::none; }

    /// Intel's ANY_SNOOP for servers leaves out Skylake's bit 30.
    std::uint64_t usual_snoops() const { return layout_.snoops >> 31 << 31; }

    std::string why_zero() const {
        if (value_ == 0) {
            return "it is an offcore event, and has no offcore_rsp value to say which requests and "
                   "responses to count";
        }
        const OffcoreGap gap = layout_.gap(value_);
        if (gap <= OffcoreGap::response) {
            return fmt::format("its offcore value has no {} bit",
                               gap == OffcoreGap::request ? "request" : "response");
        }
        const bool snoop = gap == OffcoreGap::snoop;
        return fmt::format(
            "no {} bit ({}) is set, and a {} bit counts only together with one",
            snoop ? "snoop" : "supplier",
            replace_all(describe_bits(snoop ? usual_snoops() : layout_.suppliers), "bits ", ""),
            snoop ? "supplier" : "snoop");
    }

    /// The least that makes a value with some requests count.
    std::optional<std::uint64_t> completed() const {
        if (value_ == 0) {
            return std::nullopt;
        }
        if ((value_ & layout_.requests) == 0) {
            return value_ | trait(unit_, Trait::offcore_all_reads).value_or(demand_data_read);
        }
        if (layout_.gap(value_) == OffcoreGap::snoop) {
            return value_ | usual_snoops();
        }
        return value_ | (layout_.any_response != 0 ? layout_.any_response : layout_.suppliers);
    }

    /// A value with one hex digit more or less that the vendor lists, or that is plain local DRAM.
    std::optional<std::uint64_t> one_digit_away() const {
        const std::string digits = fmt::format("{:x}", value_);
        std::vector<std::string> variants;
        for (std::size_t at = 0; at < digits.size(); ++at) {
            variants.push_back(std::string(digits).erase(at, 1));
            for (const char digit : std::string_view("0f123456789abcde")) {
                variants.push_back(std::string(digits).insert(at, 1, digit));
            }
        }
        std::optional<std::uint64_t> listed;
        for (const std::string& variant : variants) {
            const std::uint64_t value = parse_hex(variant).value_or(0);
            if (extra_.kind != ExtraKind::offcore || (value & ~extra_.valid_mask) != 0 ||
                ((value ^ value_) & layout_.requests) != 0 || !can_count(value)) {
                continue;
            }
            const bool shifted = (value & layout_.suppliers) != (value_ & layout_.suppliers);
            const bool by_a_zero =
                std::ranges::count(variant, '0') != std::ranges::count(digits, '0');
            if (shifted && by_a_zero &&
                (value & layout_.suppliers) == layout_.dram(DramRole::local)) {
                return value;
            }
            if (!listed && (value_ & ~layout_.requests) != 0 && is_listed(value)) {
                listed = value;
            }
        }
        return listed;
    }

    std::string hint(const std::optional<std::uint64_t>& near) const {
        return near ? fmt::format(" It differs by one digit from {} ({}).", hex(*near),
                                  describe_offcore(unit_, *near))
                    : "";
    }

    Finding& report(std::string_view rule, Severity severity, std::string message,
                    const std::optional<std::uint64_t>& meant) {
        Finding& finding = review_.report(
            rule, severity, event_, std::move(message),
            meant ? replace_event(event_, review_.respell(event_, selection_, with_value(*meant)))
                  : Repair{});
        if (meant) {
            finding.found = hex(value_);
            finding.expected = hex(*meant);
        }
        return finding;
    }

    Review& review_;
    const UsedEvent& event_;
    const Selection& selection_;
    const ExtraRegister& extra_;
    Unit unit_;
    std::uint64_t value_;
    const hardware::OffcoreLayout& layout_;
};

} // namespace

std::string describe_offcore(const Unit& unit, std::uint64_t value) {
    const std::uint64_t requests = offcore_request_mask(unit.cpu, unit.pmu);
    const auto side = [&](std::uint64_t bits) { return bits == 0 ? "none" : meanings(unit, bits); };
    return fmt::format("requests: {}; responses: {}", side(value & requests),
                       side(value & ~requests));
}

bool check_extra_value(Review& review, const UsedEvent& event, const Selection& selection) {
    // The kernel fills in the value of a generic cache event.
    const ExtraRegister* extra =
        event.is_core() && event.generic_name.empty()
            ? find_extra_register(review.cpu, selection.pmu, selection.raw.config)
            : nullptr;
    if (extra == nullptr) {
        return false;
    }
    ValueCheck check(review, event, selection, *extra);
    if (check.refused()) {
        return true;
    }
    if (extra->kind != ExtraKind::offcore) {
        return false;
    }
    if (check.counts_zero() || check.misnamed() || check.moved()) {
        return true;
    }
    check.partial();
    return false;
}

} // namespace evcheck::commands
