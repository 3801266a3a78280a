#include "eventdb/libpfm/source_request.hpp"

#include "eventdb/support/text.hpp"

#include <perfmon/pfmlib.h>

#include <algorithm>
#include <span>

namespace evcheck::libpfm {
namespace {

std::uint32_t bit_of_group(unsigned group) {
    return std::uint32_t{1} << group % 32;
}

class RequestResolver {
public:
    RequestResolver(const SourcePmu& pmu, SourceRequest& request) : pmu_(pmu), request_(request) {}

    int resolve(std::string_view text) {
        const std::size_t colons = text.find("::");
        const auto parts =
            words(text.substr(colons == std::string_view::npos ? 0 : colons + 2), ":.");
        const SourceEvent* named = parts.empty() ? nullptr : pmu_.event(parts[0]);
        const auto alias = words(named == nullptr ? std::string_view{} : named->alias_of, ":.");
        request_.event = alias.empty() ? named : pmu_.event(alias[0]);
        if (request_.event == nullptr) {
            return PFM_ERR_NOTFOUND;
        }
        int status = alias.empty() ? PFM_SUCCESS : add_all(std::span(alias).subspan(1));
        status = status != PFM_SUCCESS ? status : add_all(std::span(parts).subspan(1));
        status = status != PFM_SUCCESS ? status : check_combination();
        return status != PFM_SUCCESS ? status : add_defaults();
    }

private:
    int add_all(std::span<const std::string_view> parts) {
        // The library has room for 64. An alias of itself ends here too.
        constexpr unsigned most_parts = 64;
        for (const std::string_view part : parts) {
            if (const int status = ++parts_ > most_parts ? PFM_ERR_TOOMANY : add(part);
                status != PFM_SUCCESS) {
                return status;
            }
        }
        return PFM_SUCCESS;
    }

    int add(std::string_view part) {
        if (starts_with_ignoring_case(part, "0x")) {
            const bool is_first = !request_.raw_umask && request_.umasks.empty();
            request_.raw_umask = parse_number(part);
            const unsigned width = request_.event->has(EntryFlag::offcore) ? 38 : 8;
            return is_first && request_.raw_umask && *request_.raw_umask >> width == 0
                       ? PFM_SUCCESS
                       : PFM_ERR_ATTR;
        }
        const SourceUmask* umask = request_.event->umask(part);
        if (umask == nullptr) {
            return add_setting(part);
        }
        if (request_.raw_umask) {
            return PFM_ERR_ATTR;
        }
        if (!umask->alias_of.empty()) {
            return add_all(words(umask->alias_of, ":."));
        }
        if (std::ranges::count(request_.umasks, umask) == 0) {
            request_.umasks.push_back(umask);
        }
        return PFM_SUCCESS;
    }

    int add_setting(std::string_view part) {
        const auto sides = split(part, '=');
        const auto modifier = std::ranges::find_if(pmu_.modifiers, [&](const Modifier& own) {
            return (request_.event->modifiers & own.bit) != 0 &&
                   equals_ignoring_case(own.name, sides[0]);
        });
        if (modifier == pmu_.modifiers.end()) {
            return PFM_ERR_ATTR;
        }
        const std::string text = sides.size() > 1 ? to_lower(sides[1]) : "";
        std::optional<std::uint64_t> value = parse_number(text);
        if (modifier->width == 1 && !value &&
            (sides.size() == 1 || (text.size() == 1 && contains("ytnf", text)))) {
            value = contains("yt", text) ? 1 : 0;
        }
        if (!value || *value >> modifier->width != 0 || *value < modifier->least) {
            return PFM_ERR_ATTR_VAL;
        }
        if (request_.setting(modifier->name).value_or(*value) != *value) {
            return PFM_ERR_ATTR_SET;
        }
        request_.settings.push_back({&*modifier, *value});
        return PFM_SUCCESS;
    }

