// A value overflows its field or sets reserved bits.
#include "eventdb/layout.hpp"
#include "validator/blame.hpp"
#include "validator/rule.hpp"

#include <bit>

namespace evcheck {
namespace {

using Limits = std::array<std::uint64_t, all_fields.size()>;

constexpr std::uint64_t unlimited = ~std::uint64_t{0};

/// The largest value of each field; no limit where the layout is not known to have one.
Limits limits_of(const Book& book, const Pmu& pmu) {
    Limits limits{};
    limits.fill(unlimited);
    const auto take = [&](Field field, std::string_view name) {
        const FormatField* format = pmu.field(name);
        if (format != nullptr && (pmu.fields_are_known || book.is_core)) {
            limits.at(static_cast<std::size_t>(field)) = format->max_value();
        }
    };
    take(Field::event, "event");
    take(Field::umask, "umask");
    take(Field::cmask, book.is_core ? "cmask" : "thresh");
    take(Field::port_mask, "ch_mask");
    take(Field::fc_mask, "fc_mask");
    return limits;
}

void report(const Entry& entry, Field field, std::uint64_t value, std::uint64_t limit,
            Severity severity, Observations& out) {
    const Encoding& given = entry.event->encoding;
    const bool repeats_masks = field == Field::umask && given.umask_ext == 0 && value > 0xffff &&
                               given.port_mask + given.fc_mask != 0;
    const bool is_shifted =
        severity == Severity::error && (value & 0xfU) == 0 && value >> 4U <= limit;
    Observation& observation = out.add(
        entry, severity,
        fmt::format("{} has {}, which overflows the {}-bit field.{}", entry.event->name,
                    describe(field, value), std::bit_width(limit),
                    is_shifted      ? " The value is shifted by one hex digit."
                    : repeats_masks ? " Its upper bits repeat the port mask and the fc mask."
                                    : ""));
    observation.cause = to_string(field);
    observation.found = describe(field, value);
    if (is_shifted) {
        observation.slip = habit::shifted_digit;
    }
    if (is_shifted || repeats_masks) {
        observation.expect(field, value, is_shifted ? value >> 4U : value & 0xffU);
        observation.fix = fmt::format("Give {} {}.", entry.event->name, observation.expected);
    }
    if (repeats_masks && given.port_mask == 0) {
        const Pmu& pmu = builtin_pmu(entry.book->cpus.front(), entry.book->pmu);
        const Encoding meant = unpack({.config = value >> 8U << 32U}, pmu);
        observation.correct(entry, entry.code.with(Field::port_mask, meant.port_mask));
    }
}

/// An extension that the kernel's format lacks may yet exist in the hardware, as Intel's ExtSel
/// does.
Severity severity_of(const Entry& entry, Field field) {
    const Encoding& given = entry.event->encoding;
    if (field == Field::event && entry.book->pmu.starts_with("uncore") && given.event <= 0x1ff) {
        return Severity::note;
    }
    return field == Field::umask && given.umask <= 0xff ? Severity::warning : Severity::error;
}

bool check_fields(const Entry& entry, const Limits& limits, Observations& out) {
    const Encoding& given = entry.event->encoding;
    // These sources have a column for the low byte, and the rest goes into an extension.
    if (entry.book->info().has_byte_umask && given.umask > 0xff) {
        report(entry, Field::umask, given.umask, 0xff, Severity::error, out);
        return true;
    }
    for (const Field field : all_fields) {
        const std::uint64_t limit = limits.at(static_cast<std::size_t>(field));
        if (entry.code[field] > limit) {
            report(entry, field, entry.code[field], limit, severity_of(entry, field), out);
            return true;
        }
    }
    return false;
}

/// libpfm4 shifts the listed umask into place unchecked, so that its excess lands in other fields.
bool check_listed_umask(const Entry& entry, const Limits& limits, Observations& out) {
    const auto& libpfm = entry.event->libpfm;
    const std::uint64_t limit = limits.at(static_cast<std::size_t>(Field::umask));
    constexpr std::uint64_t bits_below_edge = 0x3ff;
    if (!libpfm || !libpfm->listed_umask || entry.book->is_core || limit != 0xff ||
        (*libpfm->listed_umask & bits_below_edge) <= limit) {
        return false;
    }
    report(entry, Field::umask, *libpfm->listed_umask, limit, Severity::error, out);
    return true;
}

} // namespace

void check_field_overflow(const Catalog& catalog, Observations& out) {
    for (const Book& book : catalog.books()) {
        const Pmu& pmu = catalog.database().pmu(book.cpus.front(), book.pmu);
        const Limits limits = limits_of(book, pmu);
        for (const Entry& entry : book.entries) {
            if (!entry.is_programmable || !entry.event->encodable ||
                check_listed_umask(entry, limits, out) || check_fields(entry, limits, out)) {
                continue;
            }
            const std::uint64_t reserved = entry.event->encoding.unnamed_bits;
            if (reserved != 0 && pmu.fields_are_known) {
                Observation& observation = out.add(
                    entry, Severity::warning,
                    fmt::format(
                        "{} sets config {}, outside every field of {}. Linux drops such bits.",
                        entry.event->name, bit_words(reserved), book.pmu));
                observation.cause = "reserved";
                observation.found = fmt::format("reserved bits {}", hex(reserved));
            }
        }
    }
}

} // namespace evcheck
