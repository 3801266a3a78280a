// perf's metrics (MetricExpr) and Intel's (Formula), which share most of their keys.
#include "eventdb/derived/readers.hpp"
#include "eventdb/loaders/standard_events.hpp"
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <map>
#include <memory>
#include <set>

namespace evcheck::derived {
namespace {

namespace ondemand = simdjson::ondemand;
using ondemand::json_type;

/// Its text belongs to the parser.
struct Placed {
    std::string_view text;
    unsigned line = 0;
    bool is_verbatim = true; // the file has it without escapes
};

struct MetricEntry {
    std::vector<std::pair<std::string_view, Placed>> fields; // those that hold a string
    std::vector<Input> inputs;

    /// Of a repeated key the last counts, as in Python.
    const Placed* find(std::string_view key) const {
        const auto found = std::find_if(fields.rbegin(), fields.rend(),
                                        [&](const auto& field) { return field.first == key; });
        return found == fields.rend() ? nullptr : &found->second;
    }
    bool has(std::string_view key) const { return find(key) != nullptr; }
    Placed operator[](std::string_view key) const {
        const Placed* found = find(key);
        return found == nullptr ? Placed{} : *found;
    }
};

/// The top-down metrics give a unit only in their first sentence: "Average bandwidth [GB / sec]".
std::string unit_in(std::string_view description) {
    const std::string_view sentence = description.substr(0, description.find(". "));
    const std::size_t open = sentence.find('[');
    const std::size_t close = sentence.find(']', open);
    const std::string unit =
        close == std::string_view::npos
            ? ""
            : replace_all(sentence.substr(open + 1, close - open - 1), " ", "");
    return unit.ends_with("/sec") || unit.ends_with("Hz") ? unit : "";
}

class MetricBuilder {
public:
    MetricBuilder(Sheet& sheet, Definition& metric) : sheet_(sheet), metric_(metric) {}

    void add_formula(const Placed& text, std::string_view unit) {
        Quantity quantity{.name = metric_.name,
                          .unit = std::string(unit),
                          .line = text.line,
                          .written = std::string(text.is_verbatim ? text.text : "")};
        if (sheet_.dialect == Dialect::perf) { // "6.1e-5MiB"
            const char* const first = std::to_address(unit.begin());
            quantity.unit =
                std::string(std::from_chars(first, first + unit.size(), quantity.scale).ptr,
                            first + unit.size());
        }
        if (unit.empty()) {
            quantity.unit = unit_in(metric_.description);
        }
        if (std::optional<Formula> formula = parse(text, "formula")) {
            quantity.formula = std::move(*formula);
            if (sheet_.dialect == Dialect::perf) {
                link_identifiers(quantity);
            } else {
                link_aliases(quantity);
            }
            metric_.quantities.push_back(std::move(quantity));
        }
    }

    std::optional<Formula> parse(const Placed& text, std::string_view what) {
        try {
            return parse_formula(text.text, sheet_.dialect);
        } catch (const FormulaError& error) {
            report(FlawKind::syntax, what, text.line == 0 ? metric_.line : text.line,
                   fmt::format("The {} cannot be read: {}.", what,
                               text.text.empty() ? "it is empty" : error.what()));
            return std::nullopt;
        }
    }

private:
    void report(FlawKind kind, std::string_view subject, unsigned line, std::string cause) {
        sheet_.flaws.push_back({kind, metric_.name, fmt::format("{} {}", metric_.core_pmu, subject),
                                line, std::move(cause)});
    }

    /// Source: expr__get_literal in perf's util/expr.c, and util/tool_pmu.c of later versions.
    static bool is_perf_literal(std::string_view name) {
        constexpr std::array literals{"#smt_on",          "#core_wide", "#num_cpus",
                                      "#num_cpus_online", "#num_cores", "#num_dies",
                                      "#num_packages",    "#slots",     "#system_tsc_freq",
                                      "#has_pmem",        "#target_cpu"};
        return std::ranges::find(literals, to_lower(name)) != literals.end();
    }

