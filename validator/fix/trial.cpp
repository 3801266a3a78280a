#include "validator/fix/trial.hpp"

#include "eventdb/support/text.hpp"
#include "validator/bounded.hpp"
#include "validator/catalog.hpp"
#include "validator/lint.hpp"
#include "validator/observation.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::fix {
namespace {

using Repairs = std::vector<const Repair*>;

bool takes_effect(const Repair& repair, const Event& after) {
    const auto has = [&](Field field, const auto& holds) {
        return !repair.fields.contains(field) || holds(repair.fields.at(field).new_value);
    };
    return code_of(after).values == repair.wanted().values &&
           has(Field::counters, [&](std::uint64_t mask) { return after.counters.mask == mask; }) &&
           has(Field::msr,
               [&](std::uint64_t msr) { return std::ranges::count(after.msr_indexes, msr) != 0; });
}

std::string why_without_effect(const Event& after) {
    for (const BuildDifference& difference : differences_of(*after.table)) {
        if (difference.line == after.line && difference.effect == BuildEffect::unprogrammed) {
            return fmt::format("no change to the table would help {}: {}", title_of(after.source()),
                               difference.cause);
        }
    }
    return fmt::format("the patched entry would have {}", describe(code_of(after)));
}

} // namespace

/// The repairs of one file, and which of them answer for a change in it.
class FileRepairs {
public:
    void add(const Repair* repair) {
        by_line_[repair->location.line].push_back(repair);
        by_name_[repair->name].push_back(repair);
        if (repair->entry != nullptr) {
            by_family_[repair->entry->family].push_back(repair);
        }
    }

    const Repairs* on_line(unsigned line) const { return find_in(by_line_, line); }
    const Repairs* named(std::string_view name) const { return find_in(by_name_, name); }

    /// Those of the entry's line, else of its family, else the nearest above it.
    const Repairs& nearest(std::string_view family, unsigned line) const {
        const Repairs* own = on_line(line);
        own = own != nullptr ? own : find_in(by_family_, family);
        const auto below = by_line_.upper_bound(line);
        return own != nullptr ? *own
                              : (below == by_line_.begin() ? below : std::prev(below))->second;
    }

private:
    template <typename Key>
    static const Repairs* find_in(const std::map<Key, Repairs>& map, const Key& key) {
        const auto found = map.find(key);
        return found == map.end() ? nullptr : &found->second;
    }

    std::map<unsigned, Repairs> by_line_;
    std::map<std::string_view, Repairs> by_name_;
    std::map<std::string_view, Repairs> by_family_;
};

class Trial::Hearing {
public:
    Hearing(const Trial& trial, const Repairs& repairs) : trial_(trial) {
        for (const Repair* repair : repairs) {
            files_[repair->location.file].add(repair);
            of_entry_[repair->entry].push_back(repair);
        }
    }

    void compare(const Table& before, const Table& after) {
        if (!files_.contains(before.path)) {
            return;
        }
        std::map<std::string_view, std::deque<const Event*>> patched;
        for (const Event& event : after.events) {
            patched[event.name].push_back(&event);
        }
        for (const Event& event : before.events) {
            std::deque<const Event*>& namesakes = patched[event.name];
            if (namesakes.empty()) {
                object(nearest(event), fmt::format("{} would be lost", event.name));
            } else {
                compare(event, *namesakes.front());
                namesakes.pop_front();
            }
        }
    }

    void weigh(const Finding& finding) {
        // A right code can bring to light that the core never had the event.
        if (finding.rule == "absent-event") {
            return;
        }
        std::set<const Repairs*> weighed;
        for (const Evidence& item : finding.evidence) {
            const auto file = item.is_faulty && item.location && finding.severity != Severity::note
                                  ? files_.find(item.location->file)
                                  : files_.end();
            if (file == files_.end()) {
                continue;
            }
            const auto old = trial_.marks_.find({file->first, item.event, finding.aspect});
            const bool is_new =
                old == trial_.marks_.end() || finding.severity < old->second->severity;
            const std::string reason =
                fmt::format("after the patch, lint would report this {}: [{}] {}",
                            to_string(finding.severity), finding.rule, finding.headline);
            if (const Repairs* own = file->second.named(item.event)) {
                for (const Repair* repair : weighed.insert(own).second ? *own : Repairs()) {
                    if (is_still_faulty(*repair, finding, is_new)) {
                        objections_.try_emplace(repair, reason);
                    }
                }
            } else if (is_new) {
                blame_for_bystander(finding, item, file->second, reason);
                if (old != trial_.marks_.end() && finding.severity == Severity::error) {
                    exposures_.push_back({old->second, item.event,
                                          file->second.nearest("", item.location->line).front()});
                }
            }
        }
    }

    Outcome take() { return {std::move(objections_), std::move(exposures_)}; }

private:
    /// A right code can bring to light that the entry's counters were always wrong.
    static bool is_still_faulty(const Repair& repair, const Finding& finding, bool is_new) {
        return finding.aspect == repair.aspect || (is_new && (finding.severity == Severity::error ||
                                                              finding.aspect == Aspect::encoding));
    }

