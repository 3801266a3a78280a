// libpfm4's lib/events/*.h. The meaning of the members is from its lib/pfmlib_intel_x86.c,
// pfmlib_intel_snbep_unc.c and pfmlib_amd64.c.
#include "eventdb/hardware/target.hpp"
#include "eventdb/layout.hpp"
#include "eventdb/support/text.hpp"
#include "validator/fix/patch_writer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::fix {
namespace {

/// The braces of one event or umask: ".NAME = VALUE, ...".
struct Initializer {
    std::string_view array;
    std::map<std::string_view, std::string_view> members;

    std::string_view operator[](std::string_view name) const {
        const auto found = members.find(name);
        return found == members.end() ? std::string_view() : found->second;
    }
};

/// The text with blanks for the comments and for what strings hold.
std::string code_only(std::string_view text) {
    std::string code(text);
    for (std::size_t at = 0; at < text.size(); ++at) {
        std::size_t end = at;
        if (text[at] == '"') {
            for (end = ++at; end < text.size() && text[end] != '"';) {
                end += text[end] == '\\' ? 2U : 1U;
            }
        } else if (text.substr(at, 2) == "/*") {
            end = std::min(text.find("*/", at + 2), text.size()) + 2;
        } else if (text.substr(at, 2) == "//") {
            end = text.find('\n', at);
        }
        end = std::min(end, text.size());
        const bool is_string =
            at > 0 && code[at - 1] == '"' && end < text.size() && text[end] == '"';
        code.replace(at, end - at, end - at, ' ');
        at = is_string || end == at ? end : end - 1;
    }
    return code;
}

/// By the line of the closing brace.
std::multimap<unsigned, Initializer> scan_initializers(const SourceText& text) {
    const std::string blanked = code_only(text.bytes());
    const std::string_view code = blanked;
    const auto original = [&](std::string_view part) {
        return text.bytes().substr(static_cast<std::size_t>(part.begin() - code.begin()),
                                   part.size());
    };
    std::multimap<unsigned, Initializer> all;
    std::string_view array;
    std::size_t open = 0;
    for (std::size_t at = 0; at < code.size(); ++at) {
        if (code.substr(at, 2) == "[]") {
            const std::size_t start = code.find_last_of(" \t\n*", at) + 1;
            array = original(code.substr(start, at - start));
        } else if (code[at] == '{') {
            open = at + 1;
        } else if (code[at] == '}' && open != 0) {
            Initializer initializer{array};
            for (const std::string_view member : split(code.substr(open, at - open), ',')) {
                if (const auto sides = split(member, '=');
                    sides.size() == 2 && sides[0].starts_with('.') && !sides[1].empty()) {
                    initializer.members[original(sides[0].substr(1))] = original(sides[1]);
                }
            }
            all.emplace(text.line_of(original(code.substr(at, 1))), std::move(initializer));
            open = 0;
        }
    }
    return all;
}

/// A member's value as terms joined by '|', of which one may be a plain number.
class Terms {
public:
    explicit Terms(std::string_view value) {
        int depth = 0;
        terms_.emplace_back();
        for (const char c : value) {
            depth += (c == '(' ? 1 : 0) - (c == ')' ? 1 : 0);
            if (c == '|' && depth == 0) {
                terms_.emplace_back();
            } else {
                terms_.back() += c;
            }
        }
        std::ranges::transform(terms_, terms_.begin(),
                               [](const std::string& term) { return std::string(trim(term)); });
        std::erase(terms_, "");
    }

    bool has(std::string_view word) const { return contains(text(), word); }
    void drop(std::string_view word) {
        is_changed_ |=
            std::erase_if(terms_, [&](const auto& term) { return contains(term, word); }) != 0;
    }
    void add(std::string term) {
        std::erase(terms_, "0");
        terms_.push_back(std::move(term));
        is_changed_ = true;
    }

    std::uint64_t number() const { return terms_.empty() ? 0 : parse_number(digits()).value_or(0); }

    void set_bits(std::uint64_t mask, std::uint64_t bits) {
        if (terms_.empty() || !parse_number(digits())) {
            throw Unwritable("the header does not give the value as a plain number");
        }
        const std::uint64_t value = (number() & ~mask) | bits;
        const std::string old(digits());
        const std::string suffix = terms_.front().substr(old.size());
        const bool is_padded = old.starts_with("0x0");
        is_changed_ |= value != number();
        terms_.front() = hex_literal(value, is_padded ? old.size() - 2 : 1, to_lower(old) != old) +
                         (suffix.empty() && value >> 31U != 0 ? "ULL" : suffix);
    }

