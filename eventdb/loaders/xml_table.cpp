// Windows WPR profiles, Intel's EDP metrics, tiptop's configuration, and Intel's fields as XML.
#include "eventdb/cpu_models.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/loaders/formats.hpp"
#include "eventdb/loaders/record_events.hpp"
#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>
#include <pugixml.hpp>

#include <algorithm>
#include <map>

namespace evcheck::loaders {
namespace {

// pugixml needs about 64 bytes for each element and attribute.
constexpr std::ptrdiff_t max_tags_and_attributes = 4'000'000;

bool is_named(pugi::xml_node node, std::string_view name) {
    const std::string_view own = node.name();
    return equals_ignoring_case(own.substr(own.find(':') + 1), name);
}

/// An attribute's or else a child element's text.
std::string_view value_of(pugi::xml_node node, std::string_view name) {
    for (const pugi::xml_attribute attribute : node.attributes()) {
        if (equals_ignoring_case(attribute.name(), name)) {
            return trim(attribute.value());
        }
    }
    for (const pugi::xml_node child : node.children()) {
        if (is_named(child, name)) {
            return trim(child.text().get());
        }
    }
    return {};
}

class XmlLoader {
public:
    XmlLoader(const LoadContext& context, const TextFile& file, const TableOrigin& origin)
        : context_(context), file_(file), origin_(origin) {
        origin_.source = Source::xml;
    }

    Tables load() {
        const std::string_view text = file_.text;
        if (std::ranges::count_if(text, [](char c) { return c == '<' || c == '='; }) >
            max_tags_and_attributes) {
            throw FileError({file_.name}, fmt::format("beyond the limit of {} tags and attributes",
                                                      max_tags_and_attributes));
        }
        // A mail's "<name@host>" above the XML is no tag.
        start_ = trim(text).starts_with('<') ? 0 : std::min(text.find("\n<"), text.find('<'));
        if (const std::size_t declared = text.find("<?xml"); declared != std::string_view::npos) {
            start_ = declared;
        }
        // pugixml skips a DOCTYPE: it expands no entity of the file's own and opens no other file.
        pugi::xml_document document;
        const pugi::xml_parse_result parsed = document.load_buffer(
            text.data() + start_, text.size() - start_, pugi::parse_default, pugi::encoding_utf8);
        if (!parsed) {
            throw FileError({file_.name, line_of(parsed.offset)},
                            fmt::format("malformed XML: {}", parsed.description()));
        }
        visit_children(document.root(), 0);
        if (builders_.empty()) {
            throw NotATable({file_.name, 1},
                            "XML, but not an event table: it has no ProfileSource, "
                            "raw counter, metric or element with an EventName");
        }
        Tables tables;
        for (auto& [cpus, builder] : builders_) {
            finish_records(builder);
            if (is_needed(context_.request, builder.table().cpus)) {
                tables.push_back(builder.finish());
            }
        }
        return tables;
    }

private:
    unsigned line_of(std::ptrdiff_t offset) {
        const std::size_t at =
            std::min(start_ + static_cast<std::size_t>(std::max<std::ptrdiff_t>(offset, 0)),
                     file_.text.size());
        if (at >= counted_to_) {
            line_ +=
                line_at(std::string_view(file_.text).substr(counted_to_), at - counted_to_) - 1;
            counted_to_ = at;
        }
        return line_;
    }

    /// One table for each set of CPUs; with none, those of the file as a whole.
    TableBuilder& builder_for(const std::vector<CpuId>& cpus) {
        constexpr std::size_t most_tables = 1000;
        auto found = builders_.find(cpus);
        if (found == builders_.end() && builders_.size() == most_tables) {
            throw FileError({file_.name, line_},
                            fmt::format("beyond the limit of {} sets of CPUs", most_tables));
        }
        if (found == builders_.end()) {
            TableOrigin origin = origin_;
            origin.cpus = cpus.empty() ? origin.cpus : std::vector<CpuId>{};
            place(origin, context_.request, cpus.empty() ? cpus_of_intel_header(info_) : cpus);
            if (!choose_core_by_file_name(origin)) {
                origin.core_pmu = "cpu_core";
            }
            found = builders_.try_emplace(cpus, context_, std::move(origin)).first;
        }
        return found->second;
    }

