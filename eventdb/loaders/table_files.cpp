#include "eventdb/loaders/table_files.hpp"

#include "eventdb/cpu_ranges.hpp"
#include "eventdb/libpfm/source_tree.hpp"
#include "eventdb/loaders/file_tree.hpp"
#include "eventdb/loaders/found_files.hpp"
#include "eventdb/loaders/input_files.hpp"
#include "eventdb/loaders/likwid_checkout.hpp"
#include "eventdb/loaders/map_ids.hpp"
#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

namespace evcheck::loaders {
namespace {

std::optional<fs::path> map_in(const fs::path& folder) {
    for (const char* name : {"mapfile.csv", "Mapfile.csv", "MAPFILE.CSV"}) {
        if (is_file(folder / name)) {
            return folder / name;
        }
    }
    return std::nullopt;
}

class Finder {
public:
    explicit Finder(const LoadRequest& request) : request_(request) {}

    void add_path(const fs::path& path) {
        if (add_if_in_libpfm(path)) {
            return;
        }
        if (is_folder(path)) {
            add_top_folder(path);
            return;
        }
        TextFile content = read_table(path);
        if (looks_like_map(content.text)) {
            add_map(content);
        } else if (derived::is_sheet_text(content.text)) {
            found_.sheets.push_back({path, std::move(content)});
        } else if (!add_if_mapped(path)) {
            add({.origin = {.path = path, .cpus = cpus_in_checkout(path)},
                 .content = std::move(content)});
        }
    }

    InputFiles finish() { return std::move(found_); }

private:
    void add(TableFile file) {
        // The same file, reached by two paths, is no second witness.
        if (request_.paths.size() == 1 ||
            added_.emplace(real_paths_.of(file.origin.path), file.origin.core_pmu).second) {
            found_.files.push_back(std::move(file));
        }
    }

    /// Saves a lookup for one architecture the reading of the others' folders.
    bool needs(hardware::CodeForm form) const {
        const bool takes_all =
            request_.all_cpus && (!request_.cpus_were_given || form == hardware::CodeForm::fields);
        return takes_all || std::ranges::any_of(request_.cpus, [&](const CpuId& cpu) {
                   return hardware::target_of(cpu).code_form == form;
               });
    }

    void pass_over_unneeded() {
        ++seen_;
        ++unneeded_;
    }

    /// The lib/ folder of libpfm4, its events/ folder, or one header in that.
    bool add_if_in_libpfm(const fs::path& path) {
        const bool is_header = path.extension() == ".h" && is_file(path);
        const fs::path folder = is_header ? path.parent_path() : path;
        const fs::path lib = resolved(folder / ".").filename() == "events"
                                 ? (folder / "..").lexically_normal()
                                 : folder;
        if (!libpfm::is_source_folder(lib)) {
            if (is_header && contains(path.filename().native(), "events")) {
                throw FileError(
                    {path},
                    "a header of libpfm4 can be read only in its tree, as lib/events/NAME.h");
            }
            return false;
        }
        ++seen_;
        if (request_.wants(Source::libpfm)) {
            add({.origin = {.source = Source::libpfm,
                            .name = is_header ? path.filename() : "",
                            .path = lib}});
        }
        return true;
    }

    void add_top_folder(const fs::path& top) {
        const std::size_t seen = seen_;
        const std::size_t unneeded = unneeded_;
        const std::size_t maps = maps_found_;
        const std::size_t first = found_.files.size();
        add_folder(top, top, 0);
        if (seen_ == seen) {
            throw FileError({top}, "the folder holds no event table");
        }
        for (TableFile& file : std::span(found_.files).subspan(first)) {
            file.must_name_cpu = maps_found_ > maps;
        }
        if (unneeded_ > unneeded || maps_found_ > maps) {
            found_.files.push_back({.origin = {.path = top}, .is_unneeded = true});
        }
    }

