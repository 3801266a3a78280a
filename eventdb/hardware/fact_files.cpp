#include "eventdb/hardware/fact_files.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/embedded.hpp"
#include "eventdb/event.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/support/memo.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <tuple>

namespace evcheck::hardware {
namespace {

std::string_view text_in(const Target& target, std::string_view file) {
    const auto files = eventdb_data::files();
    const auto found = std::ranges::find(files, std::string(target.name).append("/").append(file),
                                         &eventdb_data::File::name);
    return found == files.end() ? "" : found->text;
}

/// A row with the two cells that every search asks for.
struct IndexedRow {
    DataRow row;
    std::string_view cpus;
    std::optional<std::string_view> pmus; // nothing if the file has no such column

    bool names(std::string_view pmu) const {
        return pmu == "*" || !pmus ||
               (contains(*pmus, pmu) && std::ranges::count(words(*pmus), pmu) != 0);
    }
};

std::vector<IndexedRow> indexed_rows(std::string_view text) {
    std::vector<DataRow> rows = parse_data_rows(text);
    const bool has_pmus = !rows.empty() && rows.front().has("pmus");
    std::vector<IndexedRow> indexed;
    indexed.reserve(rows.size());
    for (DataRow& row : rows) {
        const std::string_view cpus = row.text("cpus");
        const auto pmus = has_pmus ? std::optional(row.text("pmus")) : std::nullopt;
        indexed.push_back({std::move(row), cpus, pmus});
    }
    return indexed;
}

} // namespace

std::vector<std::string_view> fact_texts(std::string_view file) {
    std::vector<std::string_view> texts;
    for (const Target* target : targets()) {
        if (const std::string_view text = text_in(*target, file); !text.empty()) {
            texts.push_back(text);
        }
    }
    if (texts.empty()) {
        throw std::logic_error("no built-in file " + std::string(file));
    }
    return texts;
}

std::vector<DataRow> all_facts(std::string_view file) {
    std::vector<DataRow> rows;
    for (const std::string_view text : fact_texts(file)) {
        std::ranges::move(parse_data_rows(text), std::back_inserter(rows));
    }
    return rows;
}

const std::vector<DataRow>& facts_for(std::string_view file, const CpuId& cpu,
                                      std::string_view pmu) {
    static Memo<const char*, std::vector<IndexedRow>> parsed;
    static Memo<std::tuple<CpuId, std::string, std::string>, std::vector<DataRow>> selected;
    return selected.get({cpu, std::string(file), std::string(pmu)}, [&] {
        const std::string_view text = text_in(target_of(cpu), file);
        const bool is_core = is_core_pmu(pmu);
        std::vector<DataRow> rows;
        for (const IndexedRow& each : parsed.get(text.data(), [&] { return indexed_rows(text); })) {
            if (each.names(is_core ? "core" : pmu) &&
                applies_to(each.cpus, cpu, is_core ? pmu : "cpu")) {
                rows.push_back(each.row);
            }
        }
        return rows;
    });
}

} // namespace evcheck::hardware
