#include "eventdb/libpfm/library.hpp"

#include "eventdb/support/environment.hpp"
#include "eventdb/support/error.hpp"

#include <dlfcn.h>
#include <perfmon/pfmlib.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <utility>

namespace evcheck::libpfm {
namespace {

/// Sets or removes an environment variable until the end of the scope.
class ScopedVariable {
public:
    ScopedVariable(const char* name, const char* value) : name_(name) {
        if (const char* old = std::getenv(name)) {
            old_ = old;
        }
        set(value);
    }
    ScopedVariable(const ScopedVariable&) = delete;
    ScopedVariable& operator=(const ScopedVariable&) = delete;
    ~ScopedVariable() { set(old_ ? old_->c_str() : nullptr); }

private:
    void set(const char* value) const {
        const std::lock_guard lock(environment_mutex);
        if (value == nullptr) {
            ::unsetenv(name_);
        } else {
            ::setenv(name_, value, 1);
        }
    }

    const char* name_;
    std::optional<std::string> old_;
};

enum class Scope { nothing, one_pmu, all_pmus, as_configured };

/// Owns the library's initialisation, which reads its settings from the environment.
class Session {
public:
    Session() = default;
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session() { stop(); }

    Scope scope() const { return scope_; }
    bool is_forcing(std::string_view pmu) const {
        return scope_ == Scope::one_pmu && forced_.back() == pmu;
    }
    /// The library keeps calling a PMU present once it has been forced.
    bool was_forced(std::string_view pmu) const {
        return std::ranges::find(forced_, pmu) != forced_.end();
    }

    void start(Scope scope, std::string_view pmu = {}) {
        stop();
        if (scope == Scope::as_configured) {
            initialise();
        } else {
            const bool forces = scope == Scope::one_pmu;
            const ScopedVariable force("LIBPFM_FORCE_PMU",
                                       forces ? forced_.emplace_back(pmu).c_str() : nullptr);
            const ScopedVariable inactive("LIBPFM_ENCODE_INACTIVE", forces ? nullptr : "1");
            initialise();
        }
        scope_ = scope;
    }

private:
    static void initialise() {
        if (const int status = pfm_initialize(); status != PFM_SUCCESS) {
            throw FileError({library_file().path},
                            std::string("cannot initialise: ") + pfm_strerror(status));
        }
    }

    void stop() {
        if (std::exchange(scope_, Scope::nothing) != Scope::nothing) {
            pfm_terminate();
        }
    }

    Scope scope_ = Scope::nothing;
    std::vector<std::string> forced_;
};

Session& session() {
    static Session the_session;
    return the_session;
}

std::string_view text(const char* c_string) {
    return c_string == nullptr ? std::string_view{} : c_string;
}

LibraryFile find_library_file() {
    Dl_info info{};
    // Through dlsym: the address of an imported function may lie in our own program.
    void* symbol = ::dlsym(RTLD_NEXT, "pfm_get_version");
    std::array<char, PATH_MAX> real{};
    if (symbol == nullptr || ::dladdr(symbol, &info) == 0 ||
        ::realpath(info.dli_fname, real.data()) == nullptr) {
        return {"libpfm.so.4", ""};
    }
    const std::string path = real.data();
    const std::size_t suffix = path.rfind(".so.");
    return {path, suffix == std::string::npos ? "" : path.substr(suffix + 4)};
}

} // namespace

const LibraryFile& library_file() {
    static const LibraryFile file = find_library_file();
    return file;
}

void activate_all() {
    if (session().scope() != Scope::all_pmus) {
        session().start(Scope::all_pmus);
    }
}

bool activate(std::string_view pmu) {
    // Once two PMUs are in play, restarting for each would cost more than having them all.
    if (session().scope() == Scope::nothing) {
        session().start(Scope::one_pmu, pmu);
    } else if (!session().is_forcing(pmu)) {
        activate_all();
    }
    const std::vector<PmuInfo> active = pmus();
    const auto found = std::ranges::find(active, pmu, &PmuInfo::name);
    return found != active.end() && (session().scope() == Scope::all_pmus || found->is_detected);
}

void activate_as_configured() {
    session().start(Scope::as_configured);
}

int last_pmu_id() {
    // Not PFM_PMU_MAX: a newer library has more, and calls the first id past its own invalid.
    constexpr int beyond_any_library = 1 << 16;
    int id = PFM_PMU_MAX;
    for (pfm_pmu_info_t info{};
         id < beyond_any_library &&
         pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &info) != PFM_ERR_INVAL;
         info = {}) {
        ++id;
    }
    return id - 1;
}

