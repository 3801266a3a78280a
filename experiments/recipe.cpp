#include "experiments/recipe.hpp"

#include "eventdb/cpu_models.hpp"
#include "eventdb/event_spec.hpp"
#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/support/text.hpp"
#include "experiments/import/perf_number.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace evcheck {
namespace {

constexpr std::string_view known_keys =
    "cpus local local-name remote remote-name other-cluster controllers boxes home-agents "
    "read-bits supplier-bits write-allocate tolerance experimental";

// The helpers throw UsageError; parse_recipes adds the place.

std::vector<CpuId> parse_cpus(std::string_view value) {
    std::vector<CpuId> cpus;
    for (const std::string_view name : words(value, " \t,")) {
        const std::vector<CpuId> named = select_cpus(name);
        cpus.insert(cpus.end(), named.begin(), named.end());
    }
    return cpus;
}

void set_specs(EventSum& sum, std::string_view value, unsigned line) {
    sum.line = line;
    for (const std::string_view spec : split(value, '+')) {
        sum.specs.push_back(to_string(parse_event_spec(spec)));
    }
}

std::uint64_t number_in(std::string_view value, std::uint64_t most) {
    const std::optional<std::uint64_t> number = parse_number(value);
    if (!number || *number == 0 || *number > most) {
        throw UsageError(fmt::format("'{}' is not a number from 1 to {}", value, most));
    }
    return *number;
}

std::uint64_t parse_bits(std::string_view value) {
    const auto bits = parse_number_list(replace_all(value, " ", ""));
    if (!bits || bits->empty() || std::ranges::max(*bits) > 63) {
        throw UsageError(fmt::format("'{}' is not a list of bits such as 8-15", value));
    }
    std::uint64_t mask = 0;
    for (const unsigned bit : *bits) {
        mask |= std::uint64_t{1} << bit;
    }
    return mask;
}

double parse_tolerance(std::string_view value) {
    const std::optional<double> percent =
        value.ends_with('%') ? parse_ungrouped(trim(value.substr(0, value.size() - 1)))
                             : std::nullopt;
    if (!percent || *percent <= 0 || *percent >= 100) {
        throw UsageError(fmt::format("'{}' is not a tolerance such as 5%", value));
    }
    return *percent / 100;
}

void set_value(Recipe& recipe, const std::string& key, std::string_view value, unsigned line) {
    if (key == "cpus") {
        recipe.cpus = parse_cpus(value);
    } else if (key == "local") {
        set_specs(recipe.local, value, line);
    } else if (key == "local-name") {
        recipe.local.name = value;
    } else if (key == "remote") {
        set_specs(recipe.remote, value, line);
    } else if (key == "remote-name") {
        recipe.remote.name = value;
    } else if (key == "other-cluster") {
        set_specs(recipe.other_cluster, value, line);
    } else if (key == "controllers") {
        set_specs(recipe.controllers, value, line);
    } else if (key == "home-agents") {
        set_specs(recipe.home_agents, value, line);
    } else if (key == "boxes") {
        recipe.boxes = static_cast<unsigned>(number_in(value, 1024));
    } else if (key == "read-bits") {
        recipe.read_bits = number_in(value, 0xffff);
    } else if (key == "supplier-bits") {
        recipe.supplier_bits = parse_bits(value);
    } else if (key == "tolerance") {
        recipe.tolerance = parse_tolerance(value);
    } else if (key == "write-allocate") {
        recipe.always_write_allocates = equals_ignoring_case(value, "always");
        if (!recipe.always_write_allocates && !equals_ignoring_case(value, "varies")) {
            throw UsageError(fmt::format("'{}' is neither 'always' nor 'varies'", value));
        }
    } else if (key == "experimental") {
        const bool denied =
            equals_ignoring_case(value, "no") || equals_ignoring_case(value, "false");
        recipe.experimental = denied ? "" : value;
    } else {
        throw UsageError(fmt::format("unknown key '{}'; the keys are {}", key,
                                     replace_all(known_keys, " ", ", ")));
    }
}

std::string key_of(std::string_view line) {
    return replace_all(to_lower(trim(line.substr(0, line.find('=')))), "_", "-");
}

void read_setting(Recipe& recipe, std::set<std::string>& seen, std::string_view line,
                  unsigned number) {
    if (!contains(line, "=")) {
        throw UsageError("expected 'key = value' or '[name]'");
    }
    const std::string key = key_of(line);
    std::string_view value = trim(line.substr(line.find('=') + 1));
    if (value.size() > 1 && value.starts_with('"') && value.ends_with('"')) {
        value = trim(value.substr(1, value.size() - 2));
    }
    if (value.empty()) {
        throw UsageError(fmt::format("'{}' has no value", key));
    }
    if (!seen.insert(key).second) {
        throw UsageError(fmt::format("'{}' is given twice", key));
    }
    set_value(recipe, key, value, number);
}

void check_complete(const Recipe& recipe) {
    const auto require = [&recipe](bool given, std::string_view key) {
        if (!given) {
            throw FileError(recipe.location,
                            fmt::format("recipe '{}' has no '{}'", printable(recipe.name), key));
        }
    };
    require(!recipe.cpus.empty(), "cpus");
    require(!recipe.local.specs.empty(), "local");
    require(!recipe.controllers.specs.empty(), "controllers");
}

} // namespace

