#include "eventdb/libpfm/source_entries.hpp"

#include "eventdb/loaders/table_builder.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace evcheck::libpfm {
namespace {

constexpr std::size_t most_umasks = 2000;

constexpr auto flag_macros = std::to_array<std::pair<std::string_view, EntryFlag>>({
    {"INTEL_X86_DFL", EntryFlag::is_default},
    {"INTEL_X86_PEBS", EntryFlag::precise},
    {"INTEL_X86_NCOMBO", EntryFlag::alone},
    {"INTEL_X86_GRP_EXCL", EntryFlag::one_group},
    {"INTEL_X86_EXCL_GRP_GT", EntryFlag::last_group},
    {"INTEL_X86_EXCL_GRP_BUT_0", EntryFlag::only_with_first},
    {"INTEL_X86_GRP_REQ", EntryFlag::needs_group},
    {"INTEL_X86_GRP_DFL_NONE", EntryFlag::group_optional},
    {"INTEL_X86_CODE_OVERRIDE", EntryFlag::has_event_code},
    {"INTEL_X86_NHM_OFFCORE", EntryFlag::offcore},
    {"INTEL_X86_FRONTEND", EntryFlag::frontend},
    {"INTEL_X86_LDLAT", EntryFlag::load_latency},
    {"INTEL_X86_FETHR", EntryFlag::frontend_threshold},
    {"INTEL_X86_FORCE_FILT0", EntryFlag::always_filtered},
    {"INTEL_X86_NO_MODS", EntryFlag::no_modifiers},
    {"INTEL_X86_DEPRECATED", EntryFlag::deprecated},
    {"AMD64_FL_DFL", EntryFlag::is_default},
    {"AMD64_FL_NCOMBO", EntryFlag::alone},
    {"AMD64_FL_OMIT", EntryFlag::group_optional},
    {"AMD64_FL_IBSFE", EntryFlag::ibs_fetch},
    {"AMD64_FL_IBSOP", EntryFlag::ibs_op},
    {"NETBURST_FL_DFL", EntryFlag::is_default},
});

/// What the members are called in one kind of struct.
struct MemberNames {
    std::string_view name, description, alias, code, counters, flags, model, needed_modifiers;
};
constexpr MemberNames event_members{"name",   "desc",  "equiv", "code",
                                    "cntmsk", "flags", "model", "modmsk_req"};
constexpr MemberNames power_members{"pme_name", "pme_short_desc", "equiv", "pme_code",
                                    "cntmsk",   "flags",          "model", "modmsk_req"};
constexpr MemberNames umask_members{"uname",   "udesc",  "uequiv", "ucode",
                                    "ucntmsk", "uflags", "umodel", "umodmsk_req"};
constexpr MemberNames netburst_umask_members{"name",   "desc",  "equiv", "bit",
                                             "cntmsk", "flags", "model", "modmsk_req"};

bool means_the_same(const SourceEntry& a, const SourceEntry& b) {
    return a.code == b.code && equals_ignoring_case(a.alias_of, b.alias_of);
}

class EntryReader {
public:
    EntryReader(c::Unit& unit, const Members& pmu, SourcePmu& out)
        : unit_(unit), out_(out), id_(pmu.number("pmu")), revision_(pmu.number("pmu_rev")) {
        const std::string_view prefix = out.scheme == Scheme::amd        ? "AMD"
                                        : out.scheme == Scheme::netburst ? "NET"
                                                                         : "INTEL";
        for (const auto& [macro, flag] : flag_macros) {
            if (macro.starts_with(prefix)) {
                flags_.emplace_back(unit.constant(macro).value_or(0), flag);
            }
        }
    }

    void read_events(const Members& pmu) {
        const c::Initialiser* array = pmu.array("pe");
        if (array == nullptr) {
            return;
        }
        file_ = array->start->file;
        out_.file = file_->name;
        std::vector<c::Initialiser> items = array->items();
        const std::uint64_t count = pmu.number("pme_count");
        for (std::size_t i = 0; i < items.size(); ++i) {
            guarded(items[i], "", [&](const Members& members, std::string& name) {
                SourceEvent event;
                if (!read_entry(members,
                                out_.scheme == Scheme::power ? power_members : event_members, event,
                                name)) {
                    return;
                }
                if (i >= count) {
                    lose(event.name, event, "beyond the count", 0,
                         fmt::format("the PMU's .pme_count is {}, and this is event {}", count,
                                     i + 1),
                         "Let .pme_count give the size of this array.");
                    return;
                }
                read_rest(members, event);
                add_event(std::move(event));
            });
        }
    }

private:
    unsigned line_of(const c::Token& token) const { return token.file == file_ ? token.line : 0; }

    template <typename Read>
    void guarded(const c::Initialiser& item, const std::string& prefix, Read read) {
        if (++entries_ > loaders::max_entries) {
            throw FileError(
                item.start->location(),
                fmt::format("beyond the limit of {} entries in one file", loaders::max_entries));
        }
        std::string name;
        try {
            read(Members(unit_, item), name);
        } catch (const c::Unreadable& error) {
            const unsigned line = error.file == file_ ? error.line : line_of(*item.start);
            out_.problems.push_back({ProblemKind::malformed, line, (prefix + name).substr(0, 300),
                                     error.cause.substr(0, 300)});
        }
    }

