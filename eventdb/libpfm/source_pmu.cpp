#include "eventdb/libpfm/source_pmu.hpp"

#include "eventdb/support/text.hpp"

namespace evcheck::libpfm {

const SourceUmask* SourceEvent::umask(std::string_view wanted) const {
    const auto found = umask_places.find(to_upper(wanted));
    return found == umask_places.end() ? nullptr : &umasks[found->second];
}

const SourceEvent* SourcePmu::event(std::string_view wanted) const {
    const auto found = event_places.find(to_upper(wanted));
    return found == event_places.end() ? nullptr : &events[found->second];
}

// The places are those of the register unions in libpfm4's lib/pfmlib_*_priv.h.
std::vector<Modifier> modifiers_of(Scheme scheme) {
    switch (scheme) {
    case Scheme::intel_core:
        return {{"INTEL_X86_ATTR_K", "k", 0, 17, 1},
                {"INTEL_X86_ATTR_U", "u", 0, 16, 1},
                {"INTEL_X86_ATTR_E", "e", 0, 18, 1},
                {"INTEL_X86_ATTR_I", "i", 0, 23, 1},
                {"INTEL_X86_ATTR_C", "c", 0, 24, 8},
                {"INTEL_X86_ATTR_T", "t", 0, 21, 1},
                {"INTEL_X86_ATTR_LDLAT", "ldlat", 3, 0, 16, 1},
                {"INTEL_X86_ATTR_INTX", "intx", 0, 32, 1},
                {"INTEL_X86_ATTR_INTXCP", "intxcp", 0, 33, 1},
                {"INTEL_X86_ATTR_FETHR", "fe_thres", 3, 0, 12, 1}};
    case Scheme::intel_server_uncore:
        return {{"SNBEP_UNC_ATTR_E", "e", 0, 18, 1},
                {"SNBEP_UNC_ATTR_I", "i", 0, 23, 1},
                {"SNBEP_UNC_ATTR_T8", "t", 0, 24, 8},
                {"SNBEP_UNC_ATTR_T5", "t", 0, 24, 5},
                {"SNBEP_UNC_ATTR_TF", "tf", 1, 0, 1},
                {"SNBEP_UNC_ATTR_CF", "cf", 1, 1, 3},
                {"SNBEP_UNC_ATTR_NF", "nf", 1, 10, 8, 1},
                {"SNBEP_UNC_ATTR_FF", "ff", 3, 0, 8},
                {"SNBEP_UNC_ATTR_A", "addr", 3, 0, 40},
                {"SNBEP_UNC_ATTR_NF1", "nf", 2, 0, 8, 1},
                {"SNBEP_UNC_ATTR_ISOC", "isoc", 2, 31, 1},
                {"SNBEP_UNC_ATTR_NC", "nc", 2, 30, 1},
                {"SNBEP_UNC_ATTR_CF1", "cf", 1, 1, 5},
                {"SNBEP_UNC_ATTR_TF1", "tf", 1, 0, 3},
                {"SNBEP_UNC_ATTR_CF2", "cf", 1, 3, 6},
                {"SNBEP_UNC_ATTR_LOC", "loc", 2, 1, 1},
                {"SNBEP_UNC_ATTR_REM", "rem", 2, 0, 1},
                {"SNBEP_UNC_ATTR_LMEM", "lmem", 2, 1, 1},
                {"SNBEP_UNC_ATTR_RMEM", "rmem", 2, 5, 1},
                {"SNBEP_UNC_ATTR_T6", "t", 0, 24, 6},
                {"SNBEP_UNC_ATTR_OCC_I", "occ_i", 0, 30, 1},
                {"SNBEP_UNC_ATTR_OCC_E", "occ_e", 0, 31, 1}};
    case Scheme::nehalem_uncore:
        return {{"NHM_UNC_ATTR_E", "e", 0, 18, 1},
                {"NHM_UNC_ATTR_I", "i", 0, 23, 1},
                {"NHM_UNC_ATTR_C", "c", 0, 24, 8},
                {"NHM_UNC_ATTR_O", "o", 0, 17, 1}};
    case Scheme::amd:
        return {{"AMD64_ATTR_K", "k", 0, 17, 1}, {"AMD64_ATTR_U", "u", 0, 16, 1},
                {"AMD64_ATTR_E", "e", 0, 18, 1}, {"AMD64_ATTR_I", "i", 0, 23, 1},
                {"AMD64_ATTR_C", "c", 0, 24, 8}, {"AMD64_ATTR_H", "h", 0, 41, 1},
                {"AMD64_ATTR_G", "g", 0, 40, 1}};
    case Scheme::arm:
        return {{"ARM_ATTR_K", "k", 3, 0, 1},
                {"ARM_ATTR_U", "u", 3, 0, 1},
                {"ARM_ATTR_HV", "hv", 3, 0, 1}};
    case Scheme::power:
        return {};
    case Scheme::netburst:
        break;
    }
    return {{"NETBURST_ATTR_U", "u", 3, 0, 1},
            {"NETBURST_ATTR_K", "k", 3, 0, 1},
            {"NETBURST_ATTR_C", "cmpl", 1, 19, 1},
            {"NETBURST_ATTR_E", "e", 1, 24, 1},
            {"NETBURST_ATTR_T", "thr", 1, 20, 4}};
}

UmaskInfo listing_of(const SourceEvent& event) {
    return {event.name,     event.description,
            event.alias_of, event.code,
            false,          event.has(EntryFlag::precise)};
}

Attributes attributes_of(const SourcePmu& pmu, const SourceEvent& event) {
    Attributes attributes;
    const bool is_shifted = pmu.scheme != Scheme::amd && pmu.scheme != Scheme::netburst;
    for (const SourceUmask& umask : event.umasks) {
        const std::uint64_t code =
            is_shifted && !umask.has(EntryFlag::has_event_code) ? umask.code >> 8 : umask.code;
        attributes.umasks.push_back(
            {umask.name, umask.description, umask.alias_of,
             code == 0 && pmu.lists_filters ? umask.filters[0] : code,
             umask.has(EntryFlag::is_default),
             umask.has(EntryFlag::precise) && !umask.has(EntryFlag::no_modifiers)});
    }
    for (const Modifier& modifier : pmu.modifiers) {
        if ((event.modifiers & modifier.bit) != 0) {
            attributes.modifiers.push_back(modifier.name);
        }
    }
    return attributes;
}

Encoded encode_in(const Table& table, const std::string& request) {
    return is_libpfm_source(table) ? encode(*table.as_built->libpfm, request) : encode(request);
}

WrittenEntry find_written(const Table& table, std::string_view name) {
    const std::size_t colon = name.find(':');
    const SourceEvent* event =
        is_libpfm_source(table) ? table.as_built->libpfm->event(name.substr(0, colon)) : nullptr;
    return {event, event == nullptr || colon == std::string_view::npos
                       ? nullptr
                       : event->umask(name.substr(colon + 1))};
}

} // namespace evcheck::libpfm
