#include "eventdb/libpfm/loader.hpp"

#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/libpfm/source_tree.hpp"
#include "eventdb/loaders/as_built.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace evcheck::libpfm {
namespace {

/// Loads the entries of one event: of the library, or of a source tree if there is a `written`.
class FamilyLoader {
public:
    FamilyLoader(loaders::TableBuilder& builder, const AssignedPmu& assigned, const EventInfo& info,
                 Attributes attributes, const SourceEvent* written = nullptr)
        : builder_(builder), assigned_(assigned), info_(info), attributes_(std::move(attributes)),
          written_(written) {}

    void load() {
        const bool is_wanted = builder_.wants_code(info_.code);
        if (attributes_.umasks.empty() && is_wanted) {
            add(nullptr);
        }
        for (const UmaskInfo& umask : attributes_.umasks) {
            // A umask of more than a byte may bring an event code of its own.
            if (is_wanted || (umask.code > 0xff && builder_.wants_code(umask.code))) {
                add(&umask);
            }
        }
        add_offcore_terms();
    }

private:
    Encoded encode(const std::string& request) { return encode_in(builder_.table(), request); }

    /// Null for an entry of the compiled library, and for an event without umasks.
    const SourceUmask* written_umask(const UmaskInfo* umask) const {
        return written_ == nullptr || umask == nullptr ? nullptr : written_->umask(umask->name);
    }

    unsigned line_of(const UmaskInfo* umask) const {
        const SourceUmask* written = written_umask(umask);
        return written != nullptr    ? written->places.code.line
               : written_ != nullptr ? written_->places.code.line
                                     : 0;
    }

    /// What the library's API does not show.
    void add_written_facts(Event& event, const SourceUmask* umask) const {
        const std::uint64_t counters =
            umask != nullptr && umask->counters != 0 ? umask->counters : written_->counters;
        // The higher bits are fixed counters, or Nehalem's uncore. The library never reads the
        // mask, so it does not make a code a placeholder, nor a placeholder a code.
        if (const std::uint64_t general = counters & 0xffff;
            general != 0 && event.encoding.event != 0) {
            event.counters = {CounterKind::general, general};
        }
        event.deprecated = written_->has(EntryFlag::deprecated) ||
                           (umask != nullptr && umask->has(EntryFlag::deprecated));
    }

    /// Some entries encode only with a filter's value, or with another umask, or both.
    Encoded encode_with_help(std::string& request) {
        Encoded alone = encode(request);
        if (alone.ok()) {
            return alone;
        }
        std::vector<std::string> helps{last_help_};
        std::vector<std::string> values{""};
        for (const std::string_view modifier : attributes_.modifiers) {
            if (modifier == "nf" || modifier == "ff" || modifier == "cf") { // node, frequency, core
                helps.push_back(values.emplace_back(fmt::format(":{}=1", modifier)));
            }
        }
        // Searching anew for each of many hopeless umasks would take quadratic time.
        constexpr unsigned most_fruitless = 32;
        values.resize(fruitless_searches_ < most_fruitless ? values.size() : 0);
        for (const std::string& value : values) {
            for (const UmaskInfo& other : attributes_.umasks) {
                helps.push_back(fmt::format(":{}{}", other.name, value));
            }
        }
        for (const std::string& help : helps) {
            if (Encoded helped = help.empty() ? alone : encode(request + help); helped.ok()) {
                request += last_help_ = help;
                return helped;
            }
        }
        ++fruitless_searches_;
        return alone;
    }

    /// Whether `name` is the umask or among those that it is declared to stand for.
    bool is_part_of(std::string_view name, const UmaskInfo& umask, int depth = 0) const {
        if (equals_ignoring_case(name, umask.name)) {
            return true;
        }
        return depth < 4 && !umask.alias_of.empty() &&
               std::ranges::any_of(
                   split(umask.alias_of, ':'),
                   [&](std::string_view part) {
                       const auto target =
                           std::ranges::find(attributes_.umasks, part, &UmaskInfo::name);
                       return target == attributes_.umasks.end()
                                  ? part == name
                                  : is_part_of(name, *target, depth + 1);
                   });
    }

