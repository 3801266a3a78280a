// LIKWID's event lists, written so that its perl/gen_events.pl takes every line.
#include "eventdb/extra_registers.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/hardware/target.hpp"
#include "eventdb/loaders/likwid_numbers.hpp"
#include "eventdb/support/text.hpp"
#include "validator/fix/patch_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace evcheck::fix {
namespace {

using LineWords = std::vector<std::string_view>;
/// Without "EVENT_OPTION_". One that is 0 is not written.
using OptionValues = std::map<std::string, std::uint64_t, std::less<>>;

constexpr std::string_view event_keyword = "EVENT_";
constexpr std::string_view umask_keyword = "UMASK_";
constexpr std::string_view defaults_keyword = "DEFAULT_OPTIONS_";
constexpr std::string_view option_keyword = "EVENT_OPTION_";

std::string likwid_hex(std::uint64_t value) {
    return hex_literal(value, 2, true);
}

/// What the entry's line, and the options in force for it, are to hold.
struct LikwidValues {
    std::uint64_t code = 0;
    std::vector<std::uint64_t> numbers; // the umask and the columns after it
    OptionValues options;

    void set_column(std::size_t column, std::uint64_t value) {
        numbers.resize(3); // the generator takes one number or three
        numbers.at(column + 1) = value;
    }
};

/// Puts a value where the entry's box takes it; false if it takes no such value.
bool place_in_box(const Event& entry, std::string_view meaning, std::uint64_t value,
                  LikwidValues& values) {
    for (const DataRow& box : hardware::facts_for("likwid_boxes.txt", entry.table->cpus.front())) {
        if (box.text("PMU") != entry.pmu) {
            continue;
        }
        for (const std::string_view option : box.list("options")) {
            if (const LineWords sides = split(option, '='); sides.back() == meaning) {
                values.options[std::string(sides.front())] = value;
                return true;
            }
        }
        const auto columns = box.list("columns after the umask");
        if (const auto column = std::ranges::find(columns, meaning); column != columns.end()) {
            values.set_column(static_cast<std::size_t>(column - columns.begin()), value);
            return true;
        }
    }
    return false;
}

/// A core entry with three numbers has its modifiers there: bits 16 to 23 of the event select, and
/// the threshold.
void place_modifier(const Event& entry, Field field, std::uint64_t value, LikwidValues& values) {
    struct Modifier {
        std::string_view option;
        std::uint64_t bit;
    };
    static const std::map<Field, Modifier> modifiers{{Field::cmask, {"THRESHOLD", 0}},
                                                     {Field::edge, {"EDGE", 0x04}},
                                                     {Field::any_thread, {"ANYTHREAD", 0x20}},
                                                     {Field::invert, {"INVERT", 0x80}}};
    const auto [option, bit] = modifiers.at(field);
    if (!entry.is_core() || values.numbers.size() < 3 || entry.encoding.extra != 0 ||
        values.options.contains(option)) {
        values.options[std::string(option)] = value;
    } else if (field == Field::cmask) {
        values.numbers[2] = value;
    } else {
        values.numbers[1] = (values.numbers[1] & ~bit) | (value != 0 ? bit : 0);
    }
}

bool place_extra(const Event& entry, std::uint64_t value, LikwidValues& values) {
    if (!entry.is_core()) {
        return false;
    }
    if (entry.key.starts_with("OFFCORE_RESPONSE")) {
        const std::uint64_t requests = offcore_request_mask(entry.table->cpus.front());
        values.options["MATCH0"] = value & requests;
        values.options["MATCH1"] = value >> std::countr_one(requests);
    } else if (values.options.contains("MATCH0")) {
        values.options["MATCH0"] = value;
    } else if (values.numbers.size() == 3 && values.numbers[1] == 0) {
        values.numbers[2] = value;
    } else {
        return false;
    }
    return true;
}

/// A code on another counter is left to the second lint, which refuses it.
bool place_number(const CpuId& cpu, std::uint64_t code, LikwidValues& values) {
    const auto written = loaders::likwid_entry_for(cpu, code);
    if (written) {
        values.code = written->code;
        values.numbers.front() = written->umask;
        if (!written->columns.empty() || values.numbers.size() > 1) {
            values.set_column(0, written->columns.empty() ? 0 : written->columns.front());
        }
    }
    return written.has_value();
}

bool place_field(const Event& entry, Field field, const Code& wanted, LikwidValues& values) {
    if (const CpuId& cpu = entry.table->cpus.front(); hardware::has_numbered_events(cpu)) {
        return field == Field::event && place_number(cpu, wanted[field], values);
    }
    // On AMD the upper bits are part of the code and of the umask.
    const bool is_whole = entry.table->cpus.front().vendor != Vendor::intel || entry.is_core();
    const auto split_off = [&](std::uint64_t& low, std::string_view extension) {
        const std::uint64_t upper = is_whole ? 0 : wanted[field] >> 8U;
        const bool was_folded = low > 0xff;
        low = is_whole ? wanted[field] : wanted[field] & 0xffU;
        return is_whole || (!was_folded && upper == code_of(entry)[field] >> 8U) ||
               place_in_box(entry, extension, upper, values) || upper == 0;
    };
    switch (field) {
    case Field::event:
        return split_off(values.code, "ext");
    case Field::umask:
        return split_off(values.numbers.front(), "umask_ext");
    case Field::cmask:
    case Field::edge:
    case Field::invert:
    case Field::any_thread:
        place_modifier(entry, field, wanted[field], values);
        return true;
    case Field::port_mask:
    case Field::fc_mask:
        return place_in_box(entry, field == Field::fc_mask ? "fc" : "port", wanted[field],
                            values) ||
               place_in_box(entry, "port_and_fc",
                            (wanted[Field::fc_mask] << 16U) | (wanted[Field::port_mask] << 4U),
                            values);
    case Field::extra:
        return place_extra(entry, wanted[field], values);
    default:
        return false;
    }
}

class LikwidWriter final : public PatchWriter {
public:
    explicit LikwidWriter(const SourceText& text) : text_(text) {
        unsigned event = 0;
        unsigned defaults = 0;
        for (unsigned line = 1; line <= text.lines(); ++line) {
            event = name_on(line, event_keyword).empty() ? event : line;
            defaults = name_on(line, defaults_keyword).empty() ? defaults : line;
            if (const std::string_view name = name_on(line, umask_keyword); !name.empty()) {
                above_[line] = {event, defaults};
                last_entry_[event] = line;
                // The latest defaults go to every name that contains theirs.
                if (defaults != 0 && contains(name, name_on(defaults, defaults_keyword))) {
                    users_[defaults].insert(line);
                }
            }
        }
    }