    int check_combination() {
        for (const SourceUmask* umask : request_.umasks) {
            chosen_groups_ |= bit_of_group(umask->group);
            last_group_ = umask->has(EntryFlag::last_group) ? umask->group : last_group_;
            only_group_ = umask->has(EntryFlag::only_with_first) ? umask->group : only_group_;
        }
        const bool is_core = pmu_.scheme == Scheme::intel_core;
        only_group_ = is_core ? only_group_ : std::nullopt;
        for (const SourceUmask* umask : request_.umasks) {
            const auto in_group =
                std::ranges::count(request_.umasks, umask->group, &SourceUmask::group);
            const auto has_other_code = [&](const SourceUmask* other) {
                return other->has(EntryFlag::has_event_code) &&
                       ((other->code ^ umask->code) & 0xff) != 0;
            };
            if ((umask->has(EntryFlag::alone) && in_group > 1) ||
                (request_.event->has(EntryFlag::one_group) &&
                 chosen_groups_ != bit_of_group(umask->group)) ||
                (umask->has(EntryFlag::needs_group) &&
                 (chosen_groups_ & bit_of_group(umask->needed_group)) == 0) ||
                (is_core && last_group_ && umask->group > *last_group_) || is_shut_out(*umask) ||
                (umask->has(EntryFlag::has_event_code) &&
                 std::ranges::any_of(request_.umasks, has_other_code))) {
                return PFM_ERR_FEATCOMB;
            }
        }
        return PFM_SUCCESS;
    }

    bool is_shut_out(const SourceUmask& umask) const {
        return only_group_ && umask.group != 0 && umask.group != *only_group_;
    }

    int add_defaults() {
        const SourceEvent& event = *request_.event;
        const bool is_server = pmu_.scheme == Scheme::intel_server_uncore;
        if (request_.raw_umask || (is_server && event.umasks.empty()) ||
            (event.has(EntryFlag::one_group) && chosen_groups_ != 0 && !is_server)) {
            return PFM_SUCCESS;
        }
        const std::uint32_t open = (bit_of_group(event.groups) - 1) ^ chosen_groups_;
        for (unsigned group = 0; group < 32; ++group) {
            if ((open & bit_of_group(group)) != 0 && !fill(group)) {
                return PFM_ERR_UMASK;
            }
            if (event.has(EntryFlag::one_group) && !request_.defaults.empty()) {
                break;
            }
        }
        return is_server && request_.umasks.empty() && request_.defaults.empty() ? PFM_ERR_ATTR
                                                                                 : PFM_SUCCESS;
    }

    /// Returns whether the group has a default or needs none.
    bool fill(unsigned group) {
        const SourceEvent& event = *request_.event;
        bool is_settled = false;
        bool are_all_optional = true;
        for (const SourceUmask& umask : event.umasks) {
            if (umask.group != group) {
                continue;
            }
            const bool is_optional = umask.has(EntryFlag::group_optional);
            are_all_optional = are_all_optional && is_optional;
            if ((is_optional && pmu_.scheme != Scheme::amd) ||
                (last_group_ && group > *last_group_) || is_shut_out(umask)) {
                is_settled = true;
            } else if (umask.has(EntryFlag::is_default)) {
                request_.defaults.push_back(&umask);
                is_settled = true;
                last_group_ = umask.has(EntryFlag::last_group) ? group : last_group_;
                if (event.has(EntryFlag::one_group)) {
                    break;
                }
            }
        }
        return is_settled || (pmu_.scheme == Scheme::amd && are_all_optional);
    }

    const SourcePmu& pmu_;
    SourceRequest& request_;
    unsigned parts_ = 0;
    std::uint32_t chosen_groups_ = 0;
    std::optional<unsigned> last_group_;
    std::optional<unsigned> only_group_;
};

} // namespace

std::optional<std::uint64_t> SourceRequest::setting(std::string_view name) const {
    const auto found = std::ranges::find_if(
        settings, [&](const Setting& own) { return own.modifier->name == name; });
    return found == settings.end() ? std::nullopt : std::optional(found->value);
}

bool SourceRequest::names(EntryFlag flag) const {
    return std::ranges::any_of(umasks, [&](const SourceUmask* umask) { return umask->has(flag); });
}

int resolve_request(const SourcePmu& pmu, std::string_view text, SourceRequest& request) {
    return RequestResolver(pmu, request).resolve(text);
}

} // namespace evcheck::libpfm
