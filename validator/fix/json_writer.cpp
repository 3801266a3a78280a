// Intel's and perf's JSON.
#include "eventdb/extra_registers.hpp"
#include "eventdb/loaders/arm_table.hpp"
#include "eventdb/source_info.hpp"
#include "eventdb/support/text.hpp"
#include "validator/fix/arm_writer.hpp"
#include "validator/fix/patch_writer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace evcheck::fix {
namespace {

struct JsonMember {
    std::string_view key;
    std::string_view value; // without its quotes
    std::string_view whole; // from the key's first quote to the value's end
};

using JsonObject = std::vector<JsonMember>;

/// The string or the bare word that starts at `at`.
std::string_view json_token(std::string_view text, std::size_t at) {
    std::size_t end = at + 1;
    if (text[at] != '"') {
        return text.substr(at, text.find_first_of(",}] \t\r\n", end) - at);
    }
    while (end < text.size() && text[end] != '"') {
        end += text[end] == '\\' ? 2U : 1U;
    }
    return text.substr(at, end + 1 - at);
}

std::string_view unquoted(std::string_view token) {
    return token.size() > 1 && token[0] == '"' ? token.substr(1, token.size() - 2) : token;
}

/// The objects that hold no others, with the places of their members, which no parser gives.
std::vector<JsonObject> scan_objects(std::string_view text) {
    std::vector<JsonObject> objects;
    JsonObject object;
    std::string_view last;
    std::string_view key;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '"' || is_alnum(text[at])) {
            last = json_token(text, at);
            at += last.size() - 1;
            if (!key.empty()) {
                object.push_back({unquoted(key), unquoted(last), {key.begin(), last.end()}});
            }
            key = {};
        } else if (text[at] == ':') {
            key = last;
        } else if (text[at] == '}' && !object.empty()) {
            objects.push_back(std::exchange(object, {}));
        } else if (text[at] == '{' || text[at] == '[') {
            key = {};
            object.resize(text[at] == '{' ? 0 : object.size());
        }
    }
    return objects;
}

const JsonMember* member_of(const JsonObject& object, std::string_view key) {
    const auto found = std::ranges::find_if(object, [&](const JsonMember& member) {
        return equals_ignoring_case(trim(member.key), key);
    });
    return found == object.end() ? nullptr : &*found;
}

/// How a file writes the hexadecimal values of one key.
struct HexHabit {
    std::size_t digits = 0; // the fewest
    int upper_case_lead = 0;

    void add(std::string_view value) {
        if (value.starts_with("0x") && parse_number(value).value_or(0) != 0) {
            value.remove_prefix(2);
            digits = digits == 0 ? value.size() : std::min(digits, value.size());
            upper_case_lead +=
                (to_lower(value) != value ? 1 : 0) - (to_upper(value) != value ? 1 : 0);
        }
    }
};

enum class Notation { hexadecimal, decimal };

struct Setting {
    std::string_view key;
    std::uint64_t value = 0;
    Notation notation = Notation::hexadecimal;
};

std::vector<Setting> settings_for(const Repair& repair, const JsonObject& object, Field field,
                                  std::uint64_t value) {
    using enum Notation;
    const Event& entry = *repair.entry;
    const bool has_columns = source_info(entry.source()).has_byte_umask;
    const auto split_off = [&](std::string_view key, std::string_view upper, Notation notation) {
        return has_columns || member_of(object, upper) != nullptr
                   ? std::vector<Setting>{{key, value & 0xffU}, {upper, value >> 8U, notation}}
                   : std::vector<Setting>{{key, value}};
    };
    switch (field) {
    case Field::event:
        return split_off("EventCode", "ExtSel", decimal);
    case Field::umask:
        // Beside a port or class mask, UMaskExt repeats them and is none of the umask's.
        return entry.encoding.port_mask + entry.encoding.fc_mask != 0
                   ? std::vector<Setting>{{"UMask", value}}
                   : split_off("UMask", "UMaskExt", hexadecimal);
    case Field::cmask:
        return {{"CounterMask", value, decimal}};
    case Field::edge:
        return {{"EdgeDetect", value, decimal}};
    case Field::invert:
        return {{"Invert", value, decimal}};
    case Field::any_thread:
        return {{"AnyThread", value, decimal}};
    case Field::equal:
        return {{"Equal", value, decimal}};
    case Field::port_mask:
        return {{"PortMask", value}};
    case Field::fc_mask:
        return {{"FCMask", value}};
    case Field::msr:
        return {{"MSRIndex", value}};
    default:
        break;
    }
    if (field != Field::extra || !entry.is_core()) {
        refuse_field("JSON", field);
    }
    std::vector<Setting> settings{{"MSRValue", value}};
    const ExtraRegister* extra =
        find_extra_register(entry.table->cpus.front(), entry.pmu, repair.wanted().selector());
    if (entry.msr_indexes.empty() && extra != nullptr) {
        settings.push_back({"MSRIndex", extra->msr});
    }
    return settings;
}

