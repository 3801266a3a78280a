#include "eventdb/loaders/map_file.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/cpu_ranges.hpp"
#include "eventdb/loaders/map_ids.hpp"
#include "eventdb/support/csv.hpp"
#include "eventdb/support/error.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>
#include <regex.h>

#include <algorithm>
#include <map>

namespace evcheck::loaders {
namespace {

using Cells = std::vector<std::string>;
constexpr std::size_t npos = std::string_view::npos;

bool names_a_vendor(std::string_view line) {
    return contains_ignoring_case(line, "GenuineIntel-") ||
           contains_ignoring_case(line, "AuthenticAMD-") ||
           contains_ignoring_case(line, "HygonGenuine-");
}

/// A MIDR, a PVR or a pattern of PVRs. RISC-V's ids have several parts.
bool is_numeric_id(std::string_view cell) {
    const std::string_view digits = cell.substr(starts_with_ignoring_case(cell, "0x") ? 2 : 0);
    return !contains(digits.substr(0, digits.find('[')), "-") && digits.size() >= 8 &&
           (digits.starts_with("00") || (digits != cell && parse_cpu_id(cell)));
}

bool names_cpus(std::string_view cell) {
    return names_a_vendor(cell.substr(0, 13)) || is_numeric_id(cell);
}

/// A spreadsheet may save with semicolons or tabs, and with quotes.
Cells cells_of(std::string_view line) {
    const std::size_t first = before_any_of(line, ",;\t").size();
    return csv_cells(line, first == line.size() ? ',' : line[first]);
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

/// A POSIX regular expression over a whole CPU id, as perf reads it, in any letter case.
class Pattern {
public:
    Pattern(const std::string& text, const Location& where) {
        const std::string upper = replace_all(to_upper(text), "[:XDIGIT:]", "0-9A-F");
        // A lookup's time goes with the size of the expressions, so their plain start stays out.
        const std::size_t plain = std::min(upper.find_first_of("([{+|"), upper.size());
        if (!names_a_vendor(upper.substr(plain))) {
            prefix_ = upper.substr(0, upper.rfind('-', plain) + 1);
        }
        const std::string rest = fmt::format("^({})$", upper.substr(prefix_.size()));
        if ((!names_a_vendor(text) && !is_numeric_id(text)) || !is_modest(upper) ||
            ::regcomp(&regex_, rest.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
            throw FileError(where, fmt::format("'{}' is not a CPU id or a pattern of them",
                                               text.substr(0, 80)));
        }
    }
    Pattern(const Pattern&) = delete;
    Pattern& operator=(const Pattern&) = delete;
    ~Pattern() { ::regfree(&regex_); }

    bool matches(const std::string& upper_id) const {
        return upper_id.starts_with(prefix_) &&
               ::regexec(&regex_, &upper_id[prefix_.size()], 0, nullptr, 0) == 0;
    }

private:
    /// regcomp() takes exponential time over nested repeats. A count is one digit.
    static bool is_modest(std::string_view text) {
        const auto count = [&](char c) { return std::ranges::count(text, c); };
        return text.size() <= 1024 && text.find_first_of("*?.\\^$") == npos && count('(') <= 8 &&
               count('+') + 3 * count('{') <= 6 &&
               std::ranges::all_of(split(text, '{'), [&](std::string_view piece) {
                   return piece.data() == text.data() || piece.find('}') == 1;
               });
    }

    std::string prefix_;
    regex_t regex_{};
};

class CpuMatcher {
public:
    CpuMatcher(const std::vector<CpuId>& asked, const std::optional<CpuId>& exact)
        : asked_(asked), exact_(exact.value_or(CpuId{})) {}

    const std::vector<CpuId>& cpus_of(const std::string& pattern, const Location& where) {
        const auto [entry, is_new] = matched_.try_emplace(pattern);
        if (is_new) {
            entry->second =
                is_numeric_id(pattern) ? match_number(pattern, where) : match(pattern, where);
        }
        return entry->second;
    }

private:
    /// A MIDR stands for its revision and the later ones, of which the latest is assumed.
    std::vector<CpuId> match_number(const std::string& text, const Location& where) const {
        if (const auto id = parse_cpu_id(text)) {
            const bool is_too_new = canonical(exact_) == canonical(*id) && exact_.stepping &&
                                    exact_.stepping < id->stepping;
            return is_too_new ? std::vector<CpuId>{} : std::vector{canonical(*id)};
        }
        const Pattern pattern(text, where);
        std::vector<CpuId> cpus = known_cpus(asked_);
        std::erase_if(cpus, [&](CpuId cpu) {
            cpu.stepping = (canonical(exact_) == cpu ? exact_.stepping : std::nullopt).value_or(0);
            const std::string id =
                hardware::has_numbered_events(cpu) ? to_upper(to_string(cpu)) : "0X";
            return !pattern.matches(id) && !pattern.matches(id.substr(2));
        });
        return cpus;
    }

    std::vector<CpuId> match(const std::string& text, const Location& where) {
        const auto id = parse_cpu_id(text);
        if (id && !id->stepping && canonical({id->vendor, id->family, id->model, 0}) == *id) {
            return {*id};
        }
        const Pattern pattern(text, where);
        if (candidates_.empty()) {
            for (const CpuId& cpu : known_cpus(asked_)) {
                if (!hardware::has_numbered_events(cpu)) {
                    candidates_.emplace_back(cpu, to_upper(to_string(cpu)));
                }
            }
        }
        std::vector<CpuId> cpus;
        if (id && id->stepping) {
            cpus.push_back(canonical(*id));
        }
        for (const auto& [cpu, name] : candidates_) {
            if (pattern.matches(name) ||
                (cpu.stepping && pattern.matches(name.substr(0, name.rfind('-'))))) {
                cpus.push_back(cpu);
            }
        }
        return cpus;
    }

    const std::vector<CpuId>& asked_;
    CpuId exact_;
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
        return cells.size() >= 3 &&
               (is_numeric_id(cells[0]) || std::ranges::any_of(cells, [](std::string_view cell) {
                    return names_a_vendor(cell.substr(0, 13)) ||
                           equals_ignoring_case(cell, "Family-model");
                }));
    });
}

std::optional<hardware::CodeForm> code_form_of_map(std::string_view text) {
    const auto lines = words(text, "\n");
    if (std::ranges::any_of(lines, [](std::string_view line) {
            return !line.starts_with('#') && names_a_vendor(line);
        })) {
        return hardware::CodeForm::fields;
    }
    const bool has_numbers = std::ranges::any_of(
        lines, [](std::string_view line) { return is_numeric_id(cells_of(line).front()); });
    return has_numbers ? std::optional(hardware::CodeForm::number) : std::nullopt;
}

std::vector<MapEntry> parse_map_file(const TextFile& file, const std::vector<CpuId>& asked) {
    return parse_map_for(file, asked, std::nullopt);
}

std::vector<MapEntry> parse_map_for(const TextFile& file, const std::vector<CpuId>& asked,
                                    const std::optional<CpuId>& exact) {
    constexpr std::size_t largest_map = std::size_t{1} << 20;
    if (file.text.size() > largest_map) {
        throw FileError({file.name}, "larger than the limit of 1 MiB for a map file");
    }
    std::vector<MapEntry> entries;
    std::vector<CpuId> in_a_folder;
    CpuMatcher matcher(asked, exact);
    Columns columns;
    Location where{file.name};
    for (const std::string_view line : split(file.text, '\n')) {
        ++where.line;
        const Cells cells = cells_of(line);
        const auto cell = [&](std::size_t column) {
            return column < cells.size() ? std::string_view(cells[column]) : "";
        };
        if (line.starts_with('#') || line.find_first_not_of(",;\t\" ") == npos) {
            continue;
        }
        if (entries.empty() && !names_cpus(cell(columns.cpu))) {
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
