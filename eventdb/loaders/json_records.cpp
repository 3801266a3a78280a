#include "eventdb/loaders/json_records.hpp"

#include "eventdb/support/error.hpp"
#include "eventdb/support/json.hpp"
#include "eventdb/support/json_limits.hpp"
#include "eventdb/support/text.hpp"

#include <nlohmann/json.hpp>
#include <simdjson.h>

#include <utility>

namespace evcheck::loaders {
namespace {

namespace ondemand = simdjson::ondemand;
using ondemand::json_type;

class Reader {
public:
    Reader(const PaddedText& file, const NameFilter& filter,
           const std::function<void(const Record&)>& visit)
        : file_(file), filter_(filter), visit_(visit), counted_to_(file.text.data()),
          next_escape_(file.text.data()) {}

    JsonHeader read(ondemand::document& document) {
        if (document.type() == json_type::array) {
            header_.is_bare_array = true;
            read_entries(document.get_array());
        } else {
            read_top_object(document.get_object());
        }
        if (const auto rest = document.current_location(); !rest.error()) {
            throw FileError({file_.name, line_of(rest.value_unsafe())},
                            "malformed JSON: more follows the end of the table");
        }
        return header_;
    }

private:
    struct KnownKey {
        std::string_view name;
        std::optional<Field> field;
    };

    unsigned line_of(const char* place) {
        const std::string_view passed(counted_to_, place);
        line_ += line_at(passed, passed.size()) - 1;
        counted_to_ = place;
        return line_;
    }

    /// simdjson steps over a nested value without a look inside. Event files have none.
    void check_whole_file() {
        if (!std::exchange(is_checked_, true)) {
            check_json_limits({file_.name, std::string(file_.text)});
        }
    }

    static std::string_view key_of(ondemand::field& field) {
        const char* start = field.key().raw();
        // The text has been indexed, so every string has its closing quote.
        const char* end = start;
        while (*end != '"') {
            ++end;
        }
        return {start, end};
    }

    std::string_view rest_from(const char* place) const {
        return {place, std::to_address(file_.text.end())};
    }

    /// Most files have few backslashes, so one search serves many strings.
    bool has_escape(std::string_view token) {
        if (next_escape_ < token.data()) {
            const std::string_view rest = rest_from(std::to_address(token.begin()));
            next_escape_ = std::to_address(before_any_of(rest, "\\").end());
        }
        return next_escape_ < std::to_address(token.end());
    }

    /// Copies nothing unless the string has escapes.
    std::string_view text_of(ondemand::value value) {
        const std::string_view token = trim(value.raw_json_token());
        if (token.starts_with('"')) {
            return has_escape(token) ? value.get_string().value()
                                     : token.substr(1, token.size() - 2);
        }
        if (token.starts_with('[') || token.starts_with('{')) {
            check_whole_file();
            // A list such as [0, 1] for "0,1"; anything else then fails to read as a value.
            const std::string_view whole = trim(simdjson::to_json_string(value).value());
            return token[0] == '[' ? whole.substr(1, whole.rfind(']') - 1) : whole;
        }
        const bool is_scalar = token == "true" || token == "false" || token == "null" ||
                               value.get_double().error() == simdjson::SUCCESS;
        if (!is_scalar) {
            throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
        }
        return token;
    }

    void read_top_object(ondemand::object object) {
        for (ondemand::field field : object) {
            const std::string_view key = trim(key_of(field));
            const json_type type = field.value().type();
            if (equals_ignoring_case(key, "Header") && type == json_type::object) {
                read_header(field.value().get_object());
            } else if (type == json_type::array && (equals_ignoring_case(key, "Events") ||
                                                    equals_ignoring_case(key, "Metrics"))) {
                read_entries(field.value().get_array());
            } else if (type == json_type::array || type == json_type::object) {
                check_whole_file();
            }
        }
    }

    void read_header(ondemand::object object) {
        for (ondemand::field field : object) {
            const std::string_view key = trim(key_of(field));
            if (equals_ignoring_case(key, "Info")) {
                header_.info = text_of(field.value());
            } else if (equals_ignoring_case(key, "Version")) {
                header_.version = trim(text_of(field.value()));
            }
        }
    }

