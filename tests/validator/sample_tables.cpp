#include "sample_tables.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/layout.hpp"

namespace evcheck::test {

Table& SampleTables::add(Source source, std::string_view cpu, const std::vector<Sample>& samples,
                         const std::string& pmu) {
    auto table = std::make_unique<Table>();
    table->source = source;
    table->name = table->path = std::string(cpu).append(".").append(to_string(source));
    table->cpus = select_cpus(cpu);
    for (const Sample& sample : samples) {
        Event& event = table->events.emplace_back();
        event.line = static_cast<unsigned>(table->events.size());
        event.name = sample.name;
        event.family = sample.name.substr(0, sample.name.find_first_of(".:"));
        event.key = name_key(sample.name);
        event.pmu = pmu;
        event.description =
            sample.description.empty() ? "Counts " + sample.name : sample.description;
        event.encoding = sample.encoding;
        event.raw = pack(sample.encoding, builtin_pmu(table->cpus.front(), pmu));
        if (source == Source::intel && sample.encoding.extra != 0) {
            event.msr_indexes = {event.key.starts_with("OFFCORE") ? 0x1a6U : 0x3f6U};
        }
    }
    Table& added = *table;
    database_.add(std::move(table));
    return added;
}

std::vector<Finding> SampleTables::findings(std::string_view rule) const {
    std::vector<Finding> all = lint(database_).findings;
    std::erase_if(all, [&](const Finding& each) {
        return each.severity == Severity::note || (!rule.empty() && each.rule != rule);
    });
    return all;
}

Finding SampleTables::only(std::string_view rule) const {
    const std::vector<Finding> all = findings();
    INFO(complaints());
    REQUIRE(all.size() == 1);
    REQUIRE(all.front().rule == rule);
    return all.front();
}

std::string SampleTables::complaints() const {
    std::string text;
    for (const Finding& finding : findings()) {
        text.append(finding.rule).append(": ").append(finding.message).append("\n");
    }
    return text;
}

} // namespace evcheck::test
