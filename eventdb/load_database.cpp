// Decides what a request needs, and runs the loaders.
#include "eventdb/code_search.hpp"
#include "eventdb/database.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/libpfm/loader.hpp"
#include "eventdb/libpfm/model_map.hpp"
#include "eventdb/loaders/arm_table.hpp"
#include "eventdb/loaders/formats.hpp"
#include "eventdb/loaders/found_files.hpp"
#include "eventdb/loaders/input_files.hpp"
#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/support/parallel.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <span>

namespace evcheck {
namespace {

using loaders::LoadContext;
using loaders::TableFile;
using loaders::Tables;

struct FileOutcome {
    Tables tables;
    std::string skipped; // why a file that was merely found in a folder is not used
    std::exception_ptr error;
    bool is_for_other_cpu = false;
    derived::MetricFiles metrics;
};

bool is_unchecked_library() {
    return libpfm::library_file().version != libpfm::mapped_version ||
           libpfm::last_pmu_id() > libpfm::mapped_last_pmu;
}

/// For a file that merely lies in a folder which the user named.
FileOutcome load_found_file(const LoadContext& context, TableFile& file) {
    const std::string& path = file.origin.path;
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
        return {.skipped =
                    path + ": its map file names no CPU of an architecture that evcheck knows",
                .is_for_other_cpu = true};
    }
    if (loaders::is_never_a_table(path)) {
        return {.skipped = path + ": not an event table"};
    }
    TextFile content;
    try {
        content = file.content ? std::move(*file.content) : read_text_file(path);
        LoadRequest request = context.request;
        request.cpus_were_given =
            request.cpus_were_given && !file.must_name_cpu && !loaders::names_its_cpu(content);
        return {
            loaders::load_text({request, context.database, context.filter}, content, file.origin)};
    } catch (const loaders::NotATable& error) {
        if (loaders::is_meant_as_table(path, "")) {
            throw;
        }
        return {.skipped = error.what()};
    } catch (const loaders::UnplacedTable& error) {
        return {.skipped = error.what(), .is_for_other_cpu = true};
    } catch (const FileError& error) {
        if (loaders::is_meant_as_table(path, content.text)) {
            throw;
        }
        return {.skipped = error.what()};
    }
}

FileOutcome load_tables_of(const LoadContext& context, TableFile& file) {
    if (file.is_unneeded) {
        return {};
    }
    if (file.problem) {
        FileOutcome outcome;
        outcome.tables.push_back(loaders::TableBuilder(context, file.origin).finish());
        outcome.tables[0]->problems = {*file.problem};
        return outcome;
    }
    if (const auto replaced = context.request.replaced_files.find(file.origin.path);
        replaced != context.request.replaced_files.end()) {
        file.content = decode_text(replaced->first, replaced->second);
    }
    if (!file.folder.empty()) {
        return load_found_file(context, file);
    }
    return {file.content ? loaders::load_text(context, std::move(*file.content), file.origin)
                         : loaders::load_path(context, file.origin)};
}

FileOutcome load_file(const LoadContext& context, TableFile& file) {
    try {
        FileOutcome outcome = load_tables_of(context, file);
        for (const auto& table : outcome.tables) {
            derived::read_metrics_of(context.request, *table, outcome.metrics);
        }
        return outcome;
    } catch (const std::exception&) {
        return {.error = std::current_exception()};
    }
}

/// Tables of numbered events are small, and spell a name in ways that no filter foresees.
NameFilter filter_for(const LoadRequest& request) {
    if (request.headers_only) {
        return NameFilter::none();
    }
    const bool is_numbered = !request.all_cpus && !request.cpus.empty() &&
                             std::ranges::all_of(request.cpus, hardware::has_numbered_events);
    return NameFilter(is_numbered ? std::vector<std::string>{} : request.only_names);
}

/// "3 files (a.c, b.c, ...)".
std::string some_of(const std::vector<std::string>& names, std::string_view noun) {
    constexpr std::size_t shown = 2;
    const std::vector<std::string> first(
        names.begin(), names.begin() + static_cast<std::ptrdiff_t>(std::min(shown, names.size())));
    return fmt::format("{} ({}{})", counted(names.size(), noun), join(first, ", "),
                       names.size() > shown ? ", ..." : "");
}

class Loader {
public:
    Loader(const LoadRequest& request, Database& database)
        : request_(request), database_(database), context_{request, database, filter_for(request)},
          found_(loaders::find_input_files(request)), outcomes_(found_.files.size()) {}

    void limit_to(const CodeSearch& search) {
        context_.filter.limit_codes(search.events);
        search_ = &search;
    }