    void link_identifiers(Quantity& quantity) {
        std::map<std::string_view, std::uint32_t> places;
        std::vector<Node>& nodes = quantity.formula.nodes;
        for (std::size_t i = 0; i < nodes.size(); ++i) {
            const std::string_view name = quantity.formula.token(nodes[i]);
            const bool is_argument = i + 1 < nodes.size() && nodes[i + 1].op == Op::call;
            const std::string_view function =
                is_argument ? quantity.formula.token(nodes[i + 1]) : "";
            if (nodes[i].op != Op::name || name == "NaN" || function == "strcmp_cpuid_str" ||
                is_perf_literal(name)) {
                continue;
            }
            if (name.starts_with('#')) {
                report(FlawKind::undefined, name, quantity.line,
                       fmt::format("The formula uses {}, which is not one of perf's constants.",
                                   name));
                continue;
            }
            const auto [place, is_new] =
                places.try_emplace(name, static_cast<std::uint32_t>(metric_.inputs.size()));
            if (is_new) {
                metric_.inputs.push_back({std::string(name),
                                          replace_all(replace_all(name, "\\", ""), "@", "/"),
                                          quantity.line});
            }
            nodes[i].input = place->second;
            metric_.inputs[place->second].is_optional |= function == "has_event";
        }
    }

    void link_aliases(Quantity& quantity) {
        std::map<std::string_view, std::uint32_t> places;
        for (const Input& input : metric_.inputs) {
            const auto [place, is_new] = places.try_emplace(
                input.variable, static_cast<std::uint32_t>(&input - metric_.inputs.data()));
            if (!is_new && metric_.inputs[place->second].event != input.event) {
                report(FlawKind::syntax, input.variable, input.line,
                       fmt::format("The alias {} is given to both {} and {}.", input.variable,
                                   metric_.inputs[place->second].event, input.event));
            }
        }
        std::set<std::string_view> undefined;
        for (Node& node : quantity.formula.nodes) {
            const std::string_view name = quantity.formula.token(node);
            const auto place = node.op == Op::name ? places.find(name) : places.end();
            if (place != places.end() &&
                metric_.inputs[place->second].event == "DURATIONTIMEINMILLISECONDS") {
                node.op = Op::seconds;
                node.value = 1e3;
            }
            if (place != places.end()) {
                node.input = place->second;
            } else if (node.op == Op::name && undefined.insert(name).second) {
                report(
                    FlawKind::undefined, name, quantity.line,
                    fmt::format(
                        "The formula uses {}, but none of its events and constants has that alias.",
                        name));
            }
        }
    }

    Sheet& sheet_;
    Definition& metric_;
};

class MetricReader {
public:
    MetricReader(Sheet& sheet, const char* start, std::string_view core_pmu)
        : sheet_(sheet), counted_to_(start), core_pmu_(core_pmu) {}

    void read(ondemand::document& document) {
        if (document.type() == json_type::array) {
            read_entries(document.get_array());
            return;
        }
        sheet_.source = Source::intel;
        for (ondemand::field field : document.get_object()) {
            const std::string_view key = field.unescaped_key();
            const json_type type = field.value().type();
            if (key == "Metrics" && type == json_type::array) {
                read_entries(field.value().get_array());
            } else if (key == "Header" && type == json_type::object) {
                sheet_.version = read_entry(field.value().get_object(), false)["Version"].text;
            }
        }
    }

private:
    unsigned line_of(ondemand::value& value) {
        const char* place = value.raw_json_token().data();
        const std::string_view passed(counted_to_, place);
        line_ += line_at(passed, passed.size()) - 1;
        counted_to_ = place;
        return line_;
    }

    void read_entries(ondemand::array entries) {
        for (ondemand::value entry : entries) {
            if (entry.type() == json_type::object) {
                add(read_entry(entry.get_object(), true));
                check_entry_count(sheet_.definitions.size(), {sheet_.path, line_});
            }
        }
    }

    MetricEntry read_entry(ondemand::object object, bool is_metric) {
        constexpr std::size_t usual_fields = 16;
        MetricEntry entry;
        entry.fields.reserve(usual_fields);
        for (ondemand::field field : object) {
            const std::string_view key = trim(field.unescaped_key().value());
            ondemand::value value = field.value();
            const json_type type = value.type();
            if (type == json_type::string) {
                const unsigned line = line_of(value);
                const bool is_verbatim = !contains(value.raw_json_token(), "\\");
                entry.fields.emplace_back(
                    key, Placed{trim(value.get_string().value()), line, is_verbatim});
            } else if (is_metric && type == json_type::object && key == "Threshold") {
                entry.fields.emplace_back("MetricThreshold",
                                          read_entry(value.get_object(), false)["Formula"]);
            } else if (is_metric && type == json_type::array &&
                       (key == "Events" || key == "Constants")) {
                read_inputs(value.get_array(), key == "Constants", entry);
            }
        }
        return entry;
    }

