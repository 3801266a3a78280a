// as_user [--perfmon] COMMAND...: runs it as user 1000, with CAP_PERFMON or with no capability.
#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string_view>

namespace {

bool become_user() {
    constexpr unsigned user = 1000;
    return ::prctl(PR_SET_KEEPCAPS, 1) == 0 && ::setgroups(0, nullptr) == 0 &&
           ::setgid(user) == 0 && ::setuid(user) == 0;
}

bool pass_on_perfmon() {
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, 2> sets{};
    constexpr unsigned bit = CAP_TO_MASK(CAP_PERFMON);
    sets[CAP_TO_INDEX(CAP_PERFMON)] = {bit, bit, bit};
    return ::syscall(SYS_capset, &header, sets.data()) == 0 &&
           ::prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, CAP_PERFMON, 0, 0) == 0;
}

} // namespace

int main(int count, char** arguments) {
    const bool perfmon = count > 1 && std::string_view(arguments[1]) == "--perfmon";
    char** command = arguments + (perfmon ? 2 : 1);
    if (*command != nullptr && become_user() && (!perfmon || pass_on_perfmon())) {
        ::execvp(*command, command);
    }
    std::perror("as_user");
    return 127;
}