std::vector<PmuInfo> pmus() {
    std::vector<PmuInfo> found;
    const int last = last_pmu_id();
    for (int id = PFM_PMU_NONE + 1; id <= last; ++id) {
        pfm_pmu_info_t info{};
        info.size = sizeof info;
        const int status = pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &info);
        // With one PMU forced, the others cannot encode.
        const bool forcing = session().scope() == Scope::one_pmu;
        if (status == PFM_SUCCESS && (!forcing || info.is_present != 0)) {
            found.push_back({id, info.name, std::string(text(info.desc)),
                             info.type == PFM_PMU_TYPE_CORE, info.type == PFM_PMU_TYPE_UNCORE,
                             info.is_present != 0 && (forcing || !session().was_forced(info.name)),
                             info.first_event});
        }
    }
    return found;
}

std::vector<EventInfo> events_of(const PmuInfo& pmu) {
    std::vector<EventInfo> events;
    for (int index = pmu.first_event; index != -1; index = pfm_get_event_next(index)) {
        pfm_event_info_t info{};
        info.size = sizeof info;
        if (pfm_get_event_info(index, PFM_OS_NONE, &info) == PFM_SUCCESS) {
            events.push_back({{text(info.name), text(info.desc), text(info.equiv), info.code, false,
                               info.is_precise != 0},
                              index,
                              info.nattrs});
        }
    }
    return events;
}

Attributes attributes_of(const EventInfo& event) {
    Attributes attributes;
    for (int index = 0; index < event.attributes; ++index) {
        pfm_event_attr_info_t info{};
        info.size = sizeof info;
        if (pfm_get_event_attr_info(event.index, index, PFM_OS_NONE, &info) != PFM_SUCCESS) {
            continue;
        }
        if (info.type == PFM_ATTR_UMASK) {
            attributes.umasks.push_back({text(info.name), text(info.desc), text(info.equiv),
                                         info.code, info.is_dfl != 0, info.is_precise != 0});
        } else {
            attributes.modifiers.push_back(text(info.name));
        }
    }
    return attributes;
}

Encoded encode(const std::string& request) {
    std::array<std::uint64_t, 8> codes{};
    char* full_name = nullptr;
    pfm_pmu_encode_arg_t argument{
        .codes = codes.data(), .fstr = &full_name, .size = sizeof argument, .count = codes.size()};
    const int status =
        pfm_get_os_event_encoding(request.c_str(), PFM_PLM0 | PFM_PLM3, PFM_OS_NONE, &argument);
    const std::unique_ptr<char, void (*)(void*)> owner(full_name, std::free);
    if (status == PFM_SUCCESS) {
        return {.codes = {codes.begin(), codes.begin() + argument.count},
                .full_name = std::string(text(full_name)),
                .index = argument.idx};
    }
    return refusal_for(status);
}

Encoded refusal_for(int status) {
    const Refusal other = status == PFM_ERR_ATTR ? Refusal::needs_modifier : Refusal::other;
    return {status == PFM_ERR_NOTFOUND ? Refusal::not_found : other, pfm_strerror(status)};
}

std::string pmu_description(const Encoded& event) {
    pfm_event_info_t info{};
    pfm_pmu_info_t pmu{};
    const bool known = pfm_get_event_info(event.index, PFM_OS_NONE, &info) == PFM_SUCCESS &&
                       pfm_get_pmu_info(info.pmu, &pmu) == PFM_SUCCESS;
    return known ? pmu.desc : "";
}

} // namespace evcheck::libpfm