    void add_folder(const fs::path& folder, const fs::path& top, unsigned depth) {
        constexpr unsigned deepest = 8;
        if (add_if_in_libpfm(folder / "lib")) {
            return;
        }
        if (derived::is_groups_folder(folder)) {
            ++seen_;
            found_.sheets.push_back({folder});
            return;
        }
        if (!needs(hardware::CodeForm::number) && is_file(folder / "common_armv8.json")) {
            pass_over_unneeded();
            return;
        }
        if (const auto map = map_in(folder)) {
            const TextFile text = read_text_file(*map);
            if (const auto form = code_form_of_map(text.text); form && !needs(*form) && depth > 0) {
                pass_over_unneeded();
                ++maps_found_;
            } else if (depth == 0 || form) {
                add_map(text);
            } else {
                add({.origin = {.path = folder}, .folder = top});
            }
            return;
        }
        for (const fs::path& entry : entries_of(folder)) {
            if (is_folder(entry) && depth < deepest && visited_.insert(resolved(entry)).second) {
                add_folder(entry, top, depth + 1);
            } else if (is_file(entry) && is_never_a_table(entry.native()) &&
                       !is_paperwork(entry.native())) {
                add({.origin = {.path = entry}, .folder = top});
            } else if (is_file(entry) && !is_paperwork(entry.native())) {
                ++seen_;
                add_loose_file(entry, top);
            }
        }
    }

    void add_loose_file(const fs::path& path, const fs::path& top) {
        if (derived::is_sheet_file(path)) {
            found_.sheets.push_back({.path = path, .was_found = true});
            return;
        }
        // Going by the usual name saves reading 33 LIKWID lists to answer for one CPU.
        TableOrigin named{.path = path, .cpus = cpus_in_checkout(path)};
        if (path.filename().native().starts_with("perfmon_") &&
            (!named.cpus.empty() || !cpus_of_file_name(named.path).empty())) {
            place(named, request_, {});
            if (!is_needed(request_, named.cpus) || !request_.wants(Source::likwid)) {
                ++unneeded_;
                return;
            }
        }
        if (!add_if_mapped(path)) {
            add({.origin = {.path = path, .cpus = cpus_in_checkout(path)}, .folder = top});
        }
    }

    /// The models of a LIKWID list, if it lies in a checkout that gives it any.
    std::vector<CpuId> cpus_in_checkout(const fs::path& list) {
        if (!glob_matches("perfmon_*_events.txt", list.filename().native()) ||
            !request_.wants(Source::likwid)) {
            return {};
        }
        const std::string includes = list.has_parent_path() ? list.parent_path() : ".";
        const auto [uses, is_new] = likwid_uses_.try_emplace(includes);
        if (is_new) {
            uses->second = read_likwid_models(includes, known_cpus(request_.cpus),
                                              c::Sources::files_below(includes + "/.."));
        }
        return uses->second[list.filename()].cpus;
    }

    void add_entry(const MapEntry& entry, const fs::path& path) {
        const bool is_perf = entry.kind == MapKind::folder;
        const std::string name = path.filename();
        const Source source = is_perf ? Source::perf : Source::intel;
        if (!request_.wants(source) || !is_needed(request_, entry.cpus)) {
            return;
        }
        add({.origin = {.source = source,
                        .name = is_perf ? fmt::format("{}/{}", entry.target, name) : name,
                        .path = path,
                        .version = entry.version,
                        .cpus = entry.cpus,
                        .core_pmu = entry.core_pmu},
             .is_uncore = entry.kind == MapKind::uncore || (is_perf && name.starts_with("uncore")),
             .is_core = entry.kind == MapKind::core});
    }

    void add_map(const TextFile& map) {
        const fs::path root = fs::path(map.name).parent_path();
        const std::vector<MapEntry> entries = parse_map_for(map, request_.cpus, request_.exact_cpu);
        std::vector<const MapEntry*> missing;
        std::size_t present = 0;
        ++seen_;
        ++maps_found_;
        for (const MapEntry& entry : entries) {
            if ((entry.kind == MapKind::metrics && !request_.metrics) ||
                !is_needed(request_, entry.cpus)) {
                continue;
            }
            const fs::path target = root / entry.target;
            if (entry.kind == MapKind::folder && is_folder(target) &&
                add_perf_folder(entry, target)) {
                ++present;
            } else if (is_file(target)) {
                add_entry(entry, target);
                ++present;
            } else if (entry.kind != MapKind::metrics) {
                missing.push_back(&entry);
            }
        }
        report_missing(map.name, missing, present);
        if (request_.all_cpus) {
            report_unlisted(root, entries);
        }
    }