    void read_inputs(ondemand::array items, bool are_constants, MetricEntry& entry) {
        for (ondemand::value item : items) {
            if (item.type() == json_type::object) {
                const MetricEntry input = read_entry(item.get_object(), false);
                entry.inputs.push_back({std::string(input["Alias"].text),
                                        std::string(input["Name"].text), input["Name"].line,
                                        are_constants});
                check_entry_count(entry.inputs.size(), {sheet_.path, line_});
            }
        }
    }

    /// Gives an entry with an ArchStdEvent the keys that it lacks.
    void inherit(MetricEntry& entry) {
        const Placed reference = entry["ArchStdEvent"];
        if (!standard_) {
            standard_ = loaders::read_standard_metrics(sheet_.path);
        }
        if (const auto found = standard_->find(name_key(reference.text));
            found != standard_->end()) {
            MetricEntry inherited;
            for (const auto& [key, text] : found->second) {
                inherited.fields.emplace_back(key, Placed{text, reference.line, false});
            }
            entry.fields.insert(entry.fields.begin(), inherited.fields.begin(),
                                inherited.fields.end());
        }
    }

    void add(MetricEntry entry) {
        if (entry.has("ArchStdEvent")) {
            inherit(entry);
        }
        const bool is_intel = entry.has("Formula") && !entry.has("MetricExpr");
        const Placed name = entry.has("MetricName") ? entry["MetricName"] : entry["EventName"];
        if (name.text.empty() || (!is_intel && !entry.has("MetricExpr"))) {
            return;
        }
        if (sheet_.definitions.empty()) {
            sheet_.source = is_intel ? Source::intel : sheet_.source;
            sheet_.dialect = is_intel ? Dialect::intel : Dialect::perf;
        }
        const std::string_view unit = entry["Unit"].text;
        Definition& metric = sheet_.definitions.emplace_back(Definition{
            .name = std::string(name.text),
            .perf_name =
                is_intel && entry["Category"].text == "TMA" ? "tma_" + to_lower(name.text) : "",
            .description = std::string(entry["BriefDescription"].text),
            .core_pmu = std::string(is_core_pmu(unit) ? unit : core_pmu_),
            .line = name.line,
            .inputs = is_intel ? std::move(entry.inputs) : std::vector<Input>{}});
        metric.section = metric.core_pmu;
        for (const std::string_view group : words(entry["MetricGroup"].text, "; ")) {
            metric.metric_groups.emplace_back(group);
        }
        MetricBuilder builder(sheet_, metric);
        builder.add_formula(entry[is_intel ? "Formula" : "MetricExpr"],
                            entry[is_intel ? "UnitOfMeasure" : "ScaleUnit"].text);
        // Some of Intel's thresholds are prose for people: "metric_TMA_Retiring(%) >0.75".
        const std::string_view threshold = entry["MetricThreshold"].text;
        if (!threshold.empty() && !(is_intel && contains(threshold, "metric_"))) {
            builder.parse(entry["MetricThreshold"], "threshold");
        }
    }

    Sheet& sheet_;
    const char* counted_to_;
    std::string_view core_pmu_;
    unsigned line_ = 1;
    std::optional<loaders::StandardMetrics> standard_;
};

} // namespace

bool looks_like_metrics(std::string_view text) {
    // Without the opening quote, at each of which a search would stop.
    return (contains(text, "MetricName\"") && contains(text, "Formula\"")) ||
           contains(text, "MetricExpr\"");
}

Sheet read_metrics(const TextFile& file, std::string_view core_pmu) {
    Sheet sheet{.source = Source::perf,
                .kind = Kind::metric,
                .dialect = Dialect::perf,
                .name = std::filesystem::path(file.name).filename(),
                .path = file.name};
    const simdjson::padded_string text(file.text);
    const std::size_t start = std::min(find_json_start(file.text), text.size());
    try {
        thread_local ondemand::parser parser;
        ondemand::document document =
            parser.iterate(text.data() + start, text.size() - start,
                           text.size() - start + simdjson::SIMDJSON_PADDING);
        MetricReader(sheet, text.data(), core_pmu).read(document);
    } catch (const simdjson::simdjson_error& error) {
        parse_json(file); // simdjson does not say where the fault is
        throw FileError({file.name}, std::string("malformed JSON: ") + error.what());
    }
    return sheet;
}

} // namespace evcheck::derived
