// libpfm4's API. The library has global state: use this from one thread at a time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace evcheck::libpfm {

struct LibraryFile {
    std::string path;
    std::string version; // from the file's name: pfm_get_version() says 4.0 for every release
};

const LibraryFile& library_file();

/// Makes every PMU encodable, whatever the host. Does nothing if they already are.
void activate_all();
/// Makes one core PMU encodable, which is much quicker. Returns false if the library has none of
/// that name.
bool activate(std::string_view pmu);
/// Starts the library as any other program would, under the user's LIBPFM_* variables.
void activate_as_configured();

struct PmuInfo {
    int id = 0;
    std::string name;
    std::string description;
    bool is_core = false;
    bool is_uncore = false;
    bool is_detected = false;
    int first_event = -1;
};

/// The x86 PMUs and libpfm4's own pseudo-PMUs; all of them only after activate_all().
std::vector<PmuInfo> pmus();

/// The highest id that the started library has room for.
int last_pmu_id();

struct UmaskInfo {
    std::string_view name;
    std::string_view description;
    std::string_view alias_of;
    std::uint64_t code = 0;
    bool is_default = false;
    bool is_precise = false;
};

struct EventInfo : UmaskInfo {
    int index = -1;
    int attributes = 0;
};

struct Attributes {
    std::vector<UmaskInfo> umasks;
    std::vector<std::string_view> modifiers;
};

std::vector<EventInfo> events_of(const PmuInfo& pmu);
Attributes attributes_of(const EventInfo& event);

enum class Refusal { none, not_found, needs_modifier, other };

struct Encoded {
    Refusal refusal = Refusal::none;
    std::string error; // the library's wording
    std::vector<std::uint64_t> codes;
    std::string full_name;
    int index = -1;

    bool ok() const { return refusal == Refusal::none; }
};

/// For user and kernel mode, as check_events encodes.
Encoded encode(const std::string& request);

/// For one of libpfm4's PFM_ERR_ codes.
Encoded refusal_for(int status);

/// The description of the PMU that an encoded event belongs to.
std::string pmu_description(const Encoded& event);

} // namespace evcheck::libpfm
