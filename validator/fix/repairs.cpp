#include "validator/fix/repairs.hpp"

#include "eventdb/loaders/as_built.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::fix {
namespace {

bool is_cured_by(const BuildDifference& difference, const Repair& repair) {
    if (repair.entry == nullptr || !difference.written) {
        return repair.is_malformed();
    }
    Event meant = *repair.entry;
    meant.encoding = difference.written->encoding;
    return code_of(meant).values == repair.wanted().values;
}

} // namespace

Code Repair::wanted() const {
    Code code = code_of(*entry);
    for (const auto& [field, correction] : fields) {
        code = field < Field::others ? code.with(field, correction.new_value) : code;
    }
    return code;
}

void refuse_field(std::string_view format, Field field) {
    throw Unwritable(fmt::format("evcheck knows no way to write this entry's {} in {}",
                                 to_string(field), format));
}

const EntryIndex::FileEntries& EntryIndex::entries_in(const std::string& file) {
    const auto [slot, is_new] = files_.try_emplace(file);
    for (const auto& table : database_.tables()) {
        if (is_new && table->path == file) {
            slot->second.table = table.get();
            for (const BuildDifference& difference : differences_of(*table)) {
                if (!difference.corrected_line.empty()) {
                    slot->second.misread.try_emplace(difference.line, &difference);
                }
            }
            for (const Event& event : table->events) {
                slot->second.entries.try_emplace({event.line, table->name, event.name}, &event);
            }
        }
    }
    return slot->second;
}

std::vector<Repair> EntryIndex::repairs_for(const Finding& finding) {
    std::vector<Repair> repairs;
    repairs.reserve(finding.edits.size());
    for (const TextEdit& edit : finding.edits) {
        repairs.push_back({.name = edit.name, .location = edit.location, .edit = &edit});
    }
    std::map<std::tuple<std::string, std::string, std::string>, std::size_t> places;
    const auto repair_of = [&](const auto& item) -> Repair& {
        const Location location = item.location.value_or(Location{});
        const auto [place, is_new] =
            places.try_emplace({to_string(location), item.table, item.event}, repairs.size());
        if (is_new) {
            const FileEntries& file = entries_in(location.file);
            const auto found = file.entries.find({location.line, item.table, item.event});
            const bool is_entry = found != file.entries.end() && finding.aspect != Aspect::syntax;
            repairs.push_back({item.event, location, is_entry ? found->second->table : file.table,
                               is_entry ? found->second : nullptr});
        }
        return repairs[place->second];
    };
    for (const Evidence& item : finding.evidence) {
        if (item.is_faulty && finding.edits.empty()) {
            repair_of(item);
        }
    }
    for (const Correction& correction : finding.corrections) {
        repair_of(correction).fields.try_emplace(correction.field, correction);
    }
    for (Repair& repair : repairs) {
        repair.aspect = finding.aspect;
        const auto& misread = entries_in(repair.location.file).misread;
        const auto line = misread.find(repair.location.line);
        // Where the meant value is wrong too, the writer has more to change.
        if (line != misread.end() && repair.edit == nullptr && is_cured_by(*line->second, repair)) {
            repair.meant_line = line->second;
        }
        if (repair.entry != nullptr && repair.table->as_built) {
            const auto& elsewhere = repair.table->as_built->codes_elsewhere;
            const auto code = elsewhere.find(repair.location.line);
            repair.location = code == elsewhere.end() ? repair.location : code->second;
        }
    }
    return repairs;
}