    Splices correct(const Repair& repair) const override {
        const unsigned line = repair.location.line;
        if (!above_.contains(line) || above_.at(line).event == 0) {
            throw Unwritable("the entry has no UMASK_ line below an EVENT_ line");
        }
        const LikwidValues written = values_at(line);
        LikwidValues values = written;
        for (const auto& [field, correction] : repair.fields) {
            if (!place_field(*repair.entry, field, repair.wanted(), values)) {
                refuse_field("LIKWID's list", field);
            }
        }
        std::erase_if(values.options, [&](const auto& option) {
            const auto old = written.options.find(option.first);
            return option.second == 0 && (old == written.options.end() || old->second != 0);
        });
        Splices splices;
        if (repair.fields.contains(Field::event)) {
            write_code(repair, values.code, splices);
        }
        write_numbers(line, values.numbers, splices);
        if (values.options != written.options) {
            write_options(repair, values.options, splices);
        }
        return splices;
    }

    /// An EVENT_ line with one number, below one of the same name, was meant as its UMASK_ line.
    Splices respell(unsigned line) const override {
        const LineWords parts = words_on(line);
        const std::string_view name = name_on(line, event_keyword);
        if (parts.size() != 2 || name.empty() || line == 1 ||
            name != name_on(line - 1, event_keyword)) {
            return PatchWriter::respell(line);
        }
        return {text_.replace(parts[0], fmt::format("{}{}", umask_keyword, name))};
    }

private:
    struct LinesAbove {
        unsigned event = 0;
        unsigned defaults = 0;
    };

    LineWords words_on(unsigned line) const {
        const std::string_view text = text_.line(line);
        return words(text.substr(0, text.find('#')));
    }

    std::string_view name_on(unsigned line, std::string_view keyword) const {
        const LineWords parts = words_on(line);
        return parts.size() > 1 && parts[0].starts_with(keyword) ? parts[0].substr(keyword.size())
                                                                 : std::string_view();
    }

    const std::set<unsigned>& users_of(unsigned defaults) const {
        static const std::set<unsigned> none;
        return users_.contains(defaults) ? users_.at(defaults) : none;
    }

    std::string_view option_list(unsigned line) const {
        const LineWords parts = words_on(line);
        return {parts[1].begin(), parts.back().end()};
    }

    OptionValues options_on(unsigned line) const {
        OptionValues options;
        for (const std::string_view option : words(option_list(line), ",| ")) {
            const LineWords sides = split(option, '=');
            options[replace_all(sides[0], option_keyword, "")] =
                parse_number(sides.back()).value_or(0);
        }
        return options;
    }

