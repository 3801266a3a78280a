#include "validator/fix/plan.hpp"

#include "eventdb/derived/sheet.hpp"
#include "validator/fix/repairs.hpp"
#include "validator/fix/trial.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <set>

namespace evcheck::fix {
namespace {

constexpr unsigned most_trials = 10;

struct Attempt {
    Finding* finding = nullptr;
    Repair repair;
    Splices splices;
    std::string objection;
    /// For a warning's repair: the entry whose repair proves it right.
    std::optional<const Event*> follows;

    /// A repair in another family was only the nearest that could have been the cause.
    bool belongs_to_finding() const {
        return !follows || (*follows != nullptr && repair.entry != nullptr &&
                            (*follows)->family == repair.entry->family);
    }
};

using SplicesByFile = std::map<std::string, Splices>;

std::vector<Attempt> attempts_for(EntryIndex& index, std::vector<Finding>& findings,
                                  const std::function<bool(const std::string&)>& may_edit) {
    std::vector<Attempt> attempts;
    for (Finding& finding : findings) {
        if (finding.severity != Severity::error || !finding.source) {
            continue;
        }
        for (Repair& repair : index.repairs_for(finding)) {
            if (repair.location.line != 0 && may_edit(repair.location.file)) {
                attempts.push_back({&finding, std::move(repair)});
            }
        }
    }
    return attempts;
}

void write_attempts(std::vector<Attempt>& attempts, const Trial& trial, OpenFiles& files) {
    std::vector<Repair*> repairs(attempts.size());
    std::ranges::transform(attempts, repairs.begin(), [](Attempt& each) { return &each.repair; });
    EntryIndex::mark_moved_families(
        repairs, [&](const Event& entry) { return trial.has_right_event(entry); });
    SplicesByFile taken;
    for (Attempt& attempt : attempts) {
        try {
            attempt.splices = files.splices_for(attempt.repair);
            Splices& others = taken[attempt.repair.location.file];
            if (std::ranges::any_of(attempt.splices,
                                    [&](const Splice& each) { return collides(others, each); })) {
                throw Unwritable("another correction changes the same text");
            }
            others.insert(attempt.splices.begin(), attempt.splices.end());
        } catch (const Unwritable& reason) {
            attempt.objection = reason.what();
        }
    }
}

/// The patch must bring no error, so it also corrects the warnings that it proves right.
std::vector<Attempt> attempts_for(const std::vector<Exposure>& exposures,
                                  const std::vector<Attempt>& attempts, EntryIndex& index) {
    std::vector<Attempt> more;
    for (const auto& [warning, name, cause] : exposures) {
        const auto first =
            std::ranges::find(attempts, cause, [](const Attempt& each) { return &each.repair; });
        for (Repair& repair : index.repairs_for(*warning)) {
            const auto is_for_it = [&](const Attempt& each) {
                return each.repair.entry == repair.entry;
            };
            if (repair.name == name && repair.location.file == cause->location.file &&
                std::ranges::none_of(attempts, is_for_it) &&
                std::ranges::none_of(more, is_for_it)) {
                more.push_back({.finding = first->finding,
                                .repair = std::move(repair),
                                .follows = cause->entry});
            }
        }
    }
    return more;
}

/// Adds attempts, or marks those that the trial objects to. False if it did neither.
bool try_together(std::vector<Attempt>& attempts, const Trial& trial, LoadRequest request,
                  EntryIndex& index, OpenFiles& files) {
    SplicesByFile splices;
    std::vector<const Repair*> repairs;
    for (const Attempt& attempt : attempts) {
        if (attempt.objection.empty()) {
            splices[attempt.repair.location.file].insert(attempt.splices.begin(),
                                                         attempt.splices.end());
            repairs.push_back(&attempt.repair);
        }
    }
    for (const auto& [path, own] : splices) {
        request.replaced_files[path] = files.text(path).patched(own);
    }
    Outcome outcome;
    Objections& objections = outcome.objections;
    try {
        outcome = repairs.empty() ? outcome : trial.judge(repairs, load_database(request));
    } catch (const FileError& error) {
        for (const Repair* repair : repairs) {
            objections[repair] = std::string("the patched tables do not load: ") + error.what();
        }
    }
    if (auto more = attempts_for(outcome.exposures, attempts, index); !more.empty()) {
        std::ranges::move(more, std::back_inserter(attempts));
        write_attempts(attempts, trial, files);
        return true;
    }
    for (Attempt& attempt : attempts) {
        if (const auto found = objections.find(&attempt.repair); found != objections.end()) {
            attempt.objection = found->second;
        }
    }
    std::set<const Event*> left_out;
    for (const Attempt& attempt : attempts) {
        if (!attempt.objection.empty()) {
            left_out.insert(attempt.repair.entry);
        }
    }
    const auto dropped = std::erase_if(attempts, [&](const Attempt& attempt) {
        return attempt.follows && left_out.contains(*attempt.follows);
    });
    return !objections.empty() || dropped > 0;
}

std::vector<PatchHunk> hunks_of(const SplicesByFile& splices, OpenFiles& files) {
    std::vector<PatchHunk> hunks;
    for (const auto& [path, own] : splices) {
        std::ranges::move(files.text(path).hunks(own), std::back_inserter(hunks));
    }
    return hunks;
}

/// Says where a finding's patch corrects less than its entries, or more.
void describe_patches(const std::vector<Attempt>& attempts) {
    std::map<Finding*, std::vector<std::string>> added;
    for (const Attempt& attempt : attempts) {
        std::vector<std::string>& left = attempt.finding->unpatched;
        if (attempt.follows && attempt.objection.empty() && attempt.belongs_to_finding()) {
            added[attempt.finding].push_back(attempt.repair.name);
        } else if (!attempt.follows && !attempt.objection.empty() &&
                   !attempt.finding->patch.empty() &&
                   (left.empty() || left.back() != attempt.repair.name)) {
            left.push_back(attempt.repair.name);
        }
    }
    for (const auto& [finding, names] : added) {
        finding->fix += fmt::format(" The patch also corrects {}, which this change proves wrong.",
                                    derived::some_of(names));
    }
}

bool can_be_read_again(const std::string& path) {
    std::error_code ignored;
    return path != "-" && !std::filesystem::is_other(path, ignored);
}

} // namespace

Plan plan_fixes(const Database& database, const LoadRequest& request,
                std::vector<Finding>& findings,
                const std::function<bool(const std::string& file)>& may_edit) {
    EntryIndex index(database);
    std::vector<Attempt> attempts = attempts_for(index, findings, may_edit);
    OpenFiles files;
    if (!std::ranges::all_of(request.paths, can_be_read_again)) {
        for (Attempt& attempt : attempts) {
            attempt.objection =
                "a table comes from a pipe, so it cannot be read again to check the patch";
        }
    } else if (!attempts.empty()) {
        const Trial trial(database);
        write_attempts(attempts, trial, files);
        // Each round drops or adds an attempt, and what is left must pass as a whole.
        bool is_settled = false;
        for (unsigned round = 0; round < most_trials && !is_settled; ++round) {
            is_settled = !try_together(attempts, trial, request, index, files);
        }
        for (Attempt& attempt : attempts) {
            if (!is_settled && attempt.objection.empty()) {
                attempt.objection = "the corrections depend on each other; try fewer at a time";
            }
        }
    }

    Plan plan;
    SplicesByFile all;
    std::map<Finding*, SplicesByFile> by_finding;
    for (const Attempt& attempt : attempts) {
        const auto& [finding, repair, splices, objection, follows] = attempt;
        if (objection.empty()) {
            ++plan.corrected;
            all[repair.location.file].insert(splices.begin(), splices.end());
            if (attempt.belongs_to_finding()) {
                by_finding[finding][repair.location.file].insert(splices.begin(), splices.end());
            }
        } else {
            plan.left_out.push_back({finding->id, repair.name, repair.location, objection});
        }
    }
    for (const auto& [finding, splices] : by_finding) {
        finding->patch = hunks_of(splices, files);
    }
    describe_patches(attempts);
    plan.hunks = hunks_of(all, files);
    for (const auto& [path, splices] : all) {
        plan.files[path] = files.text(path).patched(splices);
    }
    return plan;
}

} // namespace evcheck::fix
