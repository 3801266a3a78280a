#include "eventdb/loaders/map_file.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace evcheck::loaders {
namespace {

using Cells = std::vector<std::string_view>;
constexpr std::size_t npos = std::string_view::npos;

bool names_a_vendor(std::string_view line) {
    return contains_ignoring_case(line, "GenuineIntel-") ||
           contains_ignoring_case(line, "AuthenticAMD-") ||
           contains_ignoring_case(line, "HygonGenuine-");
}

/// A spreadsheet may save with semicolons or tabs, and with quotes.
Cells cells_of(std::string_view line) {
    const std::size_t first = line.find_first_of(",;\t");
    const char separator = first == npos ? ',' : line[first];
    Cells cells;
    for (std::size_t start = 0; start <= line.size();) {
        const bool is_quoted = trim(line.substr(start)).starts_with('"');
        const std::size_t open = is_quoted ? line.find('"', start) + 1 : start;
        const std::size_t close = is_quoted ? std::min(line.find('"', open), line.size()) : start;
        const std::size_t end = std::min(line.find(separator, close), line.size());
        cells.push_back(trim(line.substr(open, (is_quoted ? close : end) - open)));
        start = end + 1;
    }
    return cells;
}

struct Columns {
    std::size_t cpu = 0;
    std::size_t version = 1;
    std::size_t target = 2;
    std::size_t kind = 3;
    std::size_t role = 6;

    void read_heading(const Cells& cells) {
        const auto column = [&](std::string_view heading) {
            const auto matches = [&](std::string_view cell) {
                return equals_ignoring_case(cell, heading);
            };
            return static_cast<std::size_t>(std::ranges::find_if(cells, matches) - cells.begin());
        };
        if (column("Family-model") < cells.size() && column("Filename") < cells.size()) {
            *this = {column("Family-model"), column("Version"), column("Filename"),
                     column("EventType"), column("Core Role Name")};
        }
    }
};

/// The patterns in these maps: letters, (a|b), [set] and '+'. Written out because regcomp() takes
/// longer than a whole lookup may, and unbounded time on some patterns.
class Pattern {
public:
    explicit Pattern(std::string_view text) {
        alternatives_.push_back(replace_all(to_upper(text), "[:XDIGIT:]", "0-9A-F"));
        for (std::size_t i = 0; i < alternatives_.size() && is_valid();) {
            const std::string current = alternatives_[i];
            const std::size_t close = current.find(')');
            const std::size_t open = current.rfind('(', close);
            if (open == npos || close == npos) {
                ++i;
                continue;
            }
            alternatives_.erase(alternatives_.begin() + static_cast<std::ptrdiff_t>(i));
            const std::string_view whole = current;
            for (const auto choice : split(whole.substr(open + 1, close - open - 1), '|')) {
                alternatives_.push_back(
                    fmt::format("{}{}{}", whole.substr(0, open), choice, whole.substr(close + 1)));
            }
        }
    }

    bool is_valid() const {
        return alternatives_.size() <= 256 && std::ranges::all_of(alternatives_, [](auto& text) {
                   return text.size() <= 256 && text.find_first_of("*?.{\\^$") == npos &&
                          std::ranges::count(text, '[') == std::ranges::count(text, ']') &&
                          std::ranges::count(text, '(') == std::ranges::count(text, ')');
               });
    }

    bool matches(std::string_view id) const {
        return std::ranges::any_of(alternatives_, [&](auto& text) { return match(text, id); });
    }

private:
    static bool in_set(std::string_view set, char c) {
        for (std::size_t i = 0; i < set.size(); ++i) {
            const bool is_range = i + 2 < set.size() && set[i + 1] == '-';
            if (c >= set[i] && c <= set[is_range ? i + 2 : i]) {
                return true;
            }
            i += is_range ? 2 : 0;
        }
        return false;
    }

    /// '+' takes all it can: in an id, a dash or the end always follows it.
    static bool match(std::string_view pattern, std::string_view id) {
        while (!pattern.empty()) {
            const std::size_t close = pattern[0] == '[' ? pattern.find(']') : npos;
            const std::string_view set =
                close == npos ? pattern.substr(0, 1) : pattern.substr(1, close - 1);
            pattern.remove_prefix(close == npos ? 1 : close + 1);
            const bool repeats = pattern.starts_with('+');
            pattern.remove_prefix(repeats ? 1 : 0);
            std::size_t taken = 0;
            while (taken < id.size() && in_set(set, to_upper(id[taken])) &&
                   (repeats || taken == 0)) {
                ++taken;
            }
            if (taken == 0) {
                return false;
            }
            id.remove_prefix(taken);
        }
        return id.empty();
    }

    std::vector<std::string> alternatives_;
};

class CpuMatcher {
public:
    explicit CpuMatcher(const std::vector<CpuId>& asked) : asked_(asked) {}

