// The rows of perf's output that may be added up, and what is remarkable about the others.
#pragma once

#include "experiments/judge/recorded_event.hpp"

#include <map>

namespace evcheck {

struct RecordedRow {
    const Count* count = nullptr;
    const RecordedEvent* event = nullptr;
    std::optional<double> seconds; // of its interval, or of the whole run
    bool is_impossible = false;
    bool has_duplicate = false;
    bool is_contested = false; // its duplicate has another value
};

/// perf's row for an uncore event on a core or node that the PMU's cpumask leaves out.
bool is_placeholder(const RecordedRow& row);

class RecordedRows {
public:
    /// The result's counts must outlive it.
    RecordedRows(const Result& result, const RecordingContext& context, const DramEvents* dram);
    RecordedRows(const RecordedRows&) = delete;
    RecordedRows& operator=(const RecordedRows&) = delete;

    /// In the file's order, without duplicates and stray rows.
    const std::vector<RecordedRow>& rows() const { return rows_; }
    const std::vector<std::string>& notes() const { return notes_; }
    /// Without impossible rows.
    std::vector<Total> totals() const;

private:
    void drop_duplicates();
    void mark_impossible_rates();
    void explain_missing_values(const Result& result);

    std::map<std::pair<std::string, std::string>, RecordedEvent> events_;
    std::vector<RecordedRow> rows_;
    std::vector<std::string> notes_;
};

} // namespace evcheck
