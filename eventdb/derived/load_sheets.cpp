#include "eventdb/derived/load_sheets.hpp"

#include "eventdb/cpu_ranges.hpp"
#include "eventdb/derived/readers.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace evcheck::derived {
namespace {

namespace fs = std::filesystem;

/// Without dots or a final slash, so that its last parts are real names.
fs::path plain_path(const fs::path& path) {
    std::error_code ignored;
    const fs::path whole = fs::absolute(path, ignored).lexically_normal();
    return whole.has_filename() ? whole : whole.parent_path();
}

bool has_groups_name(const fs::path& folder) {
    return folder.filename() == "groups" || folder.filename() == "perfgroups";
}

std::vector<fs::path> files_ending(const fs::path& folder, std::string_view extension) {
    std::vector<fs::path> files;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        if (entry.path().extension() == extension && entry.is_regular_file(ignored) &&
            !entry.path().filename().native().starts_with('.')) {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files);
    return files;
}

TextFile read_as_requested(const LoadRequest& request, const std::string& path) {
    const auto replaced = request.replaced_files.find(path);
    return replaced == request.replaced_files.end() ? read_text_file(path)
                                                    : decode_text(path, replaced->second);
}

class SheetLoader {
public:
    SheetLoader(const LoadRequest& request, Database& database)
        : request_(request), database_(database), folders_(likwid_group_folders(request.cpus)) {}

    void add_path(const SheetPath& item) {
        std::error_code ignored;
        if (!item.content && fs::is_directory(item.path, ignored)) {
            add_groups_folder(item.path);
        } else if (is_new(item.path)) {
            const TextFile file = item.content && !request_.replaced_files.contains(item.path)
                                      ? *item.content
                                      : read_as_requested(request_, item.path);
            if (looks_like_group(file.text)) {
                add_loose_group(file, item.was_found);
            } else {
                add_presets(file, item.was_found);
            }
        }
    }

    void add_metrics(MetricFiles metrics) {
        std::set<std::string> loaded;
        for (const auto& table : database_.tables()) {
            loaded.insert(table->path);
        }
        for (const auto& table : database_.tables()) {
            const auto found = metrics.find(table.get());
            if (found != metrics.end() && is_new(table->path)) {
                add_metric_file(std::move(found->second), *table, loaded);
            }
        }
    }

private:
    void add_metric_file(Sheet sheet, const Table& table, const std::set<std::string>& loaded) {
        sheet.source = table.source;
        sheet.name = table.name;
        sheet.version = table.version;
        sheet.cpus = table.cpus;
        const fs::path folder = fs::path(table.path).parent_path();
        const std::vector<fs::path> siblings = files_ending(folder.empty() ? "." : folder, ".json");
        sheet.is_from_whole_set = std::ranges::all_of(siblings, [&](const fs::path& file) {
            return loaded.contains(folder / file.filename()) ||
                   file.filename() == "metricgroups.json";
        });
        database_.add_sheet(std::make_shared<Sheet>(std::move(sheet)));
    }

    bool is_new(const fs::path& path) { return seen_.insert(plain_path(path)).second; }

    void add_group(const TextFile& file, const GroupFolder& folder, bool is_from_whole_set) {
        auto sheet = std::make_shared<Sheet>(read_likwid_group(file));
        sheet->name =
            folder.name.empty() ? sheet->name : fmt::format("{}/{}", folder.name, sheet->name);
        sheet->cpus = folder.cpus;
        sheet->is_from_whole_set = is_from_whole_set;
        database_.add_sheet(std::move(sheet));
    }

    bool is_wanted(const GroupFolder& folder) const {
        return request_.wants(Source::likwid) && loaders::is_needed(request_, folder.cpus);
    }

    void add_groups_folder(const fs::path& root) {
        const auto is_there = [&](const GroupFolder& folder) {
            std::error_code ignored;
            return fs::is_directory(root / folder.name, ignored);
        };
        // A user's own ~/.likwid/groups has only a few models.
        const bool is_whole =
            static_cast<std::size_t>(std::ranges::count_if(folders_, is_there)) * 2 >
            folders_.size();
        for (const GroupFolder& folder : folders_) {
            if (!is_wanted(folder)) {
                continue;
            }
            for (const fs::path& file : files_ending(root / folder.name, ".txt")) {
                if (is_new(file)) {
                    add_found_group(file, folder, is_whole);
                }
            }
            if (is_whole && !is_there(folder)) {
                database_.add_sheet(std::make_shared<Sheet>(Sheet{.name = std::string(folder.name),
                                                                  .path = root / folder.name,
                                                                  .cpus = folder.cpus,
                                                                  .is_from_whole_set = true}));
            }
        }
    }