    bool is_changed() const { return is_changed_; }
    std::string text() const { return terms_.empty() ? "0" : join(terms_, " | "); }

private:
    std::string_view digits() const {
        const std::string_view first = terms_.front();
        return first.substr(0, first.find_last_not_of("uUlL") + 1);
    }

    std::vector<std::string> terms_;
    bool is_changed_ = false;
};

/// The members that select one entry. Without umasks, the event's are the entry's own.
class HeaderEntry {
public:
    HeaderEntry(const Repair& repair, const Initializer& event, const Initializer& own)
        : repair_(repair), event_(event), own_(own) {}

    void set(Field field, std::uint64_t old, std::uint64_t value) {
        const Event& entry = *repair_.entry;
        if (field == Field::event) {
            set_event(value);
        } else if (field == Field::umask) {
            set_umask(old, value);
        } else if (field == Field::extra) {
            set_extra(old, value);
        } else if (field >= Field::cmask && field <= Field::any_thread && is_intel_core()) {
            set_modifier(field, value);
        } else if (field == Field::port_mask || field == Field::fc_mask) {
            const Pmu& pmu = builtin_pmu(entry.table->cpus.front(), entry.pmu);
            const auto placed = [&](std::uint64_t bits) {
                return pack(corrected_encoding({}, {.field = field, .new_value = bits}), pmu)
                    .config;
            };
            own_code().set_bits(placed(old), placed(value));
        } else {
            refuse_field("libpfm4's header", field);
        }
    }

    Splices splices(const SourceText& text) const {
        Splices all;
        for (const auto& [place, terms] : members_) {
            const auto& [initializer, name] = place;
            const std::string_view old = (*initializer)[name];
            if (terms.is_changed() && !old.empty()) {
                all.insert(text.replace(old, terms.text()));
            } else if (terms.is_changed()) {
                // A new member is laid out like the code's, and follows it.
                const std::string_view key = initializer == &event_ ? "code" : "ucode";
                const std::string_view code = (*initializer)[key];
                const std::string_view line = text.line(text.line_of(code));
                const std::string_view indent = line.substr(0, line.find_first_not_of(" \t"));
                const auto width = std::max<std::ptrdiff_t>(
                    code.begin() - indent.end() - std::ssize(std::string_view(".= ")), 1);
                all.insert(
                    text.insert_below(text.line_of(code), fmt::format("{}.{:<{}}= {},", indent,
                                                                      name, width, terms.text())));
            }
        }
        return all;
    }

private:
    Terms& member(const Initializer& initializer, std::string_view name) {
        return members_.try_emplace({&initializer, name}, initializer[name]).first->second;
    }
    bool is_umask() const { return &own_ != &event_; }
    bool is_amd() const { return repair_.table->cpus.front().vendor != Vendor::intel; }
    bool is_intel_core() const { return !is_amd() && repair_.entry->is_core(); }
    Terms& own_code() { return member(own_, is_umask() ? "ucode" : "code"); }

    void set_event(std::uint64_t value) {
        constexpr std::string_view override_flag = "INTEL_X86_CODE_OVERRIDE";
        constexpr unsigned extension_bit = 21;
        const bool overrides = is_umask() && member(own_, "uflags").has(override_flag);
        if (!overrides && (!is_umask() || repair_.moves_family)) {
            Terms& code = member(event_, "code");
            code.set_bits(is_amd() ? 0xfff : 0xff, is_amd() ? value : value & 0xffU);
            if (!is_amd() && value > 0xff && repair_.entry->encoding.event <= 0xff) {
                code.add(fmt::format("(1ULL << {})", extension_bit));
            }
        } else if (is_intel_core()) {
            own_code().set_bits(0xff, value);
            if (!overrides) {
                member(own_, "uflags").add(std::string(override_flag));
            }
        } else {
            throw Unwritable("the other umasks of its event keep their event code, so it needs an "
                             "event of its own");
        }
    }

    void set_umask(std::uint64_t old, std::uint64_t value) {
        if (is_amd()) {
            if (!is_umask()) {
                throw Unwritable("the event has no umasks, and would need one");
            }
            own_code().set_bits(old, value);
            return;
        }
        if (member(event_, "flags").has("INTEL_X86_FRONTEND")) {
            throw Unwritable("all umasks of a front-end event share the umask in its .code, so the "
                             "entry needs an event of its own");
        }
        // An uncore box has the umask's extension above bit 31, unless the umask just overflows.
        const auto placed = [](std::uint64_t umask) {
            return ((umask & 0xffU) << 8U) | (umask >> 8U << 32U);
        };
        const bool overflows = own_code().number() == old << 8U;
        own_code().set_bits(overflows ? old << 8U : placed(old), placed(value));
    }

