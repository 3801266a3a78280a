#include "eventdb/loaders/found_files.hpp"

#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>

namespace evcheck::loaders {
namespace {

bool fits_any(std::string_view name, std::initializer_list<std::string_view> patterns) {
    return std::ranges::any_of(
        patterns, [&](std::string_view pattern) { return glob_matches(pattern, name); });
}

} // namespace

bool is_paperwork(std::string_view path) {
    return fits_any(file_name_of(path),
                    {"LICENSE*", "COPYING*", "README*", "*-schema.json", "cpus.json"});
}

bool is_never_a_table(std::string_view path) {
    const std::string name = file_name_of(path);
    // The last four are git mergetool's.
    const bool is_leftover =
        fits_any(name, {"*~", "#*#", "*.orig", "*.rej", "*.bak", "*.old", "*.save", "*.save.?",
                        "*.swp", "*.tmp", "*_BACKUP_*", "*_BASE_*", "*_LOCAL_*", "*_REMOTE_*"});
    return is_leftover || fits_any(name, {"*.md", "*.rst", "*.html", "*.patch", "*.diff", "*.c",
                                          "*.h", "*.cc", "*.cpp", "*.hpp", "*.S", "*.o", "*.py",
                                          "*.pl", "*.pm", "*.lua", "*.sh"});
}

bool is_meant_as_table(std::string_view path, std::string_view text) {
    const std::string name = file_name_of(path);
    if (!fits_any(name, {"*.json", "*.xml", "*.wprp", "*_events.txt"})) {
        return false;
    }
    const auto is_mentioned = [&](std::string_view word) {
        return contains_ignoring_case(text, word);
    };
    return !cpus_of_file_name(name).empty() ||
           std::ranges::any_of(
               std::initializer_list<std::string_view>{
                   "EventName", "EventCode", "MetricName", "MATRIX_", "UMASK_", "ProfileSource",
                   "\"pmu_architecture\"", "ArchStdEvent", "<counter", "<metric", "<event"},
               is_mentioned);
}

bool names_its_cpu(const TextFile& file) {
    return fits_any(file_name_of(file.name), {"perfmon_*_events.txt"}) ||
           contains(file.text, "\"ArchStdEvent\"") || contains(file.text, "\"Compat\"") ||
           contains(std::string_view(file.text).substr(0, 2000),
                    "Performance Monitoring Events for");
}

} // namespace evcheck::loaders