    void add_found_group(const fs::path& file, const GroupFolder& folder, bool is_whole) {
        try {
            add_group(read_as_requested(request_, file), folder, is_whole);
        } catch (const FileError& error) {
            Sheet sheet{.name = fmt::format("{}/{}", folder.name, file.filename().native()),
                        .path = file,
                        .cpus = folder.cpus};
            sheet.flaws.push_back({FlawKind::syntax, file.stem(), "file", 0,
                                   fmt::format("It cannot be read: {}.", error.what())});
            database_.add_sheet(std::make_shared<Sheet>(std::move(sheet)));
        }
    }

    void add_loose_group(const TextFile& file, bool was_found) {
        const fs::path parent = plain_path(file.name).parent_path();
        const auto own =
            std::ranges::find(folders_, parent.filename().native(), &GroupFolder::name);
        if (own != folders_.end()) {
            if (is_wanted(*own)) {
                add_group(file, *own, false);
            }
        } else if (was_found &&
                   (!request_.cpus_were_given || has_groups_name(parent.parent_path()))) {
            database_.add_note(fmt::format(
                "skipped the groups in {}: the folder is named after no model that evcheck knows{}",
                fs::path(file.name).parent_path().native(),
                request_.cpus_were_given ? "" : "; give --cpu"));
        } else if (!request_.cpus_were_given) {
            throw FileError({file.name}, "cannot tell which CPU this group is for: its folder is "
                                         "named after no model; give --cpu");
        } else if (request_.wants(Source::likwid)) {
            GroupFolder given{.cpus = request_.cpus};
            sort_unique(given.cpus);
            add_group(file, given, false);
        }
    }

    void add_presets(const TextFile& file, bool was_found) {
        if (!request_.wants(Source::papi)) {
            return;
        }
        const Sheets sheets = read_papi_presets(file, known_cpus(request_.cpus));
        const auto filled = std::ranges::count_if(
            sheets, [](const auto& sheet) { return !sheet->definitions.empty(); });
        const bool is_whole = static_cast<std::size_t>(filled) * 2 > sheets.size();
        if (filled == 0) {
            const std::string cause =
                "no preset follows a line such as 'CPU,skx' that names one of libpfm4's tables";
            if (!was_found) {
                throw FileError({file.name}, cause);
            }
            database_.add_note(fmt::format("skipped {}: {}", file.name, cause));
        }
        for (const auto& sheet : sheets) {
            sheet->is_from_whole_set = is_whole;
            if (loaders::is_needed(request_, sheet->cpus) &&
                (is_whole || !sheet->definitions.empty() || !sheet->flaws.empty())) {
                database_.add_sheet(sheet);
            }
        }
    }

    const LoadRequest& request_;
    Database& database_;
    std::vector<GroupFolder> folders_;
    std::set<fs::path> seen_;
};

} // namespace

void check_entry_count(std::size_t count, const Location& where, std::size_t limit) {
    if (count > limit) {
        throw FileError(
            where, fmt::format("the file is too long: the limit is {} lines or metrics", limit));
    }
}

bool is_sheet_text(std::string_view text) {
    return looks_like_group(text) || looks_like_presets(text);
}

bool is_sheet_file(const std::string& path) {
    const std::string name = to_lower(loaders::file_name_of(path));
    if (name == "papi_events.csv") {
        return true;
    }
    if (name.starts_with("perfmon_") || (!name.ends_with(".txt") && !name.ends_with(".csv"))) {
        return false;
    }
    try {
        return is_sheet_text(read_text_file(path).text);
    } catch (const FileError&) {
        return false; // the loader of tables says why
    }
}

bool is_groups_folder(const std::string& path) {
    const fs::path folder =
        path.ends_with('.') || path.ends_with('/') ? plain_path(path) : fs::path(path);
    if (!has_groups_name(folder)) {
        return false;
    }
    std::error_code ignored;
    return std::ranges::any_of(hardware::all_facts("likwid_groups.txt"), [&](const DataRow& row) {
        return fs::is_directory(folder / row.text("folder"), ignored);
    });
}

void read_metrics_of(const LoadRequest& request, const Table& table, MetricFiles& metrics) {
    // Intel keeps metrics in files of their own; perf has some among its events.
    std::error_code ignored;
    const SourceInfo& source = source_info(table.source);
    if (!request.derived || !source.is_vendor() ||
        (!source.is_generated() && !table.events.empty()) ||
        !fs::is_regular_file(table.path, ignored)) {
        return;
    }
    if (const TextFile file = read_as_requested(request, table.path);
        looks_like_metrics(file.text)) {
        if (Sheet sheet = read_metrics(file, table.core_pmu); !sheet.definitions.empty()) {
            metrics.emplace(&table, std::move(sheet));
        }
    }
}

void load_sheets(const LoadRequest& request, const std::vector<SheetPath>& paths,
                 MetricFiles metrics, Database& database) {
    if (!request.derived) {
        return;
    }
    SheetLoader loader(request, database);
    for (const SheetPath& path : paths) {
        loader.add_path(path);
    }
    loader.add_metrics(std::move(metrics));
}

} // namespace evcheck::derived
