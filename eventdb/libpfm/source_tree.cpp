#include "eventdb/libpfm/source_tree.hpp"

#include "eventdb/loaders/table_identity.hpp"
#include "eventdb/support/text.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace evcheck::libpfm {
namespace {

namespace fs = std::filesystem;

/// A build for all three architectures, and the few values of <perfmon/pfmlib.h> that are not just
/// names.
c::Tokens build_settings() {
    static const TextFile text{"the build's settings", "#define CONFIG_PFMLIB_ARCH_X86\n"
                                                       "#define CONFIG_PFMLIB_ARCH_X86_64\n"
                                                       "#define CONFIG_PFMLIB_ARCH_ARM64\n"
                                                       "#define CONFIG_PFMLIB_ARCH_POWERPC\n"
                                                       "#define PFM_SUCCESS 0\n"
                                                       "#define PFM_PMU_NONE 0\n"
                                                       "#define PFM_PLM0 0x1\n"
                                                       "#define PFM_PLM3 0x8\n"
                                                       "#define PFM_PLMH 0x10\n"};
    static const std::vector<c::Token> tokens = c::tokenise(text);
    return tokens;
}

std::vector<std::string> pmu_files_in(const std::string& lib) {
    // Not the uncore of Arm and POWER, nor their older cores.
    constexpr std::array patterns{"pfmlib_intel*.c",    "pfmlib_amd*.c",   "pfmlib_arm_armv8.c",
                                  "pfmlib_arm_armv9.c", "pfmlib_power8.c", "pfmlib_power9.c",
                                  "pfmlib_power1?.c"};
    std::vector<std::string> files;
    std::error_code ignored;
    for (const fs::directory_entry& entry : fs::directory_iterator(lib, ignored)) {
        const std::string name = entry.path().filename();
        if (std::ranges::any_of(patterns,
                                [&](auto pattern) { return glob_matches(pattern, name); })) {
            files.push_back(entry.path());
        }
    }
    std::ranges::sort(files);
    return files;
}

c::Sources::Reader reader_of(const std::string& lib,
                             const std::map<std::string, std::string>& replaced) {
    return [from_disk = c::Sources::files_below(lib), replaced](const std::string& path) {
        if (fs::path(path).parent_path().filename() == "perfmon") {
            return std::optional(TextFile{path}); // the API's headers, which no table needs
        }
        const auto found = replaced.find(path);
        return found == replaced.end() ? from_disk(path) : decode_text(path, found->second);
    };
}

std::optional<Scheme> scheme_of(std::string_view encoder) {
    constexpr auto schemes = std::to_array<std::pair<std::string_view, Scheme>>(
        {{"pfm_intel_x86_get_encoding", Scheme::intel_core},
         {"pfm_intel_snbep_unc_get_encoding", Scheme::intel_server_uncore},
         {"pfm_nhm_unc_get_encoding", Scheme::nehalem_uncore},
         {"pfm_amd64_get_encoding", Scheme::amd},
         {"pfm_netburst_get_encoding", Scheme::netburst},
         {"pfm_arm_get_encoding", Scheme::arm},
         {"pfm_gen_powerpc_get_encoding", Scheme::power}});
    const auto found =
        std::ranges::find(schemes, encoder, &std::pair<std::string_view, Scheme>::first);
    return found == schemes.end() ? std::nullopt : std::optional(found->second);
}

/// The CPUs whose numbers a detection function for Arm or POWER assigns or compares with.
std::vector<CpuId> cpus_named_in(c::Tokens body, Scheme scheme) {
    std::vector<CpuId> cpus;
    unsigned implementer = 0;
    for (std::size_t at = 1; at < body.size(); ++at) {
        if (body[at].text != "=" && body[at].text != "==") {
            continue;
        }
        const c::Tokens rest = body.subspan(at + 1);
        const auto value =
            std::ranges::find_if(rest, [](const c::Token& token) { return token.text != "("; });
        const auto number = value == rest.end() ? std::nullopt : parse_number(value->text);
        if (!number || *number > 0xffff) {
            continue;
        }
        if (scheme == Scheme::power) {
            cpus.push_back({Vendor::ibm, 0, static_cast<unsigned>(*number)});
        } else if (body[at - 1].text.starts_with("impl")) {
            implementer = static_cast<unsigned>(*number);
        } else if (body[at - 1].text == "part") {
            cpus.push_back({Vendor::arm, implementer, static_cast<unsigned>(*number)});
        }
    }
    return cpus;
}

/// "4.13.0+source". A tree between releases keeps the number of the last.
std::string version_in(const TextFile& makefile) {
    std::vector<std::string> parts;
    for (const std::string_view line : words(makefile.text, "\n")) {
        const auto sides = split(line, '=');
        if (sides.size() == 2 &&
            (sides[0] == "VERSION" || sides[0] == "REVISION" || sides[0] == "AGE") &&
            parse_number(sides[1])) {
            parts.emplace_back(sides[1]);
        }
    }
    return parts.empty() ? "source" : join(parts, ".") + "+source";
}

} // namespace

