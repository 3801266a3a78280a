#include "eventdb/loaders/likwid_build.hpp"

#include "eventdb/loaders/likwid_setup.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace evcheck::loaders {
namespace {

std::vector<FieldValue> generated_options(std::string_view list) {
    constexpr std::string_view prefix = "EVENT_OPTION_";
    std::vector<FieldValue> options;
    for (const std::string_view option : words(list, ",")) {
        const auto sides = split(option, '=');
        if (const auto value = sides.size() > 1 ? parse_number(sides[1]) : std::nullopt;
            value && option.starts_with(prefix)) {
            options.push_back({std::string(sides[0].substr(prefix.size())), *value});
        }
    }
    return options;
}

std::vector<std::uint64_t> both_columns(LikwidEntry entry) {
    entry.columns.resize(2);
    return entry.columns;
}

/// LIKWID's checkCounter(): either name may be the start of the other.
bool allows_counter(std::string_view limit, std::string_view counter) {
    return std::ranges::any_of(words(limit, "|"), [&](std::string_view allowed) {
        return counter.starts_with(allowed) || allowed.starts_with(counter);
    });
}

std::string_view first_of(std::string_view counters) {
    return counters.substr(0, counters.find('|'));
}

} // namespace

LikwidBuild::LikwidBuild(TableBuilder& builder, const std::vector<std::string_view>& lines,
                         CounterNames counters)
    : builder_(builder), lines_(lines), counters_(std::move(counters)),
      differences_(build_record(builder.table()).differences) {}

bool LikwidBuild::add_line(unsigned line, const std::optional<WrittenLikwidEntry>& written) {
    GeneratedLine generated = generate_likwid_line(lines_[line - 1]);
    const bool is_entry =
        generated.kind == GeneratedLine::Kind::umask && event_line_ != 0 && !generated.name.empty();
    const bool is_as_written = is_entry && written && generated.name == written->name;
    if (written && written->entry && !is_as_written) {
        const bool lacks_event = generated.kind == GeneratedLine::Kind::umask && event_line_ == 0;
        blame_line(BuildEffect::lost, written->name, line,
                   lacks_event ? written->event_line : line);
    }
    if (is_entry) {
        add_entry(line, generated, is_as_written ? written : std::nullopt);
    } else if (generated.kind == GeneratedLine::Kind::event) {
        event_ = std::move(generated);
        event_line_ = line;
    } else if (generated.kind == GeneratedLine::Kind::defaults) {
        defaults_owner_ = generated.name;
        defaults_ = generated_options(generated.list);
        defaults_line_ = line;
    }
    return is_entry;
}

void LikwidBuild::add_entry(unsigned line, const GeneratedLine& generated,
                            const std::optional<WrittenLikwidEntry>& written) {
    LikwidEntry built{std::string(event_.list),
                      event_.numbers[0],
                      generated.numbers[0],
                      {generated.numbers.begin() + 1, generated.numbers.end()},
                      contains(generated.name, defaults_owner_) ? defaults_
                                                                : std::vector<FieldValue>{}};
    const unsigned at_fault = written ? line_at_fault(line, built, *written) : 0;
    const std::string unprogrammed = drop_unprogrammed(builder_.cpu(), built);
    Event event{
        .table = &builder_.table(),
        .line = line,
        .name = std::string(generated.name),
        .family = std::string(written && !written->family.empty() ? written->family : event_.name)};
    if (!written) {
        builder_.count_entry(line);
        blame_line(BuildEffect::unintended, event.name, line, line);
    } else if (at_fault != 0 || !unprogrammed.empty()) {
        BuildDifference& difference =
            at_fault != 0 ? blame_line(BuildEffect::altered, event.name, line, at_fault)
                          : differences_.emplace_back(BuildDifference{
                                BuildEffect::unprogrammed, event.name, line, line, "not programmed",
                                unprogrammed,
                                "Give the value as an option that LIKWID programs. If there is "
                                "none, extend the setup code or remove the entry."});
        if (Event meant = event;
            written->entry && encode_likwid_entry(builder_, *written->entry, meant).empty()) {
            difference.written = std::make_shared<Event>(std::move(meant));
        }
    }
    if (const std::string unplaced = encode_likwid_entry(builder_, built, event);
        !unplaced.empty()) {
        event.encodable = false;
        builder_.report(ProblemKind::unsupported, line, event.name,
                        fmt::format("the place of {} in the registers is not known", unplaced));
    }
    builder_.pack_and_add(std::move(event));
    check_usable(line, generated.name);
}

