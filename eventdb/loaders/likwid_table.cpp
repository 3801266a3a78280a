// LIKWID's perfmon_*_events.txt, as a person reads it. LikwidBuild makes the events.
#include "eventdb/loaders/formats.hpp"
#include "eventdb/loaders/likwid_build.hpp"
#include "eventdb/loaders/likwid_checkout.hpp"
#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::loaders {
namespace {

using Words = std::vector<std::string_view>;

/// The value after "Key:" in the comment that opens each file.
std::string_view header_value(std::string_view text, std::string_view key) {
    const std::size_t at = text.substr(0, 2000).find(key);
    if (at == std::string_view::npos) {
        return {};
    }
    const std::string_view value =
        trim(text.substr(0, text.find('\n', at)).substr(at + key.size()));
    return value.starts_with('<') ? std::string_view{} : value; // "<VERSION>" awaits a release
}

std::vector<std::string_view> lines_of_list(const TextFile& file) {
    constexpr std::size_t longest_line = 4096;
    constexpr std::size_t most_lines = 2'000'000;
    std::vector<std::string_view> lines;
    for (std::string_view rest = file.text; !rest.empty();) {
        const std::string_view line = lines.emplace_back(rest.substr(0, rest.find('\n')));
        if (line.size() > longest_line || lines.size() > most_lines) {
            throw FileError(
                {file.name, static_cast<unsigned>(lines.size())},
                line.size() > longest_line
                    ? fmt::format("beyond the limit of {} bytes in a line", longest_line)
                    : fmt::format("beyond the limit of {} lines", most_lines));
        }
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    }
    return lines;
}

class LikwidReader {
public:
    LikwidReader(TableBuilder& builder, LikwidBuild& build) : builder_(builder), build_(build) {}

    void read_line(std::string_view text, unsigned line) {
        if (event_ && build_.skips(text)) {
            event_->has_umask = true;
            return;
        }
        line_ = line;
        written_.reset();
        if (const Words parts = words(text.substr(0, text.find('#'))); !parts.empty()) {
            read_words(parts);
        }
        if (!build_.add_line(line, written_) && written_ && !event_) {
            report(ProblemKind::orphaned, written_->name,
                   event_line_ != 0 ? "its EVENT_ line is malformed"
                                    : "no EVENT_ line comes before it");
        }
    }

    void finish_event() {
        if (event_ && !event_->has_umask) {
            builder_.report(ProblemKind::orphaned, event_->line, event_->name,
                            "no UMASK_ line follows this EVENT_ line");
        }
        event_.reset();
    }

    void drop_defaults() {
        if (defaults_ && !defaults_->is_used) {
            builder_.report(ProblemKind::orphaned, defaults_->line, defaults_->owner,
                            "no UMASK_ line of this name follows these default options");
        }
        defaults_.reset();
    }

private:
    struct EventLine {
        std::string name;
        unsigned line = 0;
        std::uint64_t code = 0;
        std::string counters;
        bool has_umask = false;
    };
    struct Defaults {
        std::string owner;
        unsigned line = 0;
        std::vector<FieldValue> options;
        bool is_used = false;
    };

    void report(ProblemKind kind, std::string_view entry, std::string cause) {
        builder_.count_entry(line_);
        builder_.report(kind, line_, entry, std::move(cause));
    }

    void read_words(const Words& parts) {
        const auto name_after = [&](std::string_view prefix) {
            const bool matches = starts_with_ignoring_case(parts[0], prefix);
            return matches ? parts[0].substr(prefix.size()) : std::string_view{};
        };
        if (const auto family = name_after("EVENT_"); !family.empty()) {
            read_event(family, parts);
        } else if (const auto name = name_after("UMASK_"); !name.empty()) {
            read_umask(name, parts);
        } else if (const auto owner = name_after("DEFAULT_OPTIONS_"); !owner.empty()) {
            read_defaults(owner, parts);
        } else if (name_after("OPTIONS_").empty() && has_begun_) {
            // OPTIONS_ lines only say what a user may set, and a title may stand above the list.
            report(ProblemKind::malformed, "",
                   fmt::format("'{}' starts no EVENT_, UMASK_, OPTIONS_ or DEFAULT_OPTIONS_ line",
                               parts[0]));
        }
    }