    /// An entry that no repair is for has come under suspicion.
    void blame_for_bystander(const Finding& finding, const Evidence& item, const FileRepairs& file,
                             const std::string& reason) {
        if (const auto changed = changed_.find({item.location->file, item.event});
            changed != changed_.end()) {
            object(nearest(*changed->second), reason);
            return;
        }
        // Else only a repair that the finding speaks of can be its cause; a corrected table may
        // also just be a better witness against an old fault.
        for (const Evidence& other : bounded(finding.evidence)) {
            const Repairs* cited = other.location && other.location->file == item.location->file
                                       ? file.named(other.event)
                                       : nullptr;
            if (cited != nullptr) {
                object(*cited, reason);
            }
        }
    }

    const Repairs& nearest(const Event& event) const {
        return files_.at(event.table->path).nearest(event.family, event.line);
    }

    void object(const Repairs& repairs, const std::string& reason) {
        if (!refused_.insert(&repairs).second) {
            return;
        }
        for (const Repair* repair : repairs) {
            objections_.try_emplace(repair, reason);
        }
    }

    void compare(const Event& before, const Event& after) {
        const auto own = of_entry_.find(&before);
        if (own != of_entry_.end()) {
            for (const Repair* repair : own->second) {
                if (!takes_effect(*repair, after)) {
                    objections_.try_emplace(repair, why_without_effect(after));
                }
            }
        } else if (code_of(before) == code_of(after)) {
            return;
        }
        changed_[{before.table->path, before.name}] = &before;
        const Repairs& causes = nearest(before);
        const bool follows =
            causes.front()->is_malformed() || causes.front()->meant_line != nullptr ||
            !before.alias_of.empty() || (before.libpfm && !before.libpfm->companions.empty()) ||
            (causes.front()->moves_family &&
             differing_fields(code_of(before), code_of(after)) == std::vector{Field::event});
        if (causes.front()->location.line == before.line && !causes.front()->is_malformed()) {
            check_models(before, causes);
        } else if (!follows) {
            object(causes, fmt::format("it would also change {}", before.name));
        }
    }

    /// A line may serve models for which nothing shows the new value to be right.
    void check_models(const Event& entry, const Repairs& repairs) {
        for (const Repair* repair : repairs) {
            for (const auto& [field, correction] : repair->fields) {
                const auto proven = trial_.proposals_.find(
                    {entry.table->path, entry.line, field, correction.new_value});
                std::vector<CpuId> others = entry.table->cpus;
                std::erase_if(others, [&](const CpuId& cpu) {
                    return proven == trial_.proposals_.end() ||
                           proven->second.contains(describe(std::vector{cpu}));
                });
                if (!others.empty()) {
                    objections_.try_emplace(
                        repair, fmt::format("the line also serves {}, where it may be right",
                                            describe(others)));
                }
            }
        }
    }

    const Trial& trial_;
    std::map<std::string, FileRepairs> files_;
    std::map<const Event*, Repairs> of_entry_;
    std::map<std::pair<std::string, std::string>, const Event*> changed_; // by file and name
    std::set<const Repairs*> refused_;
    Objections objections_;
    std::vector<Exposure> exposures_;
};

Trial::Trial(const Database& before) : before_(before), findings_(lint(before).findings) {
    for (const Finding& finding : findings_) {
        for (const Evidence& item : finding.evidence) {
            if (item.is_faulty && item.location) {
                // Findings come worst first.
                marks_.try_emplace({item.location->file, item.event, finding.aspect}, &finding);
            }
        }
        for (const Correction& correction : finding.corrections) {
            const Location place = correction.location.value_or(Location{});
            std::set<std::string>& models =
                proposals_[{place.file, place.line, correction.field, correction.new_value}];
            for (const CpuId& cpu : correction.cpus) {
                models.insert(describe(std::vector{cpu}));
            }
        }
    }
    const Catalog catalog(before);
    for (const Platform& platform : catalog.platforms()) {
        for (const auto& [reference, copy] : platform.pairs) {
            if (reference->code[Field::event] == copy->code[Field::event] ||
                !reference->is_programmable) {
                agreed_.insert({reference->event, copy->event});
            }
        }
    }
}

Outcome Trial::judge(const Repairs& repairs, const Database& after) const {
    Hearing hearing(*this, repairs);
    for (const auto& table : before_.tables()) {
        const auto patched = std::ranges::find_if(after.tables(), [&](const auto& other) {
            return other->path == table->path && other->name == table->name &&
                   other->cpus == table->cpus && other->core_pmu == table->core_pmu;
        });
        const Table none;
        hearing.compare(*table, patched != after.tables().end() ? **patched : none);
    }
    for (const Finding& finding : lint(after).findings) {
        hearing.weigh(finding);
    }
    return hearing.take();
}

} // namespace evcheck::fix