    const std::vector<CpuId>& cpus_of(const std::string& pattern, const Location& where) {
        const auto [entry, is_new] = matched_.try_emplace(pattern);
        if (is_new) {
            entry->second = match(pattern, where);
        }
        return entry->second;
    }

private:
    std::vector<CpuId> match(const std::string& text, const Location& where) {
        const auto id = parse_cpu_id(text);
        if (id && !id->stepping && canonical({id->vendor, id->family, id->model, 0}) == *id) {
            return {*id};
        }
        const Pattern pattern(text);
        if (!pattern.is_valid() || !names_a_vendor(text)) {
            throw FileError(where, fmt::format("'{}' is not a CPU id or a pattern of them",
                                               text.substr(0, 80)));
        }
        if (candidates_.empty()) {
            for (const CpuId& cpu : known_cpus(asked_)) {
                candidates_.emplace_back(cpu, to_string(cpu));
            }
        }
        std::vector<CpuId> cpus;
        if (id && id->stepping) {
            cpus.push_back(canonical(*id));
        }
        for (const auto& [cpu, name] : candidates_) {
            const std::string_view full = name;
            if (pattern.matches(full) ||
                (cpu.stepping && pattern.matches(full.substr(0, full.rfind('-'))))) {
                cpus.push_back(cpu);
            }
        }
        return cpus;
    }

    const std::vector<CpuId>& asked_;
    std::vector<std::pair<CpuId, std::string>> candidates_;
    std::map<std::string, std::vector<CpuId>> matched_;
};

std::optional<MapKind> kind_of(std::string_view kind, std::string_view target) {
    if (!contains(target.substr(target.rfind('/') + 1), ".")) {
        return MapKind::folder;
    }
    if (starts_with_ignoring_case(kind, "retire")) { // measured latencies, not events
        return std::nullopt;
    }
    if (starts_with_ignoring_case(kind, "metrics")) {
        return MapKind::metrics;
    }
    return starts_with_ignoring_case(kind, "uncore") ? MapKind::uncore : MapKind::core;
}

std::string pmu_of_role(std::string_view role) {
    if (role.empty()) {
        return "cpu";
    }
    return starts_with_ignoring_case(role, "LowPower") ? "cpu_lowpower" : "cpu_" + to_lower(role);
}

} // namespace

bool looks_like_map(std::string_view text) {
    return std::ranges::any_of(words(text.substr(0, 4000), "\n"), [](std::string_view line) {
        const Cells cells = cells_of(line);
        return cells.size() >= 3 && std::ranges::any_of(cells, [](std::string_view cell) {
                   return names_a_vendor(cell.substr(0, 13)) ||
                          equals_ignoring_case(cell, "Family-model");
               });
    });
}

std::vector<MapEntry> parse_map_file(const TextFile& file, const std::vector<CpuId>& asked) {
    constexpr std::size_t largest_map = std::size_t{1} << 20;
    if (file.text.size() > largest_map) {
        throw FileError({file.name}, "larger than the limit of 1 MiB for a map file");
    }
    std::vector<MapEntry> entries;
    std::vector<CpuId> in_a_folder;
    CpuMatcher matcher(asked);
    Columns columns;
    Location where{file.name};
    for (const std::string_view line : split(file.text, '\n')) {
        ++where.line;
        const Cells cells = cells_of(line);
        const auto cell = [&](std::size_t column) {
            return column < cells.size() ? cells[column] : std::string_view();
        };
        if (line.starts_with('#') || line.find_first_not_of(",;\t\" ") == npos) {
            continue;
        }
        if (entries.empty() && !names_a_vendor(cell(columns.cpu).substr(0, 13))) {
            columns.read_heading(cells);
            continue;
        }
        std::string target = replace_all(cell(columns.target), "\\", "/");
        target.erase(0, target.find_first_not_of('/'));
        if (target.empty()) {
            throw FileError(where, "the row names no file; expected CPU, version, file and kind");
        }
        std::vector<CpuId> cpus = matcher.cpus_of(std::string(cell(columns.cpu)), where);
        const auto kind = kind_of(cell(columns.kind), target);
        if (kind == MapKind::folder) { // perf takes the first row that matches
            std::erase_if(cpus,
                          [&](auto& cpu) { return std::ranges::count(in_a_folder, cpu) > 0; });
            in_a_folder.insert(in_a_folder.end(), cpus.begin(), cpus.end());
        }
        if (!kind || cpus.empty()) {
            continue;
        }
        const std::string pmu = pmu_of_role(cell(columns.role));
        auto entry = std::ranges::find_if(entries, [&](const MapEntry& earlier) {
            return earlier.target == target && earlier.core_pmu == pmu;
        });
        if (entry == entries.end()) {
            std::string version(cell(columns.version));
            version.erase(0, version.find_first_not_of("vV"));
            entry = entries.insert(entry, {target, *kind, pmu, version, {}, where.line});
        }
        entry->cpus.insert(entry->cpus.end(), cpus.begin(), cpus.end());
    }
    if (entries.empty()) {
        throw FileError({file.name, 1}, "not a map file: no row gives a CPU id and a file");
    }
    return entries;
}

} // namespace evcheck::loaders
