#include "eventdb/loaders/likwid_checkout.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/loaders/c/decision.hpp"
#include "eventdb/support/text.hpp"

#include <algorithm>
#include <filesystem>

namespace evcheck::loaders {
namespace {

/// The tokens from `name` to the end of the first braces after it, at the first place that `fits`.
template <typename Fits>
c::Tokens block_from(c::Tokens tokens, std::string_view name, Fits fits) {
    for (std::size_t at = 0; at + 4 < tokens.size(); ++at) {
        if (tokens[at].text == name && fits(tokens.subspan(at))) {
            const c::Tokens rest = tokens.subspan(at);
            const auto open = static_cast<std::size_t>(
                std::ranges::find(rest, "{", &c::Token::text) - rest.begin());
            return rest.first(std::min(c::closing_bracket(rest, open) + 1, rest.size()));
        }
    }
    return {};
}

/// The switch over the CPU's family in perfmon_init_maps(), with the models' names expanded.
std::vector<c::Token> model_switch(c::Sources& sources, const std::string& includes) {
    const c::Sources::File* program = sources.find(includes + "/../perfmon.c");
    const c::Sources::File* models =
        program == nullptr ? nullptr : sources.find(includes + "/topology.h");
    if (models == nullptr) {
        return {};
    }
    const c::Tokens function = block_from(program->tokens, "perfmon_init_maps", [](c::Tokens rest) {
        return rest[1].text == "(" && (rest[3].text == "{" || rest[4].text == "{");
    });
    c::Preprocessor preprocessor(sources, includes + "/none");
    std::vector<c::Token> tokens;
    preprocessor.read(models->tokens, tokens);
    tokens.clear();
    preprocessor.read(
        block_from(function, "switch", [](c::Tokens rest) { return rest[4].text == "family"; }),
        tokens);
    return tokens;
}

/// Sets what LIKWID's cpuid_info holds; the families are those of its topology.h. On x86 it goes by
/// family and model alone, but supports neither Intel's family 15 nor AMD's 6: then this is false.
bool identify_for_likwid(const CpuId& cpu, c::Decision& decision) {
    decision.set("family", cpu.family);
    decision.set("model", cpu.model);
    decision.set("stepping", cpu.stepping.value_or(0));
    if (cpu.vendor == Vendor::arm) {
        decision.set("family", 8);
        decision.set("vendor", cpu.family);
        decision.set("part", cpu.model);
        return true;
    }
    if (cpu.vendor == Vendor::ibm) {
        const CpuModel* model = find_model(cpu);
        const auto generation =
            parse_number(replace_all(model != nullptr ? model->name() : "", "power", ""));
        decision.set("family", 0x42);
        decision.set("model", generation.value_or(0));
        return true;
    }
    return cpu.vendor == Vendor::intel ? cpu.family != 15 : cpu.family >= 15;
}

} // namespace

std::map<std::string, LikwidListUse> read_likwid_models(const std::string& includes,
                                                        const std::vector<CpuId>& cpus,
                                                        const c::Sources::Reader& reader) {
    // Of topology.h, only its own macros are needed.
    c::Sources sources([&](const std::string& path) {
        return path.ends_with("perfmon.c") || path.ends_with("topology.h") ? reader(path)
                                                                           : std::nullopt;
    });
    c::Symbols symbols;
    const c::Scope names{
        .value = [&](std::string_view name) { return std::optional(symbols.number_of(name)); }};
    std::map<std::string, LikwidListUse> uses;
    try {
        const std::vector<c::Token> tokens = model_switch(sources, includes);
        for (const CpuId& cpu : cpus) {
            c::Decision decision({});
            if (!identify_for_likwid(cpu, decision)) {
                continue;
            }
            decision.follow(tokens, names);
            constexpr std::string_view suffix = "_arch_events";
            const std::string_view events = symbols.name_of(decision.get("eventHash").value_or(0));
            if (events.ends_with(suffix)) {
                LikwidListUse& use =
                    uses["perfmon_" + std::string(events.substr(0, events.size() - suffix.size())) +
                         "_events.txt"];
                use.cpus.push_back(cpu);
                use.counter_map = decision.get("post_counter_func")
                                      ? ""
                                      : symbols.name_of(decision.get("counter_map").value_or(0));
            }
        }
    } catch (const FileError&) {
        return {}; // The lists' names still tell their models.
    }
    return uses;
}

CounterNames read_likwid_counters(const std::string& includes, const std::string& counter_map,
                                  const c::Sources::Reader& reader) {
    const auto file = counter_map.empty()
                          ? std::nullopt
                          : reader(includes + "/perfmon_" +
                                   replace_all(counter_map, "_counter_map", "_counters.h"));
    if (!file) {
        return {};
    }
    const std::vector<c::Token> tokens = c::tokenise(*file);
    const c::Tokens map =
        block_from(tokens, counter_map, [](c::Tokens rest) { return rest[1].text == "["; });
    const auto open = std::ranges::find(map, "{", &c::Token::text);
    if (map.end() - open < 2) {
        return {};
    }
    CounterNames counters;
    for (const c::Tokens row : c::split_at_commas({open + 1, map.end() - 1})) {
        const auto name = std::ranges::find(row, c::TokenKind::string, &c::Token::kind);
        if (name != row.end() && row[0].text == "{") {
            counters.insert(*c::string_value({name, 1}));
        } else if (!row.empty()) {
            return {}; // A macro may stand for any counters.
        }
    }
    return counters;
}

CounterNames counters_of_likwid_list(const std::string& path, const CpuId& cpu) {
    const std::filesystem::path list(path);
    const std::string includes = list.has_parent_path() ? list.parent_path() : ".";
    const c::Sources::Reader reader = c::Sources::files_below(includes + "/..");
    return read_likwid_counters(
        includes, read_likwid_models(includes, {cpu}, reader)[list.filename()].counter_map, reader);
}

} // namespace evcheck::loaders