    void read_event(std::string_view name, const Words& parts) {
        // An EVENT_ line written for a UMASK_ line is one fault, and is reported below.
        if (event_ && event_->name == name && parts.size() < 3) {
            event_.reset();
        }
        finish_event();
        builder_.count_entry(line_);
        has_begun_ = true;
        const auto code = parts.size() >= 3 ? parse_number(parts[1]) : std::nullopt;
        event_line_ = line_;
        if (!code) {
            report(ProblemKind::malformed, name, "an EVENT_ line needs a code and counters");
            return;
        }
        std::string counters;
        std::for_each(parts.begin() + 2, parts.end(),
                      [&](auto part) { counters += to_upper(part); });
        event_ = {std::string(name), line_, *code, std::move(counters)};
    }

    void read_defaults(std::string_view owner, const Words& parts) {
        builder_.count_entry(line_);
        drop_defaults();
        Defaults defaults{std::string(owner), line_};
        std::string list;
        std::for_each(parts.begin() + 1, parts.end(), [&](auto part) { list += to_upper(part); });
        for (const std::string_view option : words(list, ",|")) {
            const Words sides = split(option, '=');
            const auto value = sides.size() == 2 ? parse_number(sides[1]) : std::nullopt;
            constexpr std::string_view prefix = "EVENT_OPTION_";
            if (!value || !sides[0].starts_with(prefix)) {
                report(ProblemKind::malformed, owner,
                       fmt::format("'{}' is not of the form EVENT_OPTION_NAME=NUMBER", option));
                continue;
            }
            defaults.options.push_back({std::string(sides[0].substr(prefix.size())), *value});
        }
        defaults_ = std::move(defaults);
    }

    void read_umask(std::string_view name, const Words& parts) {
        builder_.count_entry(line_);
        has_begun_ = true;
        written_ = {.name = name, .event_line = event_line_};
        LikwidEntry entry;
        // As in LIKWID's perl/gen_events.pl, the latest defaults go to every name that contains
        // theirs.
        if (defaults_ && contains_ignoring_case(name, defaults_->owner)) {
            entry.options = defaults_->options;
            defaults_->is_used = true;
            written_->defaults_line = defaults_->line;
        }
        if (!event_) {
            return;
        }
        event_->has_umask = true;
        written_->family = event_->name;
        for (std::size_t i = 1; i < std::max<std::size_t>(parts.size(), 2); ++i) {
            const auto value = i < parts.size() ? parse_number(parts[i]) : std::nullopt;
            if (!value || i > 3) {
                report(ProblemKind::malformed, name, "a UMASK_ line needs one to three numbers");
                return;
            }
            entry.columns.push_back(*value);
        }
        entry.umask = entry.columns.front();
        entry.columns.erase(entry.columns.begin());
        entry.code = event_->code;
        entry.counters = event_->counters;
        written_->entry = std::move(entry);
    }

    TableBuilder& builder_;
    LikwidBuild& build_;
    unsigned line_ = 0;
    bool has_begun_ = false;
    unsigned event_line_ = 0; // of the latest EVENT_ line, even a malformed one
    std::optional<WrittenLikwidEntry> written_;
    std::optional<EventLine> event_;
    std::optional<Defaults> defaults_;
};

} // namespace

Tables load_likwid(const LoadContext& context, const TextFile& file, TableOrigin origin) {
    Tables tables;
    if (!context.request.wants(Source::likwid)) {
        return tables;
    }
    origin.source = Source::likwid;
    origin.version = header_value(file.text, "Version:");
    // The name goes first: several lists began as a copy of another, header included.
    const bool has_usual_name = !cpus_of_file_name(origin.path).empty();
    place(origin, context.request,
          has_usual_name ? std::vector<CpuId>{}
                         : cpus_of_file_name(header_value(file.text, "Filename:")));
    if (!is_needed(context.request, origin.cpus)) {
        return tables;
    }
    TableBuilder builder(context, std::move(origin));
    const std::vector<std::string_view> lines = lines_of_list(file);
    // A lookup has no use for the counter map.
    const bool is_checked =
        context.request.all_cpus && !context.request.headers_only && !builder.table().cpus.empty();
    LikwidBuild build(builder, lines,
                      is_checked ? counters_of_likwid_list(file.name, builder.table().cpus.front())
                                 : CounterNames{});
    LikwidReader reader(builder, build);
    for (unsigned line = 1; line <= lines.size(); ++line) {
        reader.read_line(lines[line - 1], line);
    }
    reader.finish_event();
    reader.drop_defaults();
    tables.push_back(builder.finish());
    return tables;
}

} // namespace evcheck::loaders