bool is_source_folder(const std::string& folder) {
    std::error_code ignored;
    return fs::is_directory(fs::path(folder) / "events", ignored) && !pmu_files_in(folder).empty();
}

SourceTree::SourceTree(const std::string& lib, const std::map<std::string, std::string>& replaced)
    : SourceTree(lib, reader_of(lib, replaced), pmu_files_in(lib)) {
    if (const auto makefile = c::Sources::files_below(lib + "/..")(lib + "/../config.mk")) {
        version_ = version_in(*makefile);
    }
}

SourceTree::SourceTree(const std::string& lib, c::Sources::Reader reader,
                       const std::vector<std::string>& files)
    : sources_(std::move(reader)) {
    std::map<std::string_view, std::pair<c::Unit*, const c::Object*>> supports;
    std::vector<std::string_view> order;
    for (const std::string& path : files) {
        if (const c::Sources::File* file = sources_.find(path)) {
            c::Unit& unit = add_unit(*file, lib);
            for (const auto& [name, object] : unit.objects()) {
                if (object.type == "pfmlib_pmu_t") {
                    supports[name] = {&unit, &object};
                    order.push_back(name);
                }
            }
        }
    }
    if (const c::Sources::File* common = sources_.find(lib + "/pfmlib_common.c")) {
        const auto& objects = add_unit(*common, lib).objects();
        if (const auto list = objects.find("pfmlib_pmus"); list != objects.end()) {
            order.clear();
            for (const c::Token& token : list->second.initialiser.value) {
                order.push_back(token.text);
            }
        }
    }
    for (const std::string_view name : order) {
        if (const auto support = supports.extract(name)) {
            define(*support.mapped().first, *support.mapped().second);
        }
    }
    if (definitions_.empty()) {
        throw FileError({lib}, "this libpfm4 tree defines no PMU that evcheck can read");
    }
}

c::Unit& SourceTree::add_unit(const c::Sources::File& file, const std::string& lib) {
    return units_.emplace_back(
        sources_, file, lib, build_settings(), [this](std::string_view name) {
            return name.starts_with("PFM_") ? std::optional(symbols_.number_of(name))
                                            : std::nullopt;
        });
}

void SourceTree::define(c::Unit& unit, const c::Object& object) {
    constexpr std::size_t most_kinds = 2000;
    const Members members(unit, object.initialiser);
    const std::string name = members.text("name");
    if (name.ends_with("rapl") || std::ranges::any_of(definitions_, [&](const Definition& earlier) {
            return without_box_number(earlier.info.name) == without_box_number(name);
        })) {
        return;
    }
    if (definitions_.size() >= most_kinds) {
        throw FileError(members.start().location(),
                        fmt::format("beyond the limit of {} kinds of PMU", most_kinds));
    }
    const std::string_view encoder =
        members.name("get_event_encoding", symbols_.number_of("PFM_OS_NONE"));
    const auto scheme = scheme_of(encoder);
    if (!scheme && contains(members.start().file->name, "pfmlib_arm")) { // an uncore PMU
        return;
    }
    if (!scheme) {
        gaps_.push_back(
            {name, members.start().location(),
             fmt::format("not checked, since evcheck does not know the encoder {}", encoder)});
        return;
    }
    const bool is_core = members.name("type") == "PFM_PMU_TYPE_CORE";
    std::optional<std::vector<CpuId>> cpus;
    if (scheme == Scheme::arm || scheme == Scheme::power) {
        cpus =
            cpus_named_in(unit.function(members.name("pmu_detect")).value_or(c::Tokens{}), *scheme);
    }
    const bool is_superseded =
        (members.number("flags") & unit.constant("PFMLIB_PMU_FL_DEPR").value_or(0)) != 0;
    definitions_.push_back(
        {{static_cast<int>(definitions_.size()), name, members.text("desc"), is_core, !is_core},
         &unit,
         members,
         *scheme,
         is_superseded || cpus || members.name("pmu_detect") == "pfm_intel_x86_arch_detect",
         cpus.value_or(std::vector<CpuId>{})});
}

std::vector<PmuInfo> SourceTree::pmus() const {
    std::vector<PmuInfo> all(definitions_.size());
    std::ranges::transform(definitions_, all.begin(), &Definition::info);
    return all;
}