    /// Returns whether this PMU has the entry. Several models may share one array.
    bool read_entry(const Members& members, const MemberNames& names, SourceEntry& entry,
                    std::string& name) const {
        entry.name = name = members.text(names.name);
        const std::uint64_t flags = members.number(names.flags);
        const std::uint64_t model = members.number(names.model);
        // AMD's flags hold the first and the last revision that have the entry.
        const std::uint64_t first = flags >> 8 & 0xff;
        const std::uint64_t last = flags >> 16 & 0xff;
        if (out_.scheme == Scheme::amd ? revision_ < first || (last != 0 && revision_ > last)
                                       : model != 0 && model != id_) {
            return false;
        }
        const auto place = [&](std::string_view member) {
            const c::Initialiser* item = members.find(member);
            return item == nullptr ? MemberPlace{}
                                   : MemberPlace{line_of(*item->start), item->start->is_from_macro};
        };
        if (name.empty()) {
            throw c::Unreadable(members.start(), fmt::format("an entry needs a .{}", names.name));
        }
        entry.description = members.text(names.description);
        entry.alias_of = members.text(names.alias);
        entry.code = members.number(names.code);
        entry.counters = members.number(names.counters);
        entry.needed_modifiers = static_cast<std::uint32_t>(members.number(names.needed_modifiers));
        for (const auto& [bit, flag] : flags_) {
            entry.flags[static_cast<std::size_t>(flag)] = (flags & bit) != 0;
        }
        entry.places = {place(names.name),
                        place(members.find(names.code) != nullptr ? names.code : names.name),
                        place(names.counters), place(names.flags)};
        return true;
    }

    void read_rest(const Members& members, SourceEvent& event) {
        if (out_.scheme == Scheme::power) {
            return;
        }
        const bool is_netburst = out_.scheme == Scheme::netburst;
        event.code = is_netburst
                         ? members.number("event_select") | members.number("escr_select") << 8
                         : event.code & 0xffffffff; // an unsigned int
        event.groups = is_netburst ? 1 : static_cast<unsigned>(members.number("ngrp"));
        event.modifiers = is_netburst ? ~0U : static_cast<std::uint32_t>(members.number("modmsk"));
        const c::Initialiser* array = members.array(is_netburst ? "event_masks" : "umasks");
        const std::vector<c::Initialiser> items =
            array == nullptr ? std::vector<c::Initialiser>{} : array->items();
        const std::uint64_t count = is_netburst ? items.size() : members.number("numasks");
        const c::Initialiser* counted_at = members.find("numasks");
        const unsigned count_line =
            counted_at == nullptr ? event.places.name.line : line_of(*counted_at->start);
        if (items.size() > most_umasks) {
            throw FileError(
                array->start->location(),
                fmt::format("beyond the limit of {} umasks for one event", most_umasks));
        }
        if (count > items.size()) {
            out_.problems.push_back(
                {ProblemKind::malformed, count_line, event.name,
                 fmt::format(
                     ".numasks is {}, but .umasks has only {}, so libpfm4 reads past their end",
                     count, items.size())});
        }
        for (std::size_t i = 0; i < items.size(); ++i) {
            guarded(items[i], event.name + ":", [&](const Members& own, std::string& name) {
                SourceUmask umask;
                if (!read_entry(own, is_netburst ? netburst_umask_members : umask_members, umask,
                                name)) {
                    return;
                }
                if (i >= count) {
                    lose(event.name + ":" + name, umask, "beyond the count", count_line,
                         fmt::format("the event's .numasks is {}, but its array has {}", count,
                                     counted(items.size(), "umask")),
                         "Let .numasks give the size of the array that .umasks names.");
                    return;
                }
                const auto group = static_cast<unsigned>(own.number("grpid"));
                umask.group = group & 0xff;
                umask.needed_group = group >> 8 & 0xff;
                umask.filters = {own.number("ufilters", 0), own.number("ufilters", 1)};
                umask.fixed_modifiers = static_cast<std::uint32_t>(own.number("modhw"));
                add_umask(event, std::move(umask));
            });
        }
    }

    void lose(const std::string& name, const SourceEntry& entry, std::string_view kind,
              unsigned cause_line, std::string cause, std::string fix) {
        const unsigned line = entry.places.name.line;
        out_.differences.push_back({BuildEffect::lost, name.substr(0, 300), line,
                                    cause_line == 0 ? line : cause_line, kind, std::move(cause),
                                    std::move(fix)});
    }

