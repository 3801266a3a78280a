#include "validator/identity.hpp"

#include "eventdb/hardware/fact_files.hpp"
#include "eventdb/support/text.hpp"

#include <bit>

namespace evcheck::identity {

std::string of_code(const Code& code, const Code* other) {
    constexpr std::array<const char*, all_fields.size()> names{
        "event ",      "umask ", "cmask ",     "edge ",    "inv ",
        "any-thread ", "eq ",    "port mask ", "fc mask ", "config1 "};
    std::vector<std::string> parts;
    for (const Field field : all_fields) {
        const std::uint64_t value = code[field];
        if (other != nullptr ? value != (*other)[field] : field <= Field::umask || value != 0) {
            const bool is_count = field >= Field::cmask && field <= Field::equal;
            parts.push_back(names.at(static_cast<std::size_t>(field)) +
                            (is_count ? std::to_string(value) : hex(value)));
        }
    }
    return join(parts, ", ");
}

std::string of_counters(std::optional<std::uint64_t> mask) {
    return mask ? "counters " + format_number_list(bits_of(*mask)) : "any counter";
}

std::vector<CpuId> own_cpus(std::string_view source, const std::vector<CpuId>& cpus) {
    std::vector<CpuId> own = cpus;
    std::erase_if(own, [&](const CpuId& cpu) {
        return source == "likwid" && !hardware::facts_for("likwid_models.txt", cpu).empty();
    });
    return own.empty() ? cpus : own;
}

std::string of_bits(std::uint64_t mask) {
    return (std::has_single_bit(mask) ? "bit " : "bits ") +
           (mask == 0 ? "none" : format_number_list(bits_of(mask)));
}

std::string of_precision(bool is_precise) {
    return is_precise ? "precise" : "not precise";
}

} // namespace evcheck::identity