std::vector<Assignment> SourceTree::detect(const CpuId& cpu) {
    std::vector<Assignment> tables;
    for (const Definition& pmu : definitions_) {
        if (std::ranges::count(pmu.cpus, cpu) != 0) {
            tables.push_back({pmu.info.name, "cpu"});
        } else if (!pmu.is_spare &&
                   cpu.vendor == (pmu.scheme == Scheme::amd ? Vendor::amd : Vendor::intel) &&
                   accepts(pmu, cpu)) {
            const std::string kernel_name = pmu.members.text("perf_name");
            tables.push_back({pmu.info.name, !pmu.info.is_core     ? ""
                                             : kernel_name.empty() ? "cpu"
                                                                   : kernel_name});
        }
    }
    return tables;
}

/// The three functions that execute CPUID or loop are known; the others are followed.
bool SourceTree::accepts(const Definition& pmu, const CpuId& cpu) {
    constexpr std::uint64_t refused = 1;
    const auto is_listed = [&] {
        const c::Initialiser* models = pmu.members.array("cpu_models");
        for (const c::Tokens model :
             c::split_at_commas(models == nullptr ? c::Tokens{} : models->value)) {
            const std::uint64_t number = model.empty() ? 0 : c::evaluate(model, pmu.unit->scope());
            if (number == 0 || number == cpu.model) {
                return number != 0;
            }
        }
        return false;
    };
    c::Scope::Lookup call;
    c::Decision decision([&](std::string_view name) { return call(name); });
    call = [&](std::string_view name) -> std::optional<std::uint64_t> {
        if (name == "pfm_intel_x86_detect") {
            return 0;
        }
        if (name == "pfm_intel_x86_model_detect") {
            return cpu.family == decision.get("cpu_family") && is_listed() ? 0 : refused;
        }
        if (name == "pfm_amd64_detect") {
            return call("amd64_get_revision")
                       ? std::optional(decision.get("revision") == 0U ? refused : 0)
                       : std::nullopt;
        }
        const auto other = std::ranges::find_if(
            units_, [&](const c::Unit& unit) { return unit.function(name).has_value(); });
        if (other == units_.end()) {
            return std::nullopt;
        }
        const c::Unit& unit = pmu.unit->function(name) ? *pmu.unit : *other;
        return decision.follow(*unit.function(name), unit.scope());
    };
    decision.set("this", 0);
    decision.set("family", cpu.family);
    decision.set("model", cpu.model);
    decision.set("stepping", cpu.stepping.value_or(0));
    decision.set("cpu_family", pmu.members.number("cpu_family"));
    try {
        if (const auto status = call(pmu.members.name("pmu_detect"))) {
            return *status == 0;
        }
        throw c::Unreadable(pmu.members.start(), "its .pmu_detect is not in the tree");
    } catch (const c::Unreadable& error) {
        if (std::ranges::count(gaps_, pmu.info.name, &Gap::pmu) == 0) {
            gaps_.push_back({pmu.info.name,
                             {error.file->name, error.line},
                             "cannot tell which models get this table: " + error.cause});
        }
        return false;
    }
}

bool SourceTree::is_spare(const PmuInfo& pmu) const {
    return definitions_.at(static_cast<std::size_t>(pmu.id)).is_spare;
}

SourcePmu SourceTree::read(const PmuInfo& pmu) {
    const Definition& definition = definitions_.at(static_cast<std::size_t>(pmu.id));
    return read_source_pmu(*definition.unit, definition.members, definition.scheme);
}

loaders::Tables load_source_tree(const loaders::LoadContext& context,
                                 const loaders::TableOrigin& origin) {
    SourceTree tree(origin.path, context.request.replaced_files);
    loaders::Tables tables;
    for (const AssignedPmu& pmu : assign_pmus(context.request, Reach::core_and_uncore, tree)) {
        if (!loaders::is_needed(context.request, pmu.cpus)) {
            continue;
        }
        std::unique_ptr<Table> table = load_table(context, pmu, tree);
        if (origin.name.empty() || fs::path(table->path).filename() == origin.name) {
            tables.push_back(std::move(table));
        }
    }
    if (tables.empty() && !origin.name.empty() && context.request.all_cpus) {
        throw FileError(
            {fs::path(origin.path) / "events" / origin.name},
            "no PMU that evcheck reads in this libpfm4 tree has its events from this header");
    }
    for (const SourceTree::Gap& gap : tree.gaps()) {
        loaders::TableBuilder builder(context,
                                      {Source::libpfm, gap.pmu, gap.place.file, tree.version()});
        builder.report(ProblemKind::unsupported, gap.place.line, gap.pmu, gap.cause);
        tables.push_back(builder.finish());
    }
    return tables;
}

} // namespace evcheck::libpfm
