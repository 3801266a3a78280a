#include "eventdb/source_info.hpp"

#include "eventdb/support/text.hpp"

#include <array>

namespace evcheck {

std::span<const SourceInfo> all_sources() {
    using enum Source;
    static constexpr auto sources = std::to_array<SourceInfo>({
        {.source = libpfm,
         .name = "libpfm",
         .title = "libpfm4",
         .authority = Authority::library,
         .origin = libpfm,
         .upstream =
             Upstream{libpfm, "libpfm4", BugForm::mail, "perfmon2-devel@lists.sourceforge.net"},
         .is_built_in = true,
         .lists_offcore_blocks = true,
         .syntax = TableSyntax::c_header},
        {.source = intel,
         .name = "intel",
         .title = "Intel",
         .authority = Authority::vendor,
         .origin = intel,
         .upstream = Upstream{intel, "intel/perfmon", BugForm::issue,
                              "https://github.com/intel/perfmon/issues"},
         .repository = "https://github.com/intel/perfmon.git",
         .states_msr = true,
         .has_byte_umask = true,
         .syntax = TableSyntax::json},
        {.source = perf,
         .name = "perf",
         .title = "perf",
         .authority = Authority::from_vendor,
         .origin = intel,
         .upstream = Upstream{perf, "perf", BugForm::mail, "linux-perf-users@vger.kernel.org",
                              "perf vendor events: "},
         .repository = "https://github.com/torvalds/linux.git",
         .uses_kernel_fields = true,
         .syntax = TableSyntax::json},
        {.source = likwid,
         .name = "likwid",
         .title = "LIKWID",
         .authority = Authority::tool,
         .origin = likwid,
         .upstream = Upstream{likwid, "LIKWID", BugForm::issue,
                              "https://github.com/RRZE-HPC/likwid/issues"},
         .repository = "https://github.com/RRZE-HPC/likwid.git",
         .omits_free_counters = true,
         .syntax = TableSyntax::likwid_list},
        {xml, "xml", "the XML table", Authority::user, xml},
        {.source = sysfs,
         .name = "sysfs",
         .title = "the kernel",
         .authority = Authority::kernel,
         .origin = sysfs,
         .is_built_in = true},
        {.source = papi,
         .name = "papi",
         .title = "PAPI",
         .authority = Authority::tool,
         .origin = papi,
         .upstream =
             Upstream{papi, "PAPI", BugForm::issue, "https://github.com/icl-utk-edu/papi/issues"},
         .repository = "https://github.com/icl-utk-edu/papi.git"},
        {.source = arm,
         .name = "arm",
         .title = "Arm",
         .authority = Authority::vendor,
         .origin = arm,
         .upstream = Upstream{arm, "ARM-software/data", BugForm::issue,
                              "https://github.com/ARM-software/data/issues"},
         .repository = "https://github.com/ARM-software/data.git",
         .syntax = TableSyntax::json},
    });
    return sources;
}

const SourceInfo& source_info(Source source) {
    return all_sources()[static_cast<std::size_t>(source)];
}

std::string_view to_string(Source source) {
    return source_info(source).name;
}

std::optional<Source> parse_source(std::string_view name) {
    for (const SourceInfo& info : all_sources()) {
        if (equals_ignoring_case(trim(name), info.name) ||
            equals_ignoring_case(trim(name), info.title)) {
            return info.source;
        }
    }
    return std::nullopt;
}

} // namespace evcheck