    void load() {
        // Most questions are about core events, and the uncore tables are the larger ones.
        const bool core_first = !request_.only_names.empty() && !request_.all_cpus;
        Tables sysfs = loaders::load_sysfs_aliases(context_);
        load_part(core_first || (search_ != nullptr && !search_->is_on_uncore())
                      ? libpfm::Reach::core
                      : libpfm::Reach::core_and_uncore);
        if (core_first && !std::ranges::all_of(request_.only_names, [&](const std::string& name) {
                return has_core_family(name);
            })) {
            load_part(libpfm::Reach::core_and_uncore);
        }
        check_folders();
        unite_tables();
        add(library_tables_);
        derived::MetricFiles metrics;
        for (auto& outcome : outcomes_) {
            if (outcome) {
                add(outcome->tables);
                metrics.merge(outcome->metrics);
            }
        }
        add(sysfs);
        derived::load_sheets(request_, found_.sheets, std::move(metrics), database_);
        add_notes();
    }

private:
    void load_part(libpfm::Reach reach) {
        std::vector<std::function<void()>> jobs;
        for (std::size_t i = 0; i < outcomes_.size(); ++i) {
            if (!outcomes_[i] && is_within(found_.files[i], reach)) {
                jobs.emplace_back(
                    [this, i] { outcomes_[i] = load_file(context_, found_.files[i]); });
            }
        }
        // In a lookup the first file takes longest, so it goes to the thread that already runs.
        jobs.emplace(jobs.begin() + (jobs.empty() ? 0 : 1), [&] { load_library(reach); });
        // Each thread keeps a parser with several times the size of its largest file.
        const std::size_t threads = request_.all_cpus ? 4 : 2;
        for_each_index(jobs.size(), [&](std::size_t i) { jobs[i](); }, threads);
        for (const auto& outcome : outcomes_) {
            if (outcome && outcome->error) {
                std::rethrow_exception(outcome->error);
            }
        }
    }

    bool wants_pmu(std::string_view pmu) const {
        return search_ == nullptr || search_->covers(pmu);
    }

    bool is_within(const TableFile& file, libpfm::Reach reach) const {
        return file.is_uncore ? reach != libpfm::Reach::core : !file.is_core || wants_pmu("cpu");
    }

    /// A source tree takes the installed library's place.
    bool uses_library() const {
        return request_.wants(Source::libpfm) &&
               std::ranges::none_of(found_.files, [](const TableFile& file) {
                   return file.origin.source == Source::libpfm;
               });
    }

    void load_library(libpfm::Reach reach) {
        library_tables_.clear();
        if (uses_library()) {
            for (const libpfm::AssignedPmu& pmu : libpfm::assign_pmus(request_, reach)) {
                if (wants_pmu(pmu.kernel_pmu)) {
                    library_tables_.push_back(libpfm::load_table(context_, pmu));
                }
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
            bool has_table = std::ranges::any_of(
                found_.sheets, [&](const auto& sheet) { return sheet.path.starts_with(path); });
            for (std::size_t i = 0; i < outcomes_.size(); ++i) {
                if (outcomes_[i] && found_.files[i].origin.path.starts_with(path)) {
                    has_table = has_table || outcomes_[i]->skipped.empty();
                    if (skipped == nullptr ||
                        (outcomes_[i]->is_for_other_cpu && !skipped->is_for_other_cpu)) {
                        skipped = &*outcomes_[i];
                    }
                }
            }
            if (skipped != nullptr && !has_table) {
                throw FileError({path}, "the folder holds no usable table; " + skipped->skipped);
            }
        }
    }

    void unite_tables() {
        std::vector<Table*> tables;
        for (auto& outcome : outcomes_) {
            for (const auto& table :
                 outcome ? std::span(outcome->tables) : std::span<std::unique_ptr<Table>>()) {
                tables.push_back(table.get());
            }
        }
        loaders::unite_arm_tables(request_, tables);
    }

    void add(Tables& tables) {
        for (auto& table : tables) {
            if (!table->is_architectural || !table->cpus.empty() || !table->problems.empty()) {
                database_.add(std::move(table));
            }
        }
    }

    /// In one line, however large the checkout.
    void note_what_was_passed_over() {
        std::vector<std::string> unplaced;
        std::vector<std::string> others;
        for (std::size_t i = 0; i < outcomes_.size(); ++i) {
            if (outcomes_[i] && !outcomes_[i]->skipped.empty()) {
                (outcomes_[i]->is_for_other_cpu ? unplaced : others)
                    .push_back(loaders::file_name_of(found_.files[i].origin.path));
            }
        }
        std::vector<std::string> parts;
        if (!unplaced.empty()) {
            parts.push_back(some_of(unplaced, "table") + " for CPUs that evcheck does not know");
        }
        if (!others.empty()) {
            parts.push_back(some_of(others, "file") + " without an event table");
        }
        if (!parts.empty()) {
            database_.add_note("skipped " + join(parts, " and "));
        }
    }

    void add_notes() {
        for (std::string& note : found_.notes) {
            database_.add_note(std::move(note));
        }
        note_what_was_passed_over();
        if (uses_library() && is_unchecked_library()) {
            database_.add_note(fmt::format("which model gets which libpfm4 table was checked "
                                           "against the release {}, which {} is not; "
                                           "--libpfm-table CPU=TABLE corrects a model",
                                           libpfm::mapped_version, libpfm::library_file().path));
        }
    }

    const LoadRequest& request_;
    Database& database_;
    LoadContext context_;
    loaders::InputFiles found_;
    std::vector<std::optional<FileOutcome>> outcomes_;
    Tables library_tables_;
    const CodeSearch* search_ = nullptr;
};

Database machine_database(const LoadRequest& request) {
    Database database;
    if (request.sysfs) {
        database.set_machine(request.cpus, read_sysfs_pmus(*request.sysfs));
    }
    return database;
}

} // namespace

Database load_database(const LoadRequest& request) {
    Database database = machine_database(request);
    Loader(request, database).load();
    return database;
}

Database load_for_codes(LoadRequest request, const CodeSearch& search) {
    request.all_cpus = true;
    request.only_names.clear();
    Database database = machine_database(request);
    Loader loader(request, database);
    loader.limit_to(search);
    loader.load();
    return database;
}

} // namespace evcheck
