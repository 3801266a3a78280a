// The codes that the library would give for a request, without building it.
#include "eventdb/libpfm/source_request.hpp"

#include <perfmon/pfmlib.h>

#include <algorithm>

namespace evcheck::libpfm {
namespace {

constexpr std::uint64_t user_bit = 1U << 16;
constexpr std::uint64_t kernel_bit = 1U << 17;
constexpr std::uint64_t edge_bit = 1U << 18;
constexpr std::uint64_t thread_filter_bit = 1U << 19;
constexpr std::uint64_t interrupt_and_enable_bits = 0x500000;

std::uint64_t mask_of(const Modifier& modifier) {
    return ((std::uint64_t{1} << modifier.width) - 1) << modifier.shift;
}

class SourceEncoder {
public:
    SourceEncoder(const SourcePmu& pmu, const SourceRequest& request)
        : pmu_(pmu), request_(request), event_(*request.event), all_(request.umasks),
          needed_(event_.needed_modifiers), umask_(request.raw_umask.value_or(0)) {
        all_.insert(all_.end(), request.defaults.begin(), request.defaults.end());
        for (const SourceUmask* umask : request.umasks) {
            needed_ |= umask->needed_modifiers;
            fixed_ |= umask->fixed_modifiers;
        }
        for (const SourceUmask* umask : all_) {
            umask_ |= pmu.scheme == Scheme::amd ? umask->code : umask->code >> 8;
        }
        for (const SourceRequest::Setting& setting : request.settings) {
            given_ |= setting.modifier->name == "ldlat" ? 0 : setting.modifier->bit;
        }
    }

    /// Returns libpfm4's status.
    int encode(std::vector<std::uint64_t>& codes) {
        switch (pmu_.scheme) {
        case Scheme::intel_core:
        case Scheme::nehalem_uncore:
            return intel(codes);
        case Scheme::intel_server_uncore:
            return server_uncore(codes);
        case Scheme::amd:
            codes = {amd()};
            break;
        case Scheme::netburst:
            codes = netburst();
            break;
        case Scheme::arm:
            codes = {arm()};
            break;
        case Scheme::power:
            codes = {event_.code};
            break;
        }
        return PFM_SUCCESS;
    }

    std::string full_name() {
        std::ranges::sort(all_);
        std::string name = pmu_.name + "::" + event_.name;
        for (const SourceUmask* umask : all_) {
            name.append(":").append(umask->name);
        }
        return name;
    }

private:
    /// Each privilege level has a bit that libpfm4 sets to exclude it, even the hypervisor's. Its
    /// bits for user and kernel are the register's the other way round.
    std::uint64_t arm() const {
        std::uint64_t code = event_.code;
        for (const auto& [level, bit] :
             {std::pair{"k", 30U}, std::pair{"u", 31U}, std::pair{"hv", 27U}}) {
            const bool is_default = request_.settings.empty() && bit != 27;
            const bool counts =
                event_.modifiers == 0 || is_default || request_.setting(level) == 1U;
            code |= counts ? 0 : std::uint64_t{1} << bit;
        }
        return code;
    }

    /// Such an event of the PCU has only two umask bits, and its own invert and edge bits.
    bool is_occupancy() const { return pmu_.has_occupancy_events && (event_.code & 0x80) != 0; }

    void apply_settings() {
        for (const SourceRequest::Setting& setting : request_.settings) {
            Modifier modifier = *setting.modifier;
            if (is_occupancy() && (modifier.name == "i" || modifier.name == "e")) {
                modifier.shift = modifier.name == "i" ? 30 : 31;
            }
            std::uint64_t& word = words_.at(modifier.word);
            word = (word & ~mask_of(modifier)) | setting.value << modifier.shift;
        }
    }

    bool names_a_level() const {
        return request_.setting("u") || request_.setting("k") || request_.setting("h");
    }

    bool contradicts_umask() const {
        return std::ranges::any_of(request_.settings, [&](const SourceRequest::Setting& setting) {
            const Modifier& modifier = *setting.modifier;
            const std::uint64_t own =
                pmu_.scheme == Scheme::intel_core ? umask_ << 8 & mask_of(modifier) : 0;
            return (fixed_ & modifier.bit) != 0 && modifier.word == 0 &&
                   own != setting.value << modifier.shift;
        });
    }

    /// The threshold is bits 8 to 19 of the frontend register.
    bool set_frontend_threshold() {
        const std::uint64_t own = umask_ >> 8 & 0xfff;
        const auto given = request_.setting("fe_thres");
        const auto modifier = std::ranges::find(pmu_.modifiers, "fe_thres", &Modifier::name);
        if (own == 0) {
            umask_ |= given.value_or(1) << 8;
        }
        return own == 0 || !given || (fixed_ & modifier->bit) == 0 || given == own;
    }

    int intel(std::vector<std::uint64_t>& codes) {
        std::uint64_t& select = words_[0] = event_.code;
        for (const SourceUmask* umask : request_.umasks) {
            if (umask->has(EntryFlag::has_event_code)) {
                select = (select & ~std::uint64_t{0xff}) | (umask->code & 0xff);
            }
        }
        apply_settings();
        if (contradicts_umask()) {
            return PFM_ERR_ATTR_SET;
        }
        const bool has_latency = request_.names(EntryFlag::load_latency);
        if ((needed_ != 0 && given_ != needed_) || (request_.setting("ldlat") && !has_latency)) {
            return PFM_ERR_ATTR;
        }
        if (event_.has(EntryFlag::frontend) && request_.names(EntryFlag::frontend_threshold) &&
            !set_frontend_threshold()) {
            return PFM_ERR_ATTR_SET;
        }
        if (!names_a_level()) {
            select |= (pmu_.counts_user ? user_bit : 0) | (pmu_.counts_kernel ? kernel_bit : 0);
        }
        const bool has_register = event_.has(EntryFlag::offcore) || event_.has(EntryFlag::frontend);
        select |= interrupt_and_enable_bits | (has_register ? 0 : umask_ << 8);
        codes = {select};
        if (has_latency || has_register) {
            constexpr std::uint64_t least_latency = 3;
            codes.push_back(has_latency ? request_.setting("ldlat").value_or(least_latency)
                                        : umask_);
        }
        const bool lacks_threshold = (select & edge_bit) != 0 && (select >> 24 & 0xff) == 0;
        return pmu_.edge_needs_threshold && lacks_threshold ? PFM_ERR_ATTR : PFM_SUCCESS;
    }