bool Recipe::covers(const CpuId& cpu) const {
    const CpuModel* model = find_model(cpu);
    return std::ranges::any_of(cpus, [&](const CpuId& listed) {
        // A model that is a range of numbers lists only typical members.
        return canonical(listed) == canonical(cpu) ||
               (model != nullptr && !model->ranges.empty() && model == find_model(listed));
    });
}

std::vector<Recipe> parse_recipes(const TextFile& file) {
    std::vector<Recipe> recipes;
    std::set<std::string> seen;
    const std::vector<std::string_view> keys = words(known_keys);
    unsigned number = 0;
    const std::string text = replace_all(file.text, "\u00a0", " "); // as pasted from a web page
    for (const std::string_view whole : split(text, '\n')) {
        ++number;
        const std::string_view line = trim(whole.substr(0, whole.find('#')));
        if (line.empty() || line.starts_with(';')) {
            continue;
        }
        if (line.starts_with('[') && line.ends_with(']')) {
            recipes.push_back(
                {std::string(trim(line.substr(1, line.size() - 2))), {file.name, number}});
            seen.clear();
        } else if (!recipes.empty()) {
            try {
                read_setting(recipes.back(), seen, line, number);
            } catch (const UsageError& error) {
                throw FileError({file.name, number}, printable(error.what()));
            }
        } else if (contains(line, "=") && std::ranges::count(keys, key_of(line)) != 0) {
            // Anything else above the first recipe is a title.
            throw FileError({file.name, number}, "a recipe must start with a line '[name]'");
        }
    }
    if (recipes.empty()) {
        throw FileError({file.name, 1}, "no recipe: none starts with a line '[name]'");
    }
    std::ranges::for_each(recipes, check_complete);
    return recipes;
}

std::vector<Recipe> load_recipes(const std::vector<std::string>& paths) {
    std::vector<Recipe> recipes;
    const auto add = [&recipes](const TextFile& file) {
        std::ranges::move(parse_recipes(file), std::back_inserter(recipes));
    };
    for (const std::string& path : paths) {
        add(read_text_file(path));
    }
    for (const std::string_view text : hardware::fact_texts("recipes.ini")) {
        add({"recipes.ini", std::string(text)});
    }
    return recipes;
}

const Recipe* find_recipe(const std::vector<Recipe>& recipes, const CpuId& cpu) {
    const auto found =
        std::ranges::find_if(recipes, [&cpu](const Recipe& recipe) { return recipe.covers(cpu); });
    return found == recipes.end() ? nullptr : &*found;
}

} // namespace evcheck