    /// The library takes the first entry of a name, in any letter case.
    void shadow(const std::string& name, const SourceEntry& first, const SourceEntry& later,
                bool is_same) {
        const std::string values = is_same || first.code == later.code
                                       ? ""
                                       : fmt::format(" with the value {}, where this has {}",
                                                     hex(first.code), hex(later.code));
        lose(name, later, "second definition", 0,
             fmt::format("line {} already defines that name{}, and libpfm4 takes the first",
                         first.places.name.line, values),
             is_same ? "Remove this definition." : "Rename or remove one of the two.");
        out_.differences.back().effect = is_same ? BuildEffect::repeated : BuildEffect::shadowed;
    }

    void add_umask(SourceEvent& event, SourceUmask umask) {
        const auto [place, is_new] =
            event.umask_places.try_emplace(to_upper(umask.name), event.umasks.size());
        if (is_new) {
            event.umasks.push_back(std::move(umask));
        } else {
            const SourceUmask& first = event.umasks[place->second];
            shadow(event.name + ":" + umask.name, first, umask,
                   means_the_same(first, umask) && first.filters == umask.filters);
        }
    }

    void add_event(SourceEvent event) {
        const auto [place, is_new] =
            out_.event_places.try_emplace(to_upper(event.name), out_.events.size());
        if (is_new) {
            out_.events.push_back(std::move(event));
            return;
        }
        const SourceEvent& first = out_.events[place->second];
        const auto is_in_first = [&](const SourceUmask& umask) {
            const SourceUmask* twin = first.umask(umask.name);
            return twin != nullptr && means_the_same(*twin, umask);
        };
        shadow(event.name, first, event,
               means_the_same(first, event) && std::ranges::all_of(event.umasks, is_in_first));
    }

    c::Unit& unit_;
    SourcePmu& out_;
    std::uint64_t id_;
    std::uint64_t revision_;
    std::vector<std::pair<std::uint64_t, EntryFlag>> flags_;
    const TextFile* file_ = nullptr;
    std::size_t entries_ = 0;
};

} // namespace

const c::Initialiser* Members::find(std::string_view member, std::uint64_t index) const {
    for (const c::Initialiser& item : std::views::reverse(items_)) {
        if (item.member == member &&
            (item.index.empty() ? index == 0 || item.is_list
                                : c::evaluate(item.index, unit_->scope()) == index)) {
            return &item;
        }
    }
    return nullptr;
}

std::uint64_t Members::number(std::string_view member, std::uint64_t index) const {
    const c::Initialiser* item = find(member, index);
    c::Tokens value = item == nullptr ? c::Tokens{} : item->value;
    if (item != nullptr && item->is_list) {
        const std::vector<c::Tokens> elements = c::split_at_commas(value);
        value = index < elements.size() ? elements[index] : c::Tokens{};
    }
    return value.empty() ? 0 : c::evaluate(value, unit_->scope());
}

std::string Members::text(std::string_view member) const {
    const c::Initialiser* item = find(member);
    if (item == nullptr || name(member) == "NULL") {
        return "";
    }
    auto value = c::string_value(item->value);
    if (!value) {
        throw c::Unreadable(*item->start,
                            fmt::format(".{} needs a string, and a comma after it", member));
    }
    return std::move(*value);
}

std::string_view Members::name(std::string_view member, std::uint64_t index) const {
    const c::Initialiser* item = find(member, index);
    return item == nullptr || item->value.empty() ? std::string_view{} : item->value.back().text;
}

const c::Initialiser* Members::array(std::string_view member) const {
    const c::Initialiser* item = find(member);
    if (item == nullptr || item->is_list) {
        return item;
    }
    const c::Object* object = unit_->object_named_by(*item);
    if (object == nullptr && name(member) != "NULL" && name(member) != "0") {
        throw c::Unreadable(*item->start, fmt::format("there is no array {}", name(member)));
    }
    return object == nullptr ? nullptr : &object->initialiser;
}

SourcePmu read_source_pmu(c::Unit& unit, const Members& pmu, Scheme scheme) {
    const auto has = [&](std::string_view member, std::string_view macro) {
        return (pmu.number(member) & unit.constant(macro).value_or(0)) != 0;
    };
    const bool is_core = scheme == Scheme::intel_core;
    SourcePmu out{.name = pmu.text("name"),
                  .file = pmu.start().file->name,
                  .scheme = scheme,
                  .counts_user = is_core && has("supported_plm", "PFM_PLM3"),
                  .counts_kernel = is_core && has("supported_plm", "PFM_PLM0"),
                  .edge_needs_threshold = is_core && has("flags", "INTEL_X86_PMU_FL_ECMASK"),
                  .has_occupancy_events = has("flags", "INTEL_PMU_FL_UNC_OCC"),
                  .has_opcode_filter = has("flags", "INTEL_PMU_FL_UNC_CHA"),
                  .lists_filters = contains(pmu.name("get_event_attr_info"), "snbep"),
                  .modifiers = modifiers_of(scheme)};
    for (Modifier& modifier : out.modifiers) {
        const auto place = unit.constant(modifier.macro);
        modifier.bit = place && *place < 32 ? 1U << *place : 0;
    }
    EntryReader(unit, pmu, out).read_events(pmu);
    return out;
}

} // namespace evcheck::libpfm
