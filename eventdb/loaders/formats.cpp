#include "eventdb/loaders/formats.hpp"

#include "eventdb/libpfm/source_tree.hpp"
#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/support/json.hpp"
#include "eventdb/support/text.hpp"

namespace evcheck::loaders {
namespace {

constexpr std::size_t json_padding = 128; // simdjson asks for 64

enum class Format { json, xml, likwid, unknown };

/// The first line that is typical of a format decides, so that a title or mail above does no harm.
Format format_of(std::string_view text) {
    const std::size_t json = find_json_start(text);
    for (std::size_t at = text.find_first_not_of(" \t\n"); at < json;
         at = text.find_first_not_of(" \t\n", text.find('\n', at))) {
        const std::string_view line = text.substr(at, text.find('\n', at) - at);
        if (line.starts_with('<') && !contains(line.substr(0, line.find('>')), "@")) {
            return Format::xml;
        }
        if (starts_with_ignoring_case(line, "EVENT_") ||
            starts_with_ignoring_case(line, "UMASK_")) {
            // In a program, "event_list = []" is no entry.
            const auto parts = words(line);
            if (parts.size() >= 2 && (is_digit(parts[1][0]) || parts[0] == to_upper(parts[0]))) {
                return Format::likwid;
            }
        }
    }
    return json == std::string_view::npos ? Format::unknown : Format::json;
}

} // namespace

PaddedText padded(TextFile& file) {
    file.text.reserve(file.text.size() + json_padding);
    return {file.name, file.text, file.text.capacity()};
}

Tables load_text(const LoadContext& context, TextFile file, TableOrigin origin) {
    origin.path = file.name;
    if (origin.name.empty()) {
        origin.name = file_name_of(file.name);
    }
    switch (format_of(file.text)) {
    case Format::json:
        return load_json(context, padded(file), std::move(origin));
    case Format::xml:
        return load_xml(context, file, origin);
    case Format::likwid:
        return load_likwid(context, file, std::move(origin));
    case Format::unknown:
        break;
    }
    throw NotATable({file.name, 1},
                    "not an event table: expected Intel's, Arm's or perf's JSON, a LIKWID "
                    "event list, XML or a mapfile.csv");
}

Tables load_path(const LoadContext& context, const TableOrigin& origin) {
    if (origin.source == Source::libpfm) {
        return libpfm::load_source_tree(context, origin);
    }
    const auto mapped =
        origin.name.ends_with(".json") ? MappedText::open(origin.path) : std::nullopt;
    if (mapped && format_of(mapped->content().text) == Format::json) {
        return load_json(context, mapped->content(), origin);
    }
    return load_text(context, read_text_file(origin.path), origin);
}

} // namespace evcheck::loaders