    void visit_children(pugi::xml_node parent, unsigned depth) {
        for (const pugi::xml_node node : parent.children()) {
            if (node.type() != pugi::node_element) {
                continue;
            }
            const unsigned line = line_of(node.offset_debug());
            if (depth >= max_nesting || ++elements_ > 10 * max_entries) {
                throw FileError(
                    {file_.name, line},
                    fmt::format("beyond the limit of {} levels of nesting or {} elements",
                                max_nesting, 10 * max_entries));
            }
            if (is_named(node, "Header")) {
                info_ = value_of(node, "Info");
                origin_.version = value_of(node, "Version");
            } else if (is_named(node, "ProfileSources")) {
                read_profile(node, line);
            } else if (!value_of(node, "EventName").empty() ||
                       !value_of(node, "EventCode").empty() ||
                       !value_of(node, "MATRIX_VALUE").empty()) {
                read_fields(node, line);
            } else if (is_named(node, "metric")) {
                read_metric(node);
            } else if (is_named(node, "counter")) {
                read_tiptop_counter(node, line);
            } else {
                visit_children(node, depth + 1);
            }
        }
    }

    void read_fields(pugi::xml_node node, unsigned line) {
        Record record;
        record.line = line;
        for (const pugi::xml_attribute attribute : node.attributes()) {
            record.set(parse_field(attribute.name()), attribute.name(), attribute.value());
        }
        for (const pugi::xml_node child : node.children()) {
            record.set(parse_field(child.name()), child.name(), child.text().get());
        }
        add_record(builder_for({}), record);
    }

    void read_metric(pugi::xml_node metric) {
        TableBuilder& builder = builder_for({});
        const std::string name(value_of(metric, "name").substr(0, 200));
        for (const pugi::xml_node child : metric.children()) {
            if (is_named(child, "event")) {
                const unsigned line = line_of(child.offset_debug());
                builder.count_entry(line);
                builder.table().metric_references.push_back(
                    {name, std::string(trim(child.text().get())), line});
            }
        }
    }

    std::vector<CpuId> profile_cpus(pugi::xml_node profile, unsigned line) const {
        const std::string_view stepping = value_of(profile, "Stepping");
        const auto family = parse_number(value_of(profile, "Family"));
        const auto model = parse_number(value_of(profile, "Model"));
        if (value_of(profile, "Family").empty() && value_of(profile, "Model").empty()) {
            return {};
        }
        const std::string_view maker = value_of(profile, "Architecture");
        const std::string id = fmt::format(
            "{}-{}-{:X}{}", equals_ignoring_case(maker, "AMD") ? "AuthenticAMD" : "GenuineIntel",
            family.value_or(0), model.value_or(0),
            stepping.empty() ? "" : fmt::format("-{:X}", parse_number(stepping).value_or(0xff)));
        if (!family || !model || !parse_cpu_id(id) || starts_with_ignoring_case(maker, "ARM")) {
            throw FileError({file_.name, line}, "Architecture, Family, Model and Stepping do not "
                                                "name an x86 CPU in decimal numbers");
        }
        std::vector<CpuId> cpus = select_cpus(id);
        // One stepping stands for its model: Cascade Lake has several.
        if (const CpuModel* known = find_model(cpus[0]); known != nullptr && cpus[0].stepping) {
            cpus.insert(cpus.end(), known->ids.begin(), known->ids.end());
        }
        return cpus;
    }

