#include "validator/commands/kernel_facts.hpp"

#include "eventdb/kernel_events.hpp"
#include "eventdb/support/data_rows.hpp"
#include "eventdb/support/text.hpp"
#include "validator/embedded.hpp"

#include <algorithm>

namespace evcheck::commands {
namespace {

const OtherName* find_other(std::string_view name, bool pmu) {
    const auto found = std::ranges::find_if(other_names(), [&](const OtherName& other) {
        return (other.kind >= OtherKind::package_pmu) == pmu && glob_matches(other.name, name);
    });
    return found == other_names().end() ? nullptr : &*found;
}

} // namespace

std::optional<std::string> cache_event_name(std::string_view name) {
    return generic_cache_name(name);
}

const std::vector<OtherName>& other_names() {
    static const std::vector<OtherName> all = [] {
        std::vector<OtherName> names;
        for (const DataRow& row :
             parse_data_rows(validator_data::text("commands/other_events.txt"))) {
            const auto kind = row.choice<OtherKind>("kind", {"software", "generic", "fixed",
                                                             "alias", "package-pmu", "register-pmu",
                                                             "ibs-pmu", "plain-pmu"});
            for (const std::string_view name : row.list("names")) {
                names.push_back({kind, name, row.text("what it counts")});
            }
        }
        return names;
    }();
    return all;
}

const OtherName* find_other_event(std::string_view name) {
    return find_other(name, false);
}

const OtherName* find_other_pmu(std::string_view name) {
    return find_other(name, true);
}

} // namespace evcheck::commands