unsigned LikwidBuild::line_at_fault(unsigned line, const LikwidEntry& built,
                                    const WrittenLikwidEntry& written) const {
    if (!written.entry) {
        return written.event_line > event_line_ ? written.event_line : 0;
    }
    const LikwidEntry& meant = *written.entry;
    if (built.code != meant.code || built.counters != meant.counters) {
        return std::max(written.event_line, event_line_);
    }
    if (built.umask != meant.umask || both_columns(built) != both_columns(meant)) {
        return line;
    }
    if (built.options == meant.options) {
        return 0;
    }
    // Where the options' line is in order, the names differ in letter case, which is beyond help.
    const unsigned options_line = std::max(written.defaults_line, defaults_line_);
    return correct_likwid_line(lines_[options_line - 1]) == lines_[options_line - 1] ? 0
                                                                                     : options_line;
}

BuildDifference& LikwidBuild::blame_line(BuildEffect effect, std::string_view name, unsigned line,
                                         unsigned cause_line) {
    const std::string_view text = lines_[cause_line - 1];
    const LineObstacle obstacle = effect == BuildEffect::unintended && !trim(text).starts_with('#')
                                      ? LineObstacle{"text that fits a UMASK_ line"}
                                      : obstacle_in_likwid_line(text);
    const bool is_skipped = generate_likwid_line(text).kind == GeneratedLine::Kind::nothing;
    std::string corrected = correct_likwid_line(text);
    if (corrected == text || (effect == BuildEffect::unintended && !corrected.starts_with('#'))) {
        corrected.clear();
    }
    std::string cause = fmt::format("gen_events.pl {} line {}, which has {}",
                                    is_skipped ? "skips" : "misreads", cause_line, obstacle.what);
    if (is_skipped && effect == BuildEffect::altered) {
        cause += fmt::format(", and so uses the event of line {}", event_line_);
    }
    std::string fix = fmt::format("Correct line {}.", cause_line);
    if (const auto parts = words(corrected); !parts.empty()) {
        fix = fmt::format("{} Line {} then reads '{}'.", obstacle.remedy, cause_line,
                          join({parts.begin(), parts.end()}, " "));
    }
    return differences_.emplace_back(BuildDifference{effect, std::string(name.substr(0, 300)), line,
                                                     cause_line, obstacle.what, std::move(cause),
                                                     std::move(fix), std::move(corrected)});
}

void LikwidBuild::check_usable(unsigned line, std::string_view name) {
    const std::string_view limit = event_.list;
    const auto [first, is_new] = first_of_name_.try_emplace(name, Definition{line, limit});
    const auto is_left_to_first = [&, earlier = first->second.counters](std::string_view counter) {
        return allows_counter(earlier, counter);
    };
    const auto exists = [&](std::string_view counter) {
        const auto next = counters_.lower_bound(counter);
        return (next != counters_.end() && next->starts_with(counter)) ||
               std::ranges::any_of(
                   counters_, [&](const std::string& own) { return counter.starts_with(own); });
    };
    if (!is_new && std::ranges::none_of(words(limit, "|"), is_left_to_first)) {
        differences_.push_back(
            {BuildEffect::unusable, std::string(name), line, line, "second definition",
             fmt::format("line {} defines that name for {}, and LIKWID takes the first definition "
                         "even on {}",
                         first->second.line, first_of(first->second.counters), first_of(limit)),
             "Give each definition a name of its own."});
        differences_.back().counter = first_of(limit);
    } else if (!counters_.empty() && std::ranges::none_of(words(limit, "|"), exists)) {
        differences_.push_back(
            {BuildEffect::unusable, std::string(name), line, event_line_, "no such counter",
             fmt::format(
                 "line {} allows it only on {}, but the model's counter map has no such counter",
                 event_line_, limit),
             "Name a counter of the map, or add the counter to it."});
    }
}

} // namespace evcheck::loaders
