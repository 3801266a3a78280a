#include "eventdb/table_store.hpp"

#include "eventdb/database.hpp"
#include "eventdb/derived/sheet.hpp"
#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/atomic_file.hpp"
#include "eventdb/support/descriptor.hpp"
#include "eventdb/support/process.hpp"
#include "eventdb/support/text.hpp"
#include "eventdb/support/text_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace evcheck {
namespace {

namespace fs = std::filesystem;

/// What is kept of one source's repository, in the repository's own layout.
struct Collection {
    Source source;
    std::string_view marker; // a path that only this repository has, with * and ?
    std::string_view kept;   // patterns of git's sparse checkout
};

constexpr auto collections = std::to_array<Collection>({
    {Source::intel, "mapfile.csv", "/* !/scripts/ !*.xlsx"},
    {Source::likwid, "*perfmon_*_events.txt", "/COPYING perfmon_*_events.txt groups/"},
    {Source::perf, "*pmu-events/arch/x86/mapfile.csv",
     "/COPYING **/pmu-events/arch/x86/ **/pmu-events/arch/arm64/ **/pmu-events/arch/powerpc/"},
    {Source::papi, "*papi_events.csv", "/LICENSE.txt papi_events.csv"},
    {Source::arm, "pmu/common_armv8.json", "/LICENSE /pmu/"},
});

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

/// Removes its folder when the work is over, well or not.
class Scratch {
public:
    explicit Scratch(fs::path path) : path_(std::move(path)) {
        fs::remove_all(path_); // left by a fetch that was killed
        fs::create_directories(path_);
    }
    Scratch(const Scratch&) = delete;
    Scratch& operator=(const Scratch&) = delete;
    ~Scratch() {
        std::error_code ignored;
        fs::remove_all(path_, ignored);
    }

    const fs::path& path() const { return path_; }

private:
    fs::path path_;
};

/// The newest commit of a repository. Where the server allows it, a file's content is transferred
/// only when it is checked out: perf's tables are a small part of Linux.
class ShallowClone {
public:
    ShallowClone(std::string url, fs::path folder)
        : url_(std::move(url)), folder_(std::move(folder)) {
        // git ignores --depth for a plain path, and says so.
        std::error_code ignored;
        const std::string source =
            fs::exists(url_, ignored) ? "file://" + fs::absolute(url_).string() : url_;
        git({"clone", "--bare", "--depth=1", "--filter=blob:none", "--", source, folder_});
        commit_ = trim(git({"--git-dir", folder_, "rev-parse", "--short=12", "HEAD"}));
        paths_ = git({"--git-dir", folder_, "ls-tree", "-r", "-z", "--name-only", "HEAD"});
    }

    const std::string& commit() const { return commit_; }

    bool holds(const Collection& collection) const {
        return std::ranges::any_of(words(paths_, {"\0", 1}), [&](std::string_view path) {
            return glob_matches(collection.marker, path);
        });
    }

    void check_out(const Collection& collection, const fs::path& into) const {
        fs::create_directories(into);
        fs::create_directories(folder_ / "info");
        fs::remove(folder_ / "index");
        write_file_atomically(folder_ / "info/sparse-checkout",
                              replace_all(collection.kept, " ", "\n") + '\n');
        git({"-c", "core.sparseCheckout=true", "-c", "core.sparseCheckoutCone=false", "-c",
             "core.symlinks=false", "--git-dir", folder_, "--work-tree", into, "read-tree", "-mu",
             "HEAD"});
    }

private:
    std::string git(std::vector<std::string> arguments) const {
        arguments.insert(arguments.begin(), "git");
        // In a hook of the user's own repository, the last two would point git at that one.
        ProcessResult result = run_process(
            arguments, {.environment = {"GIT_TERMINAL_PROMPT=0", "GIT_INDEX_FILE", "GIT_WORK_TREE"},
                        .pass_errors_through = true});
        if (result.status != 0) {
            throw FileError({url_}, "git could not clone it; the stored tables are unchanged");
        }
        return std::move(result.out);
    }