    std::vector<std::string> companions_in(std::string_view full_name, const std::string& help,
                                           const UmaskInfo* umask) const {
        std::vector<std::string> companions;
        // After the PMU and the event come umasks, then modifiers with their values.
        const auto parts = words(full_name.substr(0, full_name.find('=')), ":");
        const std::size_t end = parts.size() - (contains(full_name, "=") ? 1 : 0);
        for (std::size_t i = 2; umask != nullptr && i < end; ++i) {
            if (!is_part_of(parts[i], *umask)) {
                companions.emplace_back(parts[i]);
            }
        }
        if (contains(help, "=")) {
            companions.push_back(help.substr(help.rfind(':') + 1));
        }
        return companions;
    }

    void add(const UmaskInfo* umask) {
        const UmaskInfo& own = umask == nullptr ? info_ : *umask;
        Event event{.table = &builder_.table(),
                    .line = line_of(umask),
                    .name = std::string(info_.name),
                    .family = std::string(info_.name),
                    .pmu = assigned_.kernel_pmu,
                    .description = std::string(own.description)};
        LibpfmEntry entry{.listed_event = info_.code, .is_default = own.is_default};
        event.alias_of = info_.alias_of;
        if (umask != nullptr) {
            event.name.append(":").append(umask->name);
            event.long_description = info_.description;
            entry.listed_umask = umask->code;
            if (!umask->alias_of.empty()) {
                event.alias_of = fmt::format("{}:{}", info_.name, umask->alias_of);
            } else if (!info_.alias_of.empty()) {
                event.alias_of = fmt::format("{}:{}", info_.alias_of, umask->name);
            }
        }
        entry.request = assigned_.pmu.name + "::" + event.name;
        const std::size_t plain_size = entry.request.size();
        Encoded encoded = encode_with_help(entry.request);
        if (!encoded.ok()) {
            builder_.report(ProblemKind::unencodable, event.line, event.name, encoded.error);
            return;
        }
        entry.companions =
            companions_in(encoded.full_name, entry.request.substr(plain_size), umask);
        event.libpfm = std::move(entry);
        if (event.is_core() && builder_.cpu().vendor == Vendor::intel) {
            event.pebs = own.is_precise ? Pebs::yes : Pebs::no;
        }
        // The Pentium 4 has two control registers, which perf packs in a way of its own.
        event.encodable = !assigned_.pmu.name.starts_with("netburst");
        set_codes(event, std::move(encoded.codes), builder_.layout(event.pmu));
        if (written_ != nullptr) {
            add_written_facts(event, written_umask(umask));
        }
        // See pfm_intel_snbep_unc_get_perf_encoding() in lib/pfmlib_intel_snbep_unc_perf_event.c.
        if (event.pmu == "uncore_upi" && event.libpfm->codes.size() > 1) {
            build_record(builder_.table())
                .differences.push_back({BuildEffect::unusable, event.name, event.line, event.line,
                                        "second code in config1",
                                        "for perf_event, the library puts its second code into "
                                        "config1, but Linux takes it from bits 32 to 55 of config",
                                        "Put the UPI filter into the upper half of attr->config."});
        }
        builder_.add(std::move(event));
    }

    /// Up to Cascade Lake, the umasks are parts to combine; later ones are whole values.
    void add_offcore_terms() {
        if (info_.name != "OFFCORE_RESPONSE_0") {
            return;
        }
        const std::uint64_t requests = offcore_request_mask(builder_.cpu(), assigned_.kernel_pmu);
        const auto is_request = [&](const UmaskInfo& umask) {
            return (umask.code & requests) != 0;
        };
        if (std::ranges::count_if(attributes_.umasks, std::not_fn(is_request)) < 2) {
            return;
        }
        for (const UmaskInfo& umask : attributes_.umasks) {
            builder_.table().offcore_terms.push_back(
                {std::string(umask.name),
                 is_request(umask) ? OffcorePart::request : OffcorePart::response, umask.code,
                 std::string(umask.description), line_of(&umask)});
        }
    }

