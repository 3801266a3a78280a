// The corrections of lint's errors as a patch.
#pragma once

#include "eventdb/database.hpp"
#include "validator/finding.hpp"

#include <functional>

namespace evcheck::fix {

/// A faulty entry that the patch does not correct.
struct LeftOut {
    std::string finding; // its id
    std::string name;
    Location location;
    std::string reason;
};

struct Plan {
    std::vector<PatchHunk> hunks;             // by file and line
    std::map<std::string, std::string> files; // the patched bytes, by path
    std::size_t corrected = 0;                // entries
    std::vector<LeftOut> left_out;
};

/// Corrects the errors among `findings` in the files that `may_edit` accepts, and gives each its
/// own `patch`. The database must be what `request` loads: the patched tables are loaded the same
/// way and linted, and a correction that does not hold up there is left out.
Plan plan_fixes(const Database& database, const LoadRequest& request,
                std::vector<Finding>& findings,
                const std::function<bool(const std::string& file)>& may_edit);

} // namespace evcheck::fix
