#include "eventdb/table_store.hpp"

#include "eventdb/database.hpp"
#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/descriptor.hpp"
#include "eventdb/support/process.hpp"
#include "eventdb/support/text.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <filesystem>

namespace evcheck {
namespace {

namespace fs = std::filesystem;

constexpr std::array fetched_sources{Source::intel, Source::likwid};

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

std::string clone(const std::string& url, const fs::path& into) {
    // git ignores --depth for a plain path, and says so.
    std::error_code ignored;
    const std::string source =
        fs::exists(url, ignored) ? "file://" + fs::absolute(url).string() : url;
    const ProcessResult cloned =
        run_process({"git", "-c", "core.symlinks=false", "clone", "--depth=1", "--progress", "--",
                     source, into},
                    {.environment = {"GIT_TERMINAL_PROMPT=0"}, .pass_errors_through = true});
    const ProcessResult head = run_process({"git", "-C", into, "rev-parse", "--short=12", "HEAD"});
    if (cloned.status != 0 || head.status != 0) {
        throw FileError({url}, "git could not clone it; the stored tables are unchanged");
    }
    fs::remove_all(into / ".git");
    return std::string(trim(head.out));
}

/// LIKWID's repository also has lists for Arm, POWER and CPUs that evcheck does not know.
std::size_t move_likwid_lists(const fs::path& clone, const fs::path& into) {
    std::vector<fs::path> lists;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(clone)) {
        const std::string name = entry.path().filename();
        if (entry.is_regular_file() && glob_matches("perfmon_*_events.txt", name) &&
            !loaders::cpus_of_file_name(name).empty()) {
            lists.push_back(entry.path());
        }
    }
    fs::create_directory(into);
    for (const fs::path& list : lists) {
        fs::rename(list, into / list.filename());
    }
    if (fs::exists(clone / "COPYING")) {
        fs::copy_file(clone / "COPYING", into / "COPYING");
    }
    return lists.size();
}

FetchedTables checked(Source source, const fs::path& folder, const std::string& url) {
    FetchedTables fetched{.name = std::string(to_string(source)), .url = url};
    try {
        const Database database = load_database(
            {.paths = {folder}, .sources = {source}, .all_cpus = true, .metrics = true});
        for (const auto& table : database.tables()) {
            ++fetched.files;
            fetched.events += table->events.size();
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
    const std::array staged{scratch.path() / "clone", scratch.path() / "lists"};
    const std::string commit = clone(url, staged[0]);
    const bool has_likwid = move_likwid_lists(staged[0], staged[1]) > 0;
    const std::array present{fs::exists(staged[0] / "mapfile.csv"), has_likwid};

    std::vector<FetchedTables> fetched;
    for (std::size_t i = 0; i < fetched_sources.size(); ++i) {
        if (present.at(i)) {
            fetched.push_back(checked(fetched_sources.at(i), staged.at(i), url));
        }
    }
    if (fetched.empty()) {
        throw FileError({url}, "holds neither Intel's mapfile.csv nor LIKWID's event lists; the "
                               "stored tables are unchanged");
    }
    for (FetchedTables& tables : fetched) {
        tables.commit = commit;
        tables.folder = store / tables.name;
        publish(staged.at(tables.name == to_string(fetched_sources[0]) ? 0 : 1), store, tables);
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
    for (const Source source : fetched_sources) {
        std::string folder = fmt::format("{}/{}", store_folder(), to_string(source));
        if (given.empty() && !store_folder().empty() && ::access(folder.c_str(), F_OK) == 0) {
            paths.push_back(std::move(folder));
        }
    }
    return paths;
}

std::string upstream_url(std::string_view name) {
    const std::optional<Source> source = parse_source(name);
    if (!source || source_info(*source).repository.empty()) {
        throw UsageError(fmt::format("cannot fetch '{}'; the choices are intel and likwid", name));
    }
    return std::string(source_info(*source).repository);
}

std::vector<FetchedTables> fetch_tables(const std::string& url) {
    if (store_folder().empty()) {
        throw UsageError("set XDG_DATA_HOME or HOME, to say where the tables go");
    }
    try {
        return fetch_into(store_folder(), url);
    } catch (const fs::filesystem_error& error) {
        throw FileError({error.path1()}, "cannot write: " + error.code().message());
    }
}

} // namespace evcheck