class JsonWriter final : public PatchWriter {
public:
    explicit JsonWriter(const SourceText& text) : text_(text) {
        for (JsonObject& object : scan_objects(text.bytes())) {
            for (const JsonMember& member : object) {
                habits_[member.key].add(member.value);
            }
            if (const JsonMember* name = member_of(object, "EventName")) {
                const unsigned last_line = text.line_of(object.back().value);
                const std::pair place(trim(name->value), last_line);
                objects_.emplace(place, std::move(object));
            }
        }
    }

    Splices correct(const Repair& repair) const override {
        const auto found = objects_.lower_bound({repair.name, repair.location.line});
        if (found == objects_.end() || found->first.first != repair.name) {
            throw Unwritable("the entry is not written as a JSON object of its own");
        }
        const JsonObject& object = found->second;
        Splices splices;
        for (const auto& [field, correction] : repair.fields) {
            const JsonMember* counters = member_of(object, "Counter");
            if (field == Field::counters && counters != nullptr) {
                std::vector<std::string> numbers;
                for (const unsigned bit : bits_of(correction.new_value)) {
                    numbers.push_back(std::to_string(bit));
                }
                splices.insert(text_.replace(counters->value, join(numbers, ",")));
                continue;
            }
            for (const Setting& setting :
                 settings_for(repair, object, field, correction.new_value)) {
                set(object, setting, !source_info(repair.table->source).has_byte_umask, splices);
            }
        }
        return splices;
    }

private:
    std::string spell(const Setting& setting, std::string_view old) const {
        if (setting.notation == Notation::decimal && !old.starts_with("0x")) {
            return std::to_string(setting.value);
        }
        const auto known = habits_.find(setting.key);
        const HexHabit habit = known != habits_.end() ? known->second : HexHabit{};
        HexHabit own;
        own.add(old);
        return hex_literal(
            setting.value, old.starts_with("0x0") && own.digits != 0 ? own.digits : habit.digits,
            (own.upper_case_lead != 0 ? own.upper_case_lead : habit.upper_case_lead) > 0);
    }

    void set(const JsonObject& object, const Setting& setting, bool omits_zero,
             Splices& splices) const {
        const JsonMember* member = member_of(object, setting.key);
        if (member == nullptr) {
            if (setting.value != 0) {
                splices.insert(insertion(object, setting));
            }
            return;
        }
        // Of two values, as in "0xB7, 0xBB", the rules compare the first.
        const std::string_view old = member->value.substr(0, member->value.find(','));
        if (parse_number(old) == setting.value) {
            return;
        }
        if (setting.value == 0 && omits_zero && member != &object.back()) {
            splices.insert(
                text_.replace({member->whole.begin(), std::next(member)->whole.begin()}, ""));
        } else if (member->whole.ends_with('"')) {
            splices.insert(text_.replace(old, spell(setting, old)));
        } else {
            splices.insert(text_.replace(old, std::to_string(setting.value)));
        }
    }

    /// perf keeps its keys in alphabetical order.
    Splice insertion(const JsonObject& object, const Setting& setting) const {
        const JsonMember& model = *member_of(object, "EventName");
        const std::string_view line = text_.line(text_.line_of(model.whole));
        const std::string_view indent(line.begin(), model.whole.begin());
        const std::string gap =
            trim(indent).empty() ? fmt::format("{}{}", text_.line_ending(), indent) : " ";
        const std::string member =
            fmt::format("\"{}{}{}\"", setting.key,
                        std::string_view(model.key.end(), model.value.begin()), spell(setting, ""));
        const auto next = std::ranges::is_sorted(object, {}, &JsonMember::key)
                              ? std::ranges::upper_bound(object, setting.key, {}, &JsonMember::key)
                              : object.begin() + (&model - object.data());
        return next == object.end() ? text_.append(object.back().whole, "," + gap + member)
                                    : text_.replace(next->whole.substr(0, 0), member + "," + gap);
    }

    const SourceText& text_;
    std::map<std::pair<std::string_view, unsigned>, JsonObject> objects_; // by name and last line
    std::map<std::string_view, HexHabit> habits_;
};

} // namespace

std::unique_ptr<PatchWriter> make_json_writer(const SourceText& text) {
    if (loaders::looks_like_arm_table(text.bytes())) {
        return make_arm_writer(text);
    }
    return std::make_unique<JsonWriter>(text);
}

} // namespace evcheck::fix
