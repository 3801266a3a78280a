// Decides what a request needs, and runs the loaders.
#include "eventdb/database.hpp"
#include "eventdb/libpfm/loader.hpp"
#include "eventdb/libpfm/model_map.hpp"
#include "eventdb/loaders/formats.hpp"
#include "eventdb/loaders/table_files.hpp"
#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <future>

namespace evcheck {
namespace {

using loaders::LoadContext;
using loaders::TableFile;
using loaders::Tables;

struct FileOutcome {
    Tables tables;
    std::string skipped; // why a file that was merely found in a folder is not used
    std::exception_ptr error;
};

bool has_table_extension(const std::string& path) {
    return std::ranges::any_of(std::array{"*.json", "*.xml", "*.wprp", "*_events.txt"},
                               [&](const char* pattern) { return glob_matches(pattern, path); });
}

bool is_unchecked_library() {
    return libpfm::library_file().version != libpfm::mapped_version ||
           libpfm::last_pmu_id() > libpfm::mapped_last_pmu;
}

FileOutcome load_file(const LoadContext& context, TableFile& file) {
    const bool was_found = !file.folder.empty();
    const auto failed = [](bool may_skip, const std::exception& error) {
        return may_skip ? FileOutcome{.skipped = error.what()}
                        : FileOutcome{.error = std::current_exception()};
    };
    try {
        if (const auto replaced = context.request.replaced_files.find(file.origin.path);
            replaced != context.request.replaced_files.end()) {
            file.content = decode_text(replaced->first, replaced->second);
        }
        return {file.content ? loaders::load_text(context, std::move(*file.content), file.origin)
                             : loaders::load_path(context, file.origin)};
    } catch (const loaders::NotATable& error) {
        return failed(was_found, error);
    } catch (const loaders::UnplacedTable& error) {
        return failed(was_found, error);
    } catch (const std::exception& error) {
        return failed(was_found && !has_table_extension(file.origin.path), error);
    }
}

class Loader {
public:
    Loader(const LoadRequest& request, Database& database)
        : request_(request), database_(database),
          context_{request, database,
                   request.headers_only ? NameFilter::none() : NameFilter(request.only_names)},
          found_(loaders::find_table_files(request)), outcomes_(found_.files.size()) {}

    void load() {
        // Most questions are about core events, and the uncore tables are the larger ones.
        const bool core_first = !request_.only_names.empty() && !request_.all_cpus;
        Tables sysfs = loaders::load_sysfs_aliases(context_);
        load_part(core_first ? libpfm::Reach::core : libpfm::Reach::core_and_uncore);
        if (core_first && !std::ranges::all_of(request_.only_names, [&](const std::string& name) {
                return has_core_family(name);
            })) {
            load_part(libpfm::Reach::core_and_uncore);
        }
        check_folders();
        add(library_tables_);
        for (auto& outcome : outcomes_) {
            if (outcome) {
                add(outcome->tables);
            }
        }
        add(sysfs);
        add_notes();
    }

private:
    void load_part(libpfm::Reach reach) {
        std::atomic<std::size_t> next = 0;
        const auto load_files = [&] {
            for (std::size_t i = next++; i < outcomes_.size(); i = next++) {
                TableFile& file = found_.files[i];
                if (!outcomes_[i] && (!file.is_uncore || reach != libpfm::Reach::core)) {
                    outcomes_[i] = load_file(context_, file);
                }
            }
        };
        // The files take longer, so they go to the thread that is already running.
        std::future<void> library = std::async(
            outcomes_.empty() ? std::launch::deferred : std::launch::async | std::launch::deferred,
            [&] {
                load_library(reach);
                load_files();
            });
        load_files();
        library.get();
        for (const auto& outcome : outcomes_) {
            if (outcome && outcome->error) {
                std::rethrow_exception(outcome->error);
            }
        }
    }

    void load_library(libpfm::Reach reach) {
        library_tables_.clear();
        if (request_.wants(Source::libpfm)) {
            for (const libpfm::AssignedPmu& pmu : libpfm::assign_pmus(request_, reach)) {
                library_tables_.push_back(libpfm::load_table(context_, pmu));
            }
        }
    }

    bool has_core_family(const std::string& name) const {
        const NameFilter filter({name});
        const auto holds_it = [&](const Tables& tables) {
            return std::ranges::any_of(tables, [&](const auto& table) {
                return std::ranges::any_of(table->events, [&](const Event& event) {
                    return event.is_core() && filter.passes(event.family);
                });
            });
        };
        return !starts_with_ignoring_case(name, "UNC_") && !contains_ignoring_case(name, "_unc") &&
               (holds_it(library_tables_) ||
                std::ranges::any_of(outcomes_, [&](const auto& outcome) {
                    return outcome && holds_it(outcome->tables);
                }));
    }

    /// A folder in which every file had to be skipped is an error.
    void check_folders() const {
        for (const std::string& path : request_.paths) {
            const FileOutcome* skipped = nullptr;
            bool has_table = false;
            for (std::size_t i = 0; i < outcomes_.size(); ++i) {
                if (outcomes_[i] && found_.files[i].origin.path.starts_with(path)) {
                    has_table = has_table || outcomes_[i]->skipped.empty();
                    skipped = skipped == nullptr ? &*outcomes_[i] : skipped;
                }
            }
            if (skipped != nullptr && !has_table) {
                throw FileError({path}, "the folder holds no usable table; " + skipped->skipped);
            }
        }
    }

    void add(Tables& tables) {
        for (auto& table : tables) {
            database_.add(std::move(table));
        }
    }

    void add_notes() {
        for (std::string& note : found_.notes) {
            database_.add_note(std::move(note));
        }
        for (const auto& outcome : outcomes_) {
            if (outcome && !outcome->skipped.empty()) {
                database_.add_note("skipped " + outcome->skipped);
            }
        }
        if (request_.wants(Source::libpfm) && is_unchecked_library()) {
            database_.add_note(fmt::format("which model gets which libpfm4 table was checked "
                                           "against the release {}, which {} is not; "
                                           "--libpfm-table CPU=TABLE corrects a model",
                                           libpfm::mapped_version, libpfm::library_file().path));
        }
    }

    const LoadRequest& request_;
    Database& database_;
    LoadContext context_;
    loaders::TableFiles found_;
    std::vector<std::optional<FileOutcome>> outcomes_;
    Tables library_tables_;
};

} // namespace

Database load_database(const LoadRequest& request) {
    Database database;
    if (request.sysfs) {
        database.set_machine(request.cpus, read_sysfs_pmus(*request.sysfs));
    }
    Loader(request, database).load();
    return database;
}

} // namespace evcheck