    /// Takes the files that perf's jevents.py does. Returns whether there are any.
    bool add_perf_folder(const MapEntry& entry, const fs::path& folder) {
        bool has_json = false;
        for (const fs::path& file : entries_of(folder)) {
            const std::string name = to_lower(file.filename().native());
            if (!name.ends_with(".json") || is_never_a_table(name) || is_folder(file)) {
                continue;
            }
            has_json = true;
            if ((request_.derived || !name.ends_with("metrics.json")) &&
                name != "metricgroups.json") {
                add_entry(entry, file);
            }
        }
        return has_json;
    }

    void report_missing(const std::string& map, const std::vector<const MapEntry*>& missing,
                        std::size_t present) {
        if (missing.empty()) {
            return;
        }
        const Location where{map, missing[0]->line};
        const std::string cause = fmt::format(
            "lists {}, which is missing{}", missing[0]->target,
            missing.size() == 1 ? "" : fmt::format(", as are {} more", missing.size() - 1));
        // A partial copy of a repository is common; one with nothing of use is a mistake.
        if (present == 0) {
            throw FileError(where, cause);
        }
        found_.notes.push_back(fmt::format("{}: {}", to_string(where), cause));
        // To whoever checks the whole repository, it is a defect.
        for (const MapEntry* entry : missing) {
            const Source source = entry->kind == MapKind::folder ? Source::perf : Source::intel;
            if (request_.all_cpus && !request_.headers_only && request_.wants(source)) {
                found_.files.push_back(
                    {.origin = {source, file_name_of(map), map, "", entry->cpus},
                     .problem = LoadProblem{ProblemKind::malformed, entry->line, entry->target,
                                            "the map file lists this table, but it is missing"}});
            }
        }
    }

    void report_unlisted(const fs::path& root, const std::vector<MapEntry>& entries) {
        std::set<fs::path> listed;
        std::set<fs::path> folders;
        for (const MapEntry& entry : entries) {
            if (entry.kind == MapKind::core || entry.kind == MapKind::uncore) {
                folders.insert(listed.insert(root / entry.target).first->parent_path());
            } else {
                listed.insert(root / entry.target);
            }
        }
        for (const fs::path& folder : folders) {
            for (const fs::path& file :
                 is_folder(folder) ? entries_of(folder) : std::vector<fs::path>{}) {
                if (file.extension() == ".json" && !listed.contains(file)) {
                    found_.notes.push_back(file.string() +
                                           ": not read: mapfile.csv does not list it");
                }
            }
        }
    }

    /// Looks for a map file that lists `path`, as far up as Intel's repository puts it.
    bool add_if_mapped(const fs::path& path) {
        const fs::path real = resolved(path);
        fs::path folder = real.parent_path();
        bool listed = false;
        for (int level = 0; level < 3 && !listed; ++level, folder = folder.parent_path()) {
            const auto [map, is_new] = maps_.try_emplace(folder);
            if (const auto file = is_new ? map_in(folder) : std::nullopt) {
                const TextFile text = read_text_file(*file);
                map->second = code_form_of_map(text.text)
                                  ? parse_map_for(text, request_.cpus, request_.exact_cpu)
                                  : std::vector<MapEntry>{};
            }
            for (const MapEntry& entry : map->second) {
                if (folder / entry.target ==
                    (entry.kind == MapKind::folder ? real.parent_path() : real)) {
                    listed = true;
                    add_entry(entry, path);
                }
            }
        }
        return listed;
    }

    const LoadRequest& request_;
    InputFiles found_;
    std::size_t seen_ = 0;
    std::size_t maps_found_ = 0;
    std::size_t unneeded_ = 0;
    std::set<std::pair<std::string, std::string>> added_;
    RealPaths real_paths_;
    std::set<fs::path> visited_;
    std::map<std::string, std::map<std::string, LikwidListUse>> likwid_uses_;
    std::map<fs::path, std::vector<MapEntry>> maps_;
};

} // namespace

InputFiles find_input_files(const LoadRequest& request) {
    Finder finder(request);
    for (const std::string& path : request.paths) {
        finder.add_path(path);
    }
    return finder.finish();
}

TableFiles find_table_files(const LoadRequest& request) {
    InputFiles found = find_input_files(request);
    return {std::move(found.files), std::move(found.notes)};
}

} // namespace evcheck::loaders
