#include "results/report/subjects.hpp"

#include "eventdb/cpu_models.hpp"
#include "results/report/matrix.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace evcheck {

std::string subject_text(Experiment experiment, const SubjectKey& key) {
    const auto& [quantity, event] = key;
    std::string subject(to_string(experiment));
    if (!quantity.empty()) {
        subject.append(": ").append(quantity);
    }
    if (!event.empty()) {
        subject.append(quantity.empty() ? ": " : " by ").append(event);
    }
    return subject;
}

std::string_view to_string(Standing standing) {
    constexpr std::array<std::string_view, 5> names{"FAIL", "inconclusive", "skipped",
                                                    "partly skipped", "pass"};
    return names.at(static_cast<std::size_t>(standing));
}

Standing standing_of(Verdict verdict) {
    switch (verdict) {
    case Verdict::pass:
        return Standing::pass;
    case Verdict::fail:
        return Standing::fail;
    case Verdict::inconclusive:
        return Standing::inconclusive;
    case Verdict::skipped:
        break;
    }
    return Standing::skipped;
}

Standing combine(Standing a, Standing b) {
    const Standing worse = std::min(a, b);
    return a != b && worse == Standing::skipped ? Standing::partial : worse;
}

std::string model_name(const std::optional<CpuId>& cpu) {
    return cpu ? describe(*cpu) : "unknown model";
}

std::string subject_of(const Check& check) {
    return subject_text(check.experiment, {check.quantity, check.event});
}

std::string title_of(const Check& check) {
    std::string title = subject_of(check);
    if (check.socket) {
        title += fmt::format(", socket {}", *check.socket);
    }
    if (check.node) {
        title += fmt::format(", node {}", *check.node);
    }
    return title;
}

} // namespace evcheck