void EntryIndex::mark_moved_families(const std::vector<Repair*>& repairs,
                                     const std::function<bool(const Event&)>& is_right) {
    using Family = std::pair<std::string_view, std::uint64_t>;
    std::map<const Table*, std::map<Family, std::map<const Event*, Repair*>>> moving;
    for (Repair* repair : repairs) {
        if (const Event* entry = repair->entry;
            entry != nullptr && repair->fields.contains(Field::event)) {
            moving[entry->table][{entry->family, entry->encoding.event}][entry] = repair;
        }
    }
    for (const auto& [table, families] : moving) {
        std::map<Family, std::vector<const Event*>> staying;
        for (const Event& event : table->events) {
            const auto family = families.find({event.family, event.encoding.event});
            if (family != families.end() && !family->second.contains(&event)) {
                staying[family->first].push_back(&event);
            }
        }
        for (const auto& [family, members] : families) {
            std::set<std::uint64_t> codes;
            for (const auto& [entry, repair] : members) {
                codes.insert(repair->fields.at(Field::event).new_value);
            }
            const bool moves = codes.size() == 1 && members.size() >= staying[family].size() &&
                               std::ranges::none_of(staying[family], [&](const Event* event) {
                                   return is_right(*event);
                               });
            for (const auto& [entry, repair] : members) {
                repair->moves_family = moves;
            }
        }
    }
}

const SourceText& OpenFiles::text(const std::string& path) {
    if (const auto refused = refusals_.find(path); refused != refusals_.end()) {
        throw Unwritable(refused->second);
    }
    try {
        return texts_.try_emplace(path, path).first->second;
    } catch (const Unwritable& reason) {
        refusals_[path] = reason.what();
        throw;
    }
}

const PatchWriter& OpenFiles::writer(const Repair& repair) {
    const TableSyntax syntax =
        repair.table != nullptr ? source_info(repair.table->source).syntax : TableSyntax::other;
    if (syntax == TableSyntax::other) {
        throw Unwritable("evcheck writes no patch for this kind of file");
    }
    std::unique_ptr<PatchWriter>& known = writers_[repair.location.file];
    if (!known) {
        const auto make = syntax == TableSyntax::json          ? make_json_writer
                          : syntax == TableSyntax::likwid_list ? make_likwid_writer
                                                               : make_libpfm_writer;
        known = make(text(repair.location.file));
    }
    return *known;
}

Splices OpenFiles::splices_for(const Repair& repair) {
    if (repair.edit != nullptr) {
        const SourceText& file = text(repair.location.file);
        const std::string_view line = file.line(repair.location.line);
        const std::size_t at = line.find(repair.edit->old_text);
        if (at == std::string_view::npos) {
            throw Unwritable("the line does not hold the text to be changed");
        }
        return {file.replace(line.substr(at, repair.edit->old_text.size()), repair.edit->new_text)};
    }
    if (repair.meant_line != nullptr) {
        const SourceText& file = text(repair.location.file);
        return {file.rewrite(repair.meant_line->cause_line, repair.meant_line->corrected_line)};
    }
    if (repair.is_malformed()) {
        return writer(repair).respell(repair.location.line);
    }
    if (repair.entry == nullptr || repair.fields.empty()) {
        throw Unwritable("no right value is known");
    }
    return writer(repair).correct(repair);
}

void point_at_shared_lines(const Database& database, std::vector<Finding>& findings) {
    EntryIndex index(database);
    OpenFiles files;
    for (Finding& finding : findings) {
        const bool is_about_codes =
            finding.source && source_info(*finding.source).syntax != TableSyntax::json &&
            finding.location && finding.location->line != 0 && !finding.corrections.empty() &&
            std::ranges::all_of(finding.corrections,
                                [](const Correction& each) { return each.field == Field::event; });
        if (!is_about_codes) {
            continue;
        }
        std::vector<Repair> repairs = index.repairs_for(finding);
        std::vector<Repair*> all(repairs.size());
        std::ranges::transform(repairs, all.begin(), [](Repair& repair) { return &repair; });
        EntryIndex::mark_moved_families(all, [](const Event& /*event*/) { return false; });
        try {
            const Splices splices =
                repairs.front().moves_family ? files.splices_for(repairs.front()) : Splices();
            if (splices.size() == 1) {
                const SourceText& text = files.text(finding.location->file);
                finding.location->line = text.line_of(text.bytes().substr(splices.begin()->offset));
            }
        } catch (const Unwritable&) {
            continue; // the entry's own line will do
        }
    }
}

} // namespace evcheck::fix