    void set_extra(std::uint64_t old, std::uint64_t value) {
        constexpr std::string_view offcore_flag = "INTEL_X86_NHM_OFFCORE";
        Terms& flags = member(event_, "flags");
        if (value == 0 && flags.has(offcore_flag)) {
            flags.drop(offcore_flag);
            member(event_, "code").set_bits(0xff00, 0);
        } else if (flags.has(offcore_flag) || flags.has("INTEL_X86_FRONTEND")) {
            own_code().set_bits((old << 8U) | 0xffU, value << 8U);
        } else {
            throw Unwritable("libpfm4 programs the extra MSR only for a whole event, so the entry "
                             "needs an event of its own");
        }
    }

    void set_modifier(Field field, std::uint64_t value) {
        struct Macros {
            std::string_view word;
            std::string_view attribute;
            unsigned bit;
        };
        static const std::map<Field, Macros> macros{
            {Field::cmask, {"CMASK", "_INTEL_X86_ATTR_C", 24}},
            {Field::edge, {"EDGE", "_INTEL_X86_ATTR_E", 18}},
            {Field::invert, {"INV", "_INTEL_X86_ATTR_I", 23}},
            {Field::any_thread, {"ANY", "_INTEL_X86_ATTR_T", 21}}};
        const auto [word, attribute, bit] = macros.at(field);
        own_code().drop(word);
        own_code().set_bits((field == Field::cmask ? 0xffULL : 1ULL) << bit, 0);
        if (value != 0) {
            own_code().add(fmt::format("({} << INTEL_X86_{}_BIT)", hex(value), word));
        }
        // `modhw` keeps a user's modifier from contradicting the entry's.
        if (is_umask() && value == 0) {
            member(own_, "modhw").drop(attribute);
        } else if (is_umask() && !member(own_, "modhw").has(attribute)) {
            member(own_, "modhw").add(std::string(attribute));
        }
    }

    const Repair& repair_;
    const Initializer& event_;
    const Initializer& own_;
    std::map<std::pair<const Initializer*, std::string_view>, Terms> members_;
};

class LibpfmWriter final : public PatchWriter {
public:
    explicit LibpfmWriter(const SourceText& text)
        : text_(text), initializers_(scan_initializers(text)) {
        for (const auto& [line, initializer] : initializers_) {
            events_[{initializer["name"], initializer["umasks"]}] = &initializer;
        }
    }

    Splices correct(const Repair& repair) const override {
        const auto found = initializers_.lower_bound(repair.location.line);
        const Initializer* own = found == initializers_.end() ? nullptr : &found->second;
        const bool is_umask = own != nullptr && !(*own)["uname"].empty();
        const std::string family = fmt::format("\"{}\"", repair.entry->family);
        if (own != nullptr && hardware::has_numbered_events(repair.table->cpus.front())) {
            return correct_number(repair, *own, family);
        }
        const auto event = is_umask ? events_.find({family, own->array}) : events_.end();
        if (own == nullptr || (is_umask ? event == events_.end() : (*own)["name"] != family)) {
            throw Unwritable("a macro writes the entry");
        }
        if (!(*own)["uequiv"].empty() && (*own)["ucode"].empty()) {
            return {}; // it follows the entry that it is equal to
        }
        HeaderEntry entry(repair, is_umask ? *event->second : *own, *own);
        for (const auto& [field, correction] : repair.fields) {
            entry.set(field, correction.old_value, correction.new_value);
        }
        return entry.splices(text_);
    }

private:
    /// POWER's members have a prefix.
    Splices correct_number(const Repair& repair, const Initializer& own,
                           std::string_view name) const {
        const bool has_prefix = own["name"].empty();
        const std::string_view old = own[has_prefix ? "pme_code" : "code"];
        if (own[has_prefix ? "pme_name" : "name"] != name || !old.starts_with("0x")) {
            throw Unwritable("a macro writes the entry");
        }
        const std::string_view digits = old.substr(2);
        return {text_.replace(old, hex_literal(repair.wanted()[Field::event],
                                               digits.starts_with('0') ? digits.size() : 1,
                                               to_lower(digits) != digits))};
    }

    const SourceText& text_;
    std::multimap<unsigned, Initializer> initializers_;
    /// By the quoted name and the array of umasks.
    std::map<std::pair<std::string_view, std::string_view>, const Initializer*> events_;
};

} // namespace

std::unique_ptr<PatchWriter> make_libpfm_writer(const SourceText& text) {
    return std::make_unique<LibpfmWriter>(text);
}

} // namespace evcheck::fix