    void read_entries(ondemand::array entries) {
        header_.has_entries = true;
        for (ondemand::value entry : entries) {
            record_.clear();
            place_ = entry.raw_json_token().data();
            if (entry.type() != json_type::object) {
                check_whole_file();
                record_.fault = "the entry is not an object";
            } else if (!read_record(entry.get_object())) {
                continue;
            }
            record_.line = line_of(place_);
            visit_(record_);
        }
    }

    /// Stops, and returns false, at the name or the code of an event that is not wanted.
    bool read_record(ondemand::object object) {
        std::size_t position = 0;
        for (ondemand::field field : object) {
            // Entries list their keys in one order, so the previous entry has the answer.
            KnownKey& known = known_keys_.at(position++ % known_keys_.size());
            const std::string_view rest = rest_from(field.key().raw());
            if (!rest.starts_with(known.name) || rest[known.name.size()] != '"') {
                known = {key_of(field), parse_field(key_of(field))};
            }
            const std::string_view key = rest.substr(0, known.name.size());
            if (!known.field && equals_ignoring_case(key, "Events") &&
                field.value().type() == json_type::array) {
                read_metric_events(field.value().get_array());
                continue;
            }
            const std::string_view text = text_of(field.value());
            if ((known.field == Field::event_name && !is_wanted(text)) ||
                (known.field == Field::event_code && !has_wanted_code(text))) {
                return false;
            }
            if (known.field == Field::event_name || known.field == Field::metric_name ||
                known.field == Field::standard_event) {
                place_ = key.data();
            }
            record_.set(known.field, key, text);
        }
        return true;
    }

    /// Siblings stand together, so most names get the answer of the one before.
    bool is_wanted(std::string_view name) {
        const std::string_view family = name.substr(0, name.find('.'));
        if (family != last_family_) {
            last_family_ = family;
            last_family_is_wanted_ = filter_.passes(family);
        }
        return last_family_is_wanted_;
    }

    /// Of a list of codes, the first is the entry's own.
    bool has_wanted_code(std::string_view codes) const {
        if (filter_.passes_all_codes()) {
            return true;
        }
        const auto code = parse_number(codes.substr(0, codes.find(',')));
        return !code || filter_.passes_code(*code);
    }

    void read_metric_events(ondemand::array events) {
        for (ondemand::value event : events) {
            if (event.type() != json_type::object) {
                record_.metric_events.push_back(text_of(event));
                continue;
            }
            for (ondemand::field field : event.get_object()) {
                if (equals_ignoring_case(key_of(field), "Name")) {
                    record_.metric_events.push_back(text_of(field.value()));
                }
            }
        }
    }

    const PaddedText& file_;
    const NameFilter& filter_;
    const std::function<void(const Record&)>& visit_;
    const char* counted_to_;
    const char* next_escape_;
    const char* place_ = nullptr; // of the current entry's name, or else of its start
    std::string_view last_family_;
    bool last_family_is_wanted_ = true;
    bool is_checked_ = false;
    unsigned line_ = 1;
    JsonHeader header_;
    Record record_;
    std::array<KnownKey, 64> known_keys_{};
};

} // namespace

JsonHeader read_json_records(const PaddedText& file, const NameFilter& filter,
                             const std::function<void(const Record&)>& visit) {
    const std::string_view text = file.text;
    const std::size_t start = std::min(find_json_start(text), text.size());
    // Kept between files: mapping its buffers afresh costs more than parsing.
    thread_local ondemand::parser parser;
    try {
        ondemand::document document =
            parser.iterate(text.data() + start, text.size() - start, file.readable - start);
        return Reader(file, filter, visit).read(document);
    } catch (const simdjson::simdjson_error& error) {
        parse_json({file.name, std::string(text)}); // simdjson does not say where the fault is
        throw FileError({file.name}, std::string("malformed JSON: ") + error.what());
    }
}

} // namespace evcheck::loaders
