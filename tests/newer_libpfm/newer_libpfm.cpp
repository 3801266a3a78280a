// A stand-in for a future libpfm4: three PMUs past the installed PFM_PMU_MAX, with one event each.
#include <perfmon/pfmlib.h>

#include <array>
#include <cstring>

namespace {

constexpr int first_id = PFM_PMU_MAX + 40;
constexpr std::array names{"gnr", "adl_grt", "futurelake"};
constexpr int count = names.size();

} // namespace

extern "C" {

pfm_err_t pfm_initialize() {
    return PFM_SUCCESS;
}

void pfm_terminate() {}

int pfm_get_version() {
    return LIBPFM_VERSION;
}

const char* pfm_strerror(int /*code*/) {
    return "event not found";
}

pfm_err_t pfm_get_pmu_info(pfm_pmu_t pmu, pfm_pmu_info_t* output) {
    const int index = static_cast<int>(pmu) - first_id;
    if (index < 0 || index >= count) {
        return index < 0 ? PFM_ERR_NOTSUPP : PFM_ERR_INVAL;
    }
    output->name = output->desc = names.at(index);
    output->type = PFM_PMU_TYPE_CORE;
    output->first_event = index;
    return PFM_SUCCESS;
}

int pfm_get_event_next(int /*idx*/) {
    return -1;
}

pfm_err_t pfm_get_event_info(int idx, pfm_os_t /*os*/, pfm_event_info_t* output) {
    output->name = output->desc = "NEW_EVENT";
    output->code = 0x71 + idx;
    return PFM_SUCCESS;
}

pfm_err_t pfm_get_event_attr_info(int /*eidx*/, int /*aidx*/, pfm_os_t /*os*/,
                                  pfm_event_attr_info_t* /*output*/) {
    return PFM_ERR_INVAL;
}

pfm_err_t pfm_get_os_event_encoding(const char* str, int /*dfl_plm*/, pfm_os_t /*os*/, void* args) {
    auto* argument = static_cast<pfm_pmu_encode_arg_t*>(args);
    for (int index = 0; index < count; ++index) {
        const std::size_t length = std::strlen(names.at(index));
        if (std::strncmp(str, names.at(index), length) == 0 &&
            std::strcmp(str + length, "::NEW_EVENT") == 0) {
            argument->codes[0] = 0x530071 + index;
            argument->count = 1;
            argument->idx = index;
            return PFM_SUCCESS;
        }
    }
    return PFM_ERR_NOTFOUND;
}
}
