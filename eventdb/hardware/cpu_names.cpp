#include "eventdb/hardware/cpu_names.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>

namespace evcheck::hardware {
namespace {

using Runs = std::vector<std::string>;

/// The runs of letters and of digits, without the words that tell nothing about the model.
Runs runs_of(std::string_view name) {
    std::string spaced;
    for (const char c : to_lower(name.substr(0, name.find('@'))) + ' ') {
        if (!spaced.empty() && is_digit(spaced.back()) != is_digit(c)) {
            spaced += ' ';
        }
        spaced += is_alnum(c) ? c : ' ';
    }
    // Not "r" alone: it is also a letter in products' numbers.
    for (const std::string_view mark : {"intel r ", "xeon r ", " tm ", " cpu ", " processor ",
                                        " pro ", " scalable ", " embedded "}) {
        while (contains(spaced, "  ")) {
            spaced = replace_all(spaced, "  ", " ");
        }
        spaced = replace_all(spaced, mark, mark.starts_with("xeon") ? "xeon " : " ");
    }
    const auto runs = words(spaced);
    return {runs.begin(), runs.end()};
}

std::optional<std::string_view> product_cpu(const Runs& runs) {
    const std::string name = fmt::format("-{}-", join(runs, "-"));
    for (const DataRow& row : all_facts("products.txt")) {
        for (const std::string_view pattern : row.list("patterns")) {
            const std::string glob = fmt::format("*-{}-*", replace_all(pattern, "#", "[0-9]"));
            if (::fnmatch(glob.c_str(), name.c_str(), 0) == 0) {
                return row.text("cpu");
            }
        }
    }
    return std::nullopt;
}

/// A model's own name beside a maker's or a suffix: "AMD EPYC-Milan", "Sapphire Rapids-SP".
std::string_view model_name_among(Runs runs) {
    const auto ornaments =
        words("intel amd xeon epyc core march mtune sp ap x d hbm ibrs arm mcpu");
    std::erase_if(runs, [&](const auto& run) { return std::ranges::count(ornaments, run) != 0; });
    const std::string rest = join(runs, "");
    for (const CpuModel& model : cpu_models()) {
        for (const std::string_view name : model.names) {
            const std::string own = replace_all(name, "-", "");
            if (own == rest || own == "neoverse" + rest || own == "cortex" + rest) {
                return name;
            }
        }
    }
    return "";
}

using Number = std::optional<std::uint64_t>;

/// The id of a known model with these numbers. Where two makers have one, it is Intel's, whose
/// family 6 is the one in use.
std::string known_id(Number family, Number model, Number stepping, bool is_amds = false) {
    if (!family || !model || family > 0xffU || model > 0xffU || stepping > 0xfU) {
        return "";
    }
    for (const Vendor vendor : {Vendor::intel, Vendor::amd}) {
        CpuId cpu{vendor, static_cast<unsigned>(*family), static_cast<unsigned>(*model)};
        if (stepping) {
            cpu.stepping = static_cast<unsigned>(*stepping);
        }
        const bool may_be = vendor == Vendor::intel ? !is_amds : is_amds || family > 6U;
        if (may_be && find_model(cpu) != nullptr) {
            return to_string(cpu);
        }
    }
    return "";
}

/// "cpu family : 6, model : 85", in decimal as /proc/cpuinfo, lscpu and Windows have it.
std::string id_in_words(std::string_view name) {
    const std::string lower = to_lower(name);
    const auto parts = words(lower, " \t\n:,=;");
    const auto after = [&](std::string_view label) -> Number {
        const auto at = std::ranges::find(parts, label);
        if (at == parts.end() || at + 1 == parts.end()) {
            return std::nullopt;
        }
        const std::string_view number = at[1];
        return number.ends_with('h') ? parse_hex(number.substr(0, number.size() - 1))
                                     : parse_number(number);
    };
    return known_id(after("family"), after("model"), after("stepping"), contains(lower, "amd"));
}

/// "06-4f-01", as Intel names microcode files, or the signature that CPUID returns.
std::string id_in_hex(std::string_view name) {
    if (const auto parts = split(name, '-'); parts.size() == 2 || parts.size() == 3) {
        // "6-85" may as well be decimal.
        if (!name.starts_with('0') && parse_number(parts[1])) {
            return "";
        }
        return known_id(parse_hex(parts[0]), parse_hex(parts[1]),
                        parts.size() == 3 ? parse_hex(parts[2]) : std::nullopt);
    }
    constexpr std::uint64_t signature_bits = 0x0fff0fff;
    const Number signature = parse_hex(name);
    if (!signature || *signature <= 0xffff || (*signature & ~signature_bits) != 0) {
        return "";
    }
    return known_id((*signature >> 8 & 0xf) + (*signature >> 20),
                    (*signature >> 4 & 0xf) | (*signature >> 12 & 0xf0), *signature & 0xf);
}

} // namespace

std::string usual_cpu_name(std::string_view name) {
    constexpr std::size_t longest_name = 200;
    name = name.substr(0, longest_name);
    if (name == "native") {
        return to_string(host_cpu());
    }
    const Runs runs = runs_of(name);
    if (const auto cpu = product_cpu(runs)) {
        return std::string(*cpu);
    }
    for (std::string found : {std::string(model_name_among(runs)), id_in_words(name)}) {
        if (!found.empty()) {
            return found;
        }
    }
    return id_in_hex(name);
}

std::string number_base_hint(std::string_view id) {
    if (!id.empty() && is_digit(id.front())) { // "143", "6-143"
        return number_base_hint(
            fmt::format("GenuineIntel-{}{}", contains(id, "-") ? "" : "6-", id));
    }
    const auto parts = split(id, '-');
    if (parts.size() < 3 || parts.size() > 4) {
        return "";
    }
    // A Xeon Phi is so much rarer than its decimal twin that the doubt is worth a word.
    const auto as_written = parse_cpu_id(id);
    const CoreDesign* design = as_written ? find_core_design(*as_written) : nullptr;
    if (design != nullptr && design->line != CoreLine::intel_other) {
        return "";
    }
    const auto hint = [&](Number family, Number model, Number stepping, std::string_view cause) {
        const auto meant = parse_cpu_id(
            fmt::format("{}-{}-{:X}{}", parts[0], family.value_or(0), model.value_or(0x100),
                        stepping ? fmt::format("-{:X}", *stepping) : ""));
        const CpuModel* known = meant ? find_model(*meant) : nullptr;
        return known == nullptr || find_core_design(*meant) == design
                   ? ""
                   : fmt::format("{}; did you mean {}?", cause, describe(*meant));
    };
    const bool has_stepping = parts.size() == 4;
    const std::string decimal_model =
        hint(parse_number(parts[1]), parse_number(parts[2]),
             has_stepping ? parse_number(parts[3]) : std::nullopt,
             "an id has the model in hex, where /proc/cpuinfo has it in decimal");
    return !decimal_model.empty() ? decimal_model
                                  : hint(parse_hex(parts[1]), parse_hex(parts[2]),
                                         has_stepping ? parse_hex(parts[3]) : std::nullopt,
                                         "an id has the family in decimal");
}

} // namespace evcheck::hardware