    LikwidValues values_at(unsigned line) const {
        const auto [event, defaults] = above_.at(line);
        LikwidValues values{parse_number(words_on(event)[1]).value_or(0)};
        const LineWords parts = words_on(line);
        std::transform(parts.begin() + 1, parts.end(), std::back_inserter(values.numbers),
                       [](std::string_view part) { return parse_number(part).value_or(0); });
        if (users_of(defaults).contains(line)) {
            values.options = options_on(defaults);
        }
        return values;
    }

    void write_number(std::string_view word, std::uint64_t value, Splices& splices) const {
        const bool is_built = word.find_first_of("abcdef") == std::string_view::npos;
        if (parse_number(word) != value || !is_built) {
            splices.insert(text_.replace(word, likwid_hex(value)));
        }
    }

    void write_numbers(unsigned line, const std::vector<std::uint64_t>& numbers,
                       Splices& splices) const {
        const LineWords parts = words_on(line);
        std::string more;
        for (std::size_t i = 0; i < numbers.size(); ++i) {
            if (i + 1 < parts.size()) {
                write_number(parts[i + 1], numbers[i], splices);
            } else {
                more += ' ' + likwid_hex(numbers[i]);
            }
        }
        if (!more.empty()) {
            splices.insert(text_.append(parts.back(), more));
        }
    }

    /// An entry whose siblings keep their code gets an EVENT_ line of its own.
    void write_code(const Repair& repair, std::uint64_t code, Splices& splices) const {
        const unsigned line = repair.location.line;
        const unsigned event = above_.at(line).event;
        const std::string_view shared = text_.line(event);
        const std::string_view word = words_on(event)[1];
        if (repair.moves_family || parse_number(word) == code) {
            write_number(word, code, splices);
            return;
        }
        splices.insert(text_.insert_above(
            line, fmt::format("{}{}{}", std::string_view(shared.begin(), word.begin()),
                              likwid_hex(code), std::string_view(word.end(), shared.end()))));
        if (last_entry_.at(event) != line) {
            splices.insert(text_.insert_below(line, shared));
        }
    }

    /// Keeps the order and the spelling of the options that stay.
    static std::string spell_options(OptionValues options, std::string_view old_list) {
        std::vector<std::string> parts;
        const auto spelt = [](const auto& option) {
            return fmt::format("{}{}={}", option_keyword, option.first,
                               hex_literal(option.second, 1, true));
        };
        for (const std::string_view old : words(old_list, ",| ")) {
            const LineWords sides = split(old, '=');
            if (const auto kept = options.find(replace_all(sides[0], option_keyword, ""));
                kept != options.end()) {
                parts.push_back(parse_number(sides.back()) == kept->second ? std::string(old)
                                                                           : spelt(*kept));
                options.erase(kept);
            }
        }
        std::ranges::transform(options, std::back_inserter(parts), spelt);
        return join(parts, ",");
    }

    void write_options(const Repair& repair, const OptionValues& options, Splices& splices) const {
        const unsigned line = repair.location.line;
        const auto [event, defaults] = above_.at(line);
        const std::set<unsigned>& users = users_of(defaults);
        const bool is_unused = defaults > event && users.empty();
        if (is_unused && (defaults + 1 == line || options_on(defaults) == options)) {
            // The line was meant for the entry or for its family, and has the name wrong.
            const std::string_view key = name_on(defaults, defaults_keyword);
            const std::string& family = repair.entry->family;
            const bool means_family = edit_distance(key, family) < edit_distance(key, repair.name);
            splices.insert(text_.replace(key, means_family ? family : repair.name));
        } else if (users != std::set{line}) {
            const std::string head = fmt::format("{}{} ", defaults_keyword, repair.name);
            const auto column = words_on(line)[1].begin() - text_.line(line).begin();
            splices.insert(text_.insert_above(
                line, fmt::format("{:<{}}{}", head, column, spell_options(options, ""))));
            if (users.upper_bound(line) != users.end()) {
                splices.insert(text_.insert_below(line, text_.line(defaults)));
            }
            return;
        }
        if (options.empty()) {
            splices.insert(text_.replace(
                {text_.line(defaults).begin(), text_.line(defaults + 1).begin()}, ""));
        } else if (options != options_on(defaults)) {
            const std::string_view list = option_list(defaults);
            splices.insert(text_.replace(list, spell_options(options, list)));
        }
    }

    const SourceText& text_;
    std::map<unsigned, LinesAbove> above_;         // by UMASK_ line
    std::map<unsigned, unsigned> last_entry_;      // by EVENT_ line
    std::map<unsigned, std::set<unsigned>> users_; // by DEFAULT_OPTIONS_ line
};

} // namespace

std::unique_ptr<PatchWriter> make_likwid_writer(const SourceText& text) {
    return std::make_unique<LikwidWriter>(text);
}

} // namespace evcheck::fix
