#include "results/report/inputs.hpp"

#include "eventdb/support/parallel.hpp"
#include "results/report/input_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <map>

namespace evcheck {
namespace {

namespace fs = std::filesystem;

class FileFinder {
public:
    explicit FileFinder(std::vector<DamagedFile>& damaged) : damaged_(damaged) {}

    void add(const fs::path& path, bool was_found) {
        std::error_code error;
        const fs::path real = fs::canonical(path, error);
        // This also ends a cycle of links.
        if (!error && !seen_.insert(real.string()).second) {
            return;
        }
        const fs::file_status status = fs::status(path, error);
        if (fs::is_directory(status)) {
            add_folder(path);
        } else if (!was_found || !fs::is_other(status)) {
            files_.push_back({path.string(), was_found});
        }
    }

    const std::vector<InputPath>& files() const { return files_; }

private:
    void add_folder(const fs::path& folder) {
        std::vector<std::string> entries;
        std::error_code error;
        for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
             entry.increment(error)) {
            if (!entry->path().filename().string().starts_with('.')) {
                entries.push_back(entry->path().string());
            }
        }
        if (error) {
            damaged_.push_back({folder.string(), fmt::format("{}: cannot read the folder: {}",
                                                             folder.string(), error.message())});
        }
        std::ranges::sort(entries);
        for (const std::string& entry : entries) {
            add(entry, true);
        }
    }

    std::vector<DamagedFile>& damaged_;
    std::set<std::string> seen_;
    std::vector<InputPath> files_;
};

std::vector<ReportInputs> read_each(const std::vector<InputPath>& files) {
    std::vector<ReportInputs> each(files.size());
    for_each_index(files.size(), [&](std::size_t i) { each[i] = read_input_file(files[i]); });
    return each;
}

template <typename Item>
void move_to_end(std::vector<Item>& from, std::vector<Item>& to) {
    std::ranges::move(from, std::back_inserter(to));
}

template <typename Item>
void add_missing(const std::vector<Item>& from, std::vector<Item>& to) {
    const std::set<Item> present(to.begin(), to.end());
    std::ranges::copy_if(from, std::back_inserter(to),
                         [&](const Item& item) { return !present.contains(item); });
}

/// Two lints, each for its own CPUs, can both hold one root cause.
std::vector<Finding> merged(std::vector<Finding> findings) {
    std::ranges::stable_sort(findings, {}, &Finding::severity);
    std::vector<Finding> distinct;
    std::map<std::string, std::size_t> place_of;
    for (Finding& finding : findings) {
        const auto [entry, is_new] = place_of.try_emplace(finding.id, distinct.size());
        if (is_new) {
            distinct.push_back(std::move(finding));
        } else {
            add_missing(finding.cpus, distinct[entry->second].cpus);
            add_missing(finding.events, distinct[entry->second].events);
        }
    }
    return distinct;
}

/// Between results of the same second, a failure must not be hidden by the order of the files.
std::vector<SavedResult> oldest_first(std::vector<SavedResult> results) {
    std::vector<std::tuple<std::string, std::ptrdiff_t, SavedResult*>> order;
    order.reserve(results.size());
    for (SavedResult& result : results) {
        order.emplace_back(result.time,
                           std::ranges::count(result.checks, Verdict::fail, &Check::verdict),
                           &result);
    }
    std::ranges::sort(order);
    std::vector<SavedResult> sorted;
    sorted.reserve(order.size());
    for (const auto& [time, failures, result] : order) {
        sorted.push_back(std::move(*result));
    }
    return sorted;
}

/// Slurm's name for a node need not be its host name. Its results lie beside its records.
void name_hosts_as_slurm_does(ReportInputs& inputs) {
    std::map<std::string, std::set<std::string>> hosts_in_folder;
    for (const NodeAttempt& attempt : inputs.attempts) {
        hosts_in_folder[fs::path(attempt.file).parent_path()].insert(attempt.host);
    }
    if (hosts_in_folder.empty()) {
        return;
    }
    for (SavedResult& result : inputs.results) {
        const fs::path folder = fs::path(result.file).parent_path();
        const auto found = hosts_in_folder.find(folder);
        if (found != hosts_in_folder.end() && found->second.contains(folder.filename())) {
            result.host = folder.filename();
        }
    }
}

} // namespace

ReportInputs read_report_inputs(const std::vector<std::string>& paths) {
    ReportInputs all;
    FileFinder finder(all.damaged);
    for (const std::string& path : paths) {
        finder.add(path, false);
    }
    for (ReportInputs& one : read_each(finder.files())) {
        move_to_end(one.findings, all.findings);
        move_to_end(one.results, all.results);
        move_to_end(one.attempts, all.attempts);
        move_to_end(one.damaged, all.damaged);
        all.command_line_ids.merge(one.command_line_ids);
        all.document_of_finding.merge(one.document_of_finding);
        all.finding_documents += one.finding_documents;
        all.files_read += one.files_read;
        all.files_passed_over += one.files_passed_over;
    }
    all.findings = merged(std::move(all.findings));
    name_hosts_as_slurm_does(all);
    all.results = oldest_first(std::move(all.results));
    std::ranges::stable_sort(all.attempts, {}, &NodeAttempt::time);
    return all;
}

} // namespace evcheck