    void read_profile(pugi::xml_node profile, unsigned line) {
        TableBuilder& builder = builder_for(profile_cpus(profile, line));
        for (const pugi::xml_node source : profile.children()) {
            if (is_named(source, "ProfileSource")) {
                read_profile_source(builder, source, line_of(source.offset_debug()));
            }
        }
    }

    static void read_profile_source(TableBuilder& builder, pugi::xml_node source, unsigned line) {
        builder.count_entry(line);
        const std::string_view name = value_of(source, "Name");
        const std::string_view unit = value_of(source, "Unit");
        const std::string_view extended = value_of(source, "ExtendedBits");
        const auto code = parse_number(value_of(source, "Event"));
        const auto umask = unit.empty() ? 0 : parse_number(unit);
        // Four two-digit fields: cmask, invert, any, edge.
        const auto bits = extended.empty() ? 0 : parse_hex(extended);
        if (name.empty() || !code || !umask || !bits || (*bits & ~std::uint64_t{0xff010101}) != 0) {
            builder.report(ProblemKind::malformed, line, name,
                           "a ProfileSource needs a Name, numbers in Event and Unit, and "
                           "ExtendedBits of the form CCIIAAEE");
            return;
        }
        const std::uint64_t cmask = *bits >> 24;
        if (cmask >= 0x10 && (cmask & 0xf) <= 9 && cmask >> 4 <= 9) {
            builder.report(ProblemKind::unsupported, line, name,
                           "the cmask in ExtendedBits could be decimal or hex; read as hex");
        }
        builder.pack_and_add({.line = line,
                              .name = std::string(name),
                              .pmu = builder.table().core_pmu,
                              .description = std::string(value_of(source, "Description")),
                              .encoding = {.event = *code,
                                           .umask = *umask,
                                           .cmask = cmask,
                                           .edge = (*bits & 1) != 0,
                                           .invert = (*bits >> 16 & 1) != 0,
                                           .any_thread = (*bits >> 8 & 1) != 0}});
    }

    /// Only raw counters are encodings; the others name the kernel's generic events.
    void read_tiptop_counter(pugi::xml_node counter, unsigned line) {
        const std::string_view architecture = value_of(counter, "arch");
        if (!contains_ignoring_case(value_of(counter, "type"), "RAW") ||
            (!architecture.empty() && !starts_with_ignoring_case(architecture, "x86"))) {
            return;
        }
        std::vector<CpuId> cpus;
        for (const std::string_view model : words(value_of(counter, "model"), "; ")) {
            if (!parse_cpu_id(model)) {
                throw FileError({file_.name, line},
                                fmt::format("'{}' is not a model such as 06_2A", model));
            }
            const std::vector<CpuId> own = select_cpus(model);
            cpus.insert(cpus.end(), own.begin(), own.end());
        }
        TableBuilder& builder = builder_for(cpus);
        builder.count_entry(line);
        Event event{.line = line,
                    .name = std::string(value_of(counter, "alias")),
                    .pmu = builder.table().core_pmu};
        const auto config = parse_number(value_of(counter, "config"));
        if (!config || event.name.empty()) {
            builder.report(ProblemKind::malformed, line, event.name,
                           "a raw counter needs an alias and a number in config");
            return;
        }
        event.raw.config = *config & ~control_bits;
        event.encoding = unpack(event.raw, builder.layout(event.pmu));
        builder.add(std::move(event));
    }

    const LoadContext& context_;
    const TextFile& file_;
    TableOrigin origin_;
    std::string info_;
    std::map<std::vector<CpuId>, TableBuilder> builders_;
    std::size_t start_ = 0;
    std::size_t counted_to_ = 0;
    std::size_t elements_ = 0;
    unsigned line_ = 1;
};

} // namespace

Tables load_xml(const LoadContext& context, const TextFile& file, const TableOrigin& origin) {
    return context.request.wants(Source::xml) ? XmlLoader(context, file, origin).load() : Tables{};
}

} // namespace evcheck::loaders