    void apply_filters(const std::vector<const SourceUmask*>& umasks) {
        for (const SourceUmask* umask : umasks) {
            for (std::size_t i = 0; i < umask->filters.size(); ++i) {
                words_[i + 1] =
                    (words_[i + 1] | (umask->filters[i] & 0xffffffff)) & ~(umask->filters[i] >> 32);
            }
        }
    }

    int server_uncore(std::vector<std::uint64_t>& codes) {
        auto& [select, filter0, filter1, apart] = words_;
        const std::uint64_t code = event_.code & 0xff;
        select = event_.code;
        apply_filters(request_.umasks);
        apply_settings();
        apply_filters(request_.defaults);
        if (is_occupancy() &&
            !request_.umasks.empty()) { // They do not combine: the last one counts.
            umask_ = request_.umasks.back()->code >> 8 & 0xc0;
        }
        const bool has_stray_node =
            std::ranges::any_of(request_.settings, [&](const auto& setting) {
                return setting.modifier->name == "nf" && (needed_ & setting.modifier->bit) == 0;
            });
        if (has_stray_node || (needed_ != 0 && (given_ & needed_) == 0)) {
            return PFM_ERR_ATTR;
        }
        if (const auto frequency = request_.setting("ff")) {
            constexpr std::uint64_t first_band = 0xb;
            filter0 = *frequency << (code - first_band) * 8 % 64;
        }
        if (pmu_.has_opcode_filter && (code == 0x35 || code == 0x36)) {
            constexpr std::uint64_t everything = 0x3b;
            constexpr std::uint64_t all_opcodes = 0x8;
            const bool has_opcode = (filter1 >> 9 & 0xfffff) != 0;
            filter1 = filter1 == 0 ? everything : has_opcode ? filter1 & ~all_opcodes : filter1;
        }
        const bool filters_threads = request_.setting("tf") || request_.setting("cf");
        codes = {select | umask_ << 8 | (filters_threads ? thread_filter_bit : 0)};
        if (filter0 != 0 || filter1 != 0 || filters_threads ||
            event_.has(EntryFlag::always_filtered)) {
            codes.push_back(filter0);
        }
        for (const std::uint64_t further : {filter1, request_.setting("addr").value_or(0)}) {
            if (further != 0) {
                codes.push_back(further);
            }
        }
        return PFM_SUCCESS;
    }

    std::uint64_t amd() {
        words_[0] =
            event_.has(EntryFlag::ibs_fetch) ? std::uint64_t{1} << 48
            : event_.has(EntryFlag::ibs_op)
                ? std::uint64_t{1} << 17
                : (event_.code & 0xff) | (event_.code & 0xf00) << 24 | interrupt_and_enable_bits;
        apply_settings();
        return words_[0] | (umask_ & 0xff) << 8 | (names_a_level() ? 0 : user_bit | kernel_bit);
    }

    /// The ESCR and the CCCR. A umask's code is the number of its bit, and those from 16 on tag.
    std::vector<std::uint64_t> netburst() {
        std::uint64_t bits = 0;
        for (const SourceUmask* umask : all_) {
            bits |= std::uint64_t{1} << umask->code % 32;
        }
        const std::uint64_t tags = bits >> 16 & 0xf;
        const std::uint64_t mask = bits & (event_.name == "replay_event" ? 0x3 : 0xffff);
        const std::uint64_t levels = names_a_level() ? request_.setting("u").value_or(0) * 0x5 |
                                                           request_.setting("k").value_or(0) * 0xa
                                                     : 0xf;
        apply_settings();
        constexpr std::uint64_t enabled_on_any_thread = 0x31000;
        constexpr std::uint64_t compare = 1U << 18;
        return {levels | (tags != 0 ? 0x10 : 0) | tags << 5 | mask << 9 |
                    (event_.code & 0x3f) << 25,
                enabled_on_any_thread | (event_.code >> 8 & 0x7) << 13 | words_[1] |
                    (words_[1] != 0 ? compare : 0)};
    }

    const SourcePmu& pmu_;
    const SourceRequest& request_;
    const SourceEvent& event_;
    std::vector<const SourceUmask*> all_;
    std::uint32_t needed_;
    std::uint32_t fixed_ = 0;
    std::uint32_t given_ = 0;
    std::uint64_t umask_;
    std::array<std::uint64_t, 4> words_{};
};

} // namespace

Encoded encode(const SourcePmu& pmu, std::string_view request) {
    SourceRequest resolved;
    int status = resolve_request(pmu, request, resolved);
    if (status == PFM_SUCCESS) {
        SourceEncoder encoder(pmu, resolved);
        Encoded encoded;
        status = encoder.encode(encoded.codes);
        if (status == PFM_SUCCESS) {
            encoded.full_name = encoder.full_name();
            return encoded;
        }
    }
    return refusal_for(status);
}

} // namespace evcheck::libpfm