    std::string url_;
    fs::path folder_;
    std::string commit_;
    std::string paths_;
};

/// LIKWID's and Arm's repositories also have lists for CPUs that evcheck does not know.
void remove_unplaced_lists(const fs::path& folder) {
    for (const fs::path& file :
         std::vector<fs::path>(fs::recursive_directory_iterator(folder), {})) {
        const bool is_for_32_bits = file.parent_path().filename() == "pmu" &&
                                    file.extension() == ".json" &&
                                    !contains(read_text_file(file).text, "pmuv3");
        if (is_for_32_bits || (glob_matches("perfmon_*_events.txt", file.filename().native()) &&
                               loaders::cpus_of_file_name(file.filename().native()).empty())) {
            fs::remove(file);
        }
    }
}

FetchedTables checked(Source source, const fs::path& folder, const std::string& url) {
    FetchedTables fetched{.name = std::string(to_string(source)), .url = url};
    // A repository of perf's tables alone has its map file where Intel's has.
    const std::vector<Source> sources =
        source == Source::intel ? std::vector{source, Source::perf} : std::vector{source};
    try {
        const Database database = load_database({.paths = {folder},
                                                 .sources = sources,
                                                 .all_cpus = true,
                                                 .metrics = true,
                                                 .derived = source == Source::papi});
        for (const auto& table : database.tables()) {
            ++fetched.files;
            fetched.events += table->events.size();
        }
        for (const auto& sheet : database.sheets()) { // PAPI's one file, for each model
            fetched.files = 1;
            fetched.events += sheet->definitions.size();
        }
        if (!database.tables().empty() && !database.has(source)) {
            fetched.name = to_string(database.tables().front()->source);
        }
    } catch (const FileError& error) {
        throw FileError({url}, fmt::format("{}; the stored tables are unchanged",
                                           replace_all(error.what(), folder.string() + '/', "")));
    }
    if (fetched.events == 0) {
        throw FileError({url}, "its tables hold no events; the stored tables are unchanged");
    }
    return fetched;
}

/// STORE/NAME is a link to a hidden folder, so that one rename switches readers to the new one.
void publish(const fs::path& staged, const fs::path& store, const FetchedTables& fetched) {
    const fs::path link = store / fetched.name;
    const std::string prefix = '.' + fetched.name + '-';
    std::string target = prefix + fetched.commit;
    if (fs::is_symlink(link) && fs::read_symlink(link) == target) {
        target += "-again";
    }
    fs::remove_all(store / target);
    fs::rename(staged, store / target);
    const Descriptor folder(::open(store.c_str(), O_RDONLY | O_CLOEXEC));
    if (::syncfs(folder.get()) != 0) {
        throw FileError({store}, "cannot write: " + errno_text(errno));
    }
    const fs::path new_link = store / (prefix + "link");
    fs::remove(new_link);
    fs::create_directory_symlink(target, new_link);
    fs::rename(new_link, link);
    for (const fs::path& old : std::vector<fs::path>(fs::directory_iterator(store), {})) {
        if (old.filename().native().starts_with(prefix) && old.filename() != target) {
            fs::remove_all(old);
        }
    }
}

std::vector<FetchedTables> fetch_into(const fs::path& store, const std::string& url) {
    fs::create_directories(store);
    const Descriptor lock(::open((store / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!lock.is_open() || ::flock(lock.get(), LOCK_EX) != 0) {
        throw FileError({store}, "cannot write: " + errno_text(errno));
    }
    const Scratch scratch(store / ".incoming");
    const ShallowClone clone(url, scratch.path() / "clone");
    std::vector<FetchedTables> fetched;
    std::vector<fs::path> staged;
    for (const Collection& collection : collections) {
        if (clone.holds(collection)) {
            staged.push_back(scratch.path() / to_string(collection.source));
            clone.check_out(collection, staged.back());
            remove_unplaced_lists(staged.back());
            fetched.push_back(checked(collection.source, staged.back(), url));
        }
    }
    if (fetched.empty()) {
        throw FileError({url}, fmt::format("holds none of the tables that can be fetched ({}); the "
                                           "stored tables are unchanged",
                                           join(fetchable_sources(), ", ")));
    }
    for (std::size_t i = 0; i < fetched.size(); ++i) {
        fetched[i].commit = clone.commit();
        fetched[i].folder = store / fetched[i].name;
        publish(staged[i], store, fetched[i]);
    }
    return fetched;
}

} // namespace

std::string store_folder() {
    if (const std::string data_home = variable("XDG_DATA_HOME"); !data_home.empty()) {
        return data_home + "/evcheck/tables";
    }
    return variable("HOME").empty() ? "" : variable("HOME") + "/.local/share/evcheck/tables";
}

std::vector<std::string> default_table_paths() {
    const std::string listed = variable("EVCHECK_TABLES");
    const auto given = words(listed, ":");
    std::vector<std::string> paths(given.begin(), given.end());
    for (const Collection& collection : collections) {
        std::string folder = fmt::format("{}/{}", store_folder(), to_string(collection.source));
        if (given.empty() && !store_folder().empty() && ::access(folder.c_str(), F_OK) == 0) {
            paths.push_back(std::move(folder));
        }
    }
    return paths;
}

std::vector<std::string> fetchable_sources() {
    std::vector<std::string> names;
    names.reserve(collections.size());
    for (const Collection& collection : collections) {
        names.emplace_back(to_string(collection.source));
    }
    return names;
}

std::string upstream_url(std::string_view name) {
    const std::optional<Source> source = parse_source(name);
    if (!source || source_info(*source).repository.empty()) {
        throw UsageError(fmt::format("cannot fetch '{}'; the choices are {}", name,
                                     join(fetchable_sources(), ", ")));
    }
    return std::string(source_info(*source).repository);
}

std::vector<FetchedTables> fetch_tables(const std::string& url) {
    if (store_folder().empty()) {
        throw UsageError("set XDG_DATA_HOME or HOME, to say where the tables go");
    }
    try {
        return fetch_into(fs::absolute(store_folder()), url);
    } catch (const fs::filesystem_error& error) {
        throw FileError({error.path1()}, "cannot write: " + error.code().message());
    }
}

} // namespace evcheck
