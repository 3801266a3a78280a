#include "eventdb/event_names.hpp"

#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/pmu.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>

namespace evcheck {
namespace {

/// Whether `text` is `prefix` or continues it with a new word.
bool starts_with_words(std::string_view text, std::string_view prefix) {
    return text.starts_with(prefix) && (text.size() == prefix.size() || text[prefix.size()] == '_');
}

std::string_view without_first_word(std::string_view key) {
    return key.substr(key.find('_') + 1);
}

/// What is left of a key once every possible box prefix is gone.
std::string_view without_box(std::string_view key) {
    return key.starts_with("UNC_") ? without_first_word(without_first_word(key)) : key;
}

} // namespace

std::string uncore_key(std::string_view name, const CpuId& cpu, std::string_view pmu) {
    const auto& rows = hardware::facts_for("box_prefixes.txt", cpu, pmu_kind(pmu));
    const std::string_view intel = rows.empty() ? "" : rows.front().text("Intel's prefix");
    std::string key = name_key(name);
    if (intel.empty() || starts_with_words(key, intel)) {
        return key;
    }
    for (const std::string_view other : rows.front().list("others' prefixes")) {
        if (starts_with_words(key, other)) {
            return key.replace(0, other.size(), intel);
        }
    }
    return key.starts_with("UNC_") ? key : std::string(intel) + '_' + key;
}

std::string_view kernel_name(std::string_view name) {
    if (equals_ignoring_case(name, "cycles")) {
        return "cpu-cycles";
    }
    if (equals_ignoring_case(name, "idle-cycles-frontend")) {
        return "stalled-cycles-frontend";
    }
    if (equals_ignoring_case(name, "idle-cycles-backend")) {
        return "stalled-cycles-backend";
    }
    return equals_ignoring_case(name, "branches") ? "branch-instructions" : name;
}

NameFilter::NameFilter(const std::vector<std::string>& names) : passes_all_(names.empty()) {
    for (std::string_view name : names) {
        if (const std::size_t colons = name.find("::"); colons != std::string_view::npos) {
            name.remove_prefix(colons + 2);
        }
        const std::string key = name_key(name);
        stems_.push_back(key);
        // The first word may be a box's, as in LIKWID's MBOX_CLOCKTICKS.
        stems_.emplace_back(key.starts_with("UNC_") ? without_box(key) : without_first_word(key));
        stems_.push_back(name_key(kernel_name(name.substr(0, name.find(':')))));
    }
    std::ranges::sort(stems_);
    stems_.erase(std::unique(stems_.begin(), stems_.end()), stems_.end());
}

bool NameFilter::passes(std::string_view family) const {
    if (passes_all()) {
        return true;
    }
    const std::string key = name_key(before_any_of(family, ".:"));
    const auto leads_a_stem = [&](std::string_view words) {
        for (auto stem = std::ranges::lower_bound(stems_, words);
             stem != stems_.end() && stem->starts_with(words); ++stem) {
            if (starts_with_words(*stem, words)) {
                return true;
            }
        }
        return false;
    };
    return leads_a_stem(key) || leads_a_stem(without_box(key));
}

} // namespace evcheck