    loaders::TableBuilder& builder_;
    const AssignedPmu& assigned_;
    const EventInfo& info_;
    Attributes attributes_;
    const SourceEvent* written_;
    std::string last_help_;
    unsigned fruitless_searches_ = 0;
};

} // namespace

void set_codes(Event& event, std::vector<std::uint64_t> codes, const Pmu& layout) {
    const auto code = [&](std::size_t index) { return index < codes.size() ? codes[index] : 0; };
    // An Intel uncore box has no privilege bits, so 16 and 17 are kept there.
    constexpr std::uint64_t interrupt_and_enable = 0x500000;
    const bool is_intel_uncore = event.pmu.starts_with("uncore");
    const CpuId cpu =
        event.table == nullptr || event.table->cpus.empty() ? CpuId{} : event.table->cpus.front();
    RawConfig raw{
        code(0) & ~(is_intel_uncore ? interrupt_and_enable : hardware::target_of(cpu).control_bits),
        code(1), code(2)};
    if (event.pmu == "uncore_upi") { // the second code is the upper half of the event select
        raw = {raw.config | code(1) << 32};
    } else if (event.pmu == "uncore_cbox" || event.pmu == "uncore_cha") {
        raw = {raw.config, code(1) | code(2) << 32}; // the kernel has both filters in config1
    }
    event.raw = event.encodable ? raw : RawConfig{};
    event.encoding = unpack(event.raw, layout);
    event.libpfm->codes = std::move(codes);
}

std::unique_ptr<Table> load_table(const loaders::LoadContext& context,
                                  const AssignedPmu& assigned) {
    loaders::TableBuilder builder(context,
                                  {.source = Source::libpfm,
                                   .name = assigned.pmu.name,
                                   .path = library_file().path,
                                   .version = library_file().version,
                                   .cpus = assigned.cpus,
                                   .core_pmu = assigned.pmu.is_core ? assigned.kernel_pmu : "cpu"});
    const std::vector<EventInfo> events = events_of(assigned.pmu);
    builder.expect(std::transform_reduce(
        events.begin(), events.end(), events.size(), std::plus(),
        [](const EventInfo& info) { return static_cast<std::size_t>(info.attributes); }));
    for (const EventInfo& info : events) {
        // Listing the umasks is slow. Only a core event's can change the code, and not those that
        // are values for the offcore register.
        const bool code_may_change =
            assigned.pmu.is_core && !info.name.starts_with("OFFCORE_RESPONSE");
        if (builder.wants(info.name) && (code_may_change || builder.wants_code(info.code))) {
            FamilyLoader(builder, assigned, info, attributes_of(info)).load();
        }
    }
    return builder.finish();
}

std::unique_ptr<Table> load_table(const loaders::LoadContext& context, const AssignedPmu& assigned,
                                  SourceTree& tree) {
    const auto pmu = std::make_shared<const SourcePmu>(tree.read(assigned.pmu));
    loaders::TableBuilder builder(context,
                                  {.source = Source::libpfm,
                                   .name = assigned.pmu.name,
                                   .path = pmu->file,
                                   .version = tree.version(),
                                   .cpus = assigned.cpus,
                                   .core_pmu = assigned.pmu.is_core ? assigned.kernel_pmu : "cpu"});
    builder.table().problems = pmu->problems;
    builder.table().as_built = std::make_shared<AsBuilt>(AsBuilt{pmu->differences, pmu});
    for (const SourceEvent& event : pmu->events) {
        if (builder.wants(event.name)) {
            const EventInfo info{listing_of(event)};
            FamilyLoader(builder, assigned, info, attributes_of(*pmu, event), &event).load();
        }
    }
    return builder.finish();
}

} // namespace evcheck::libpfm
