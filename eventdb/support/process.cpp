#include "eventdb/support/process.hpp"

#include "eventdb/support/descriptor.hpp"
#include "eventdb/support/error.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>

namespace evcheck {
namespace {

/// Memory files instead of pipes, so that neither side can block on a full buffer.
Descriptor memory_file(const std::string& content = {}) {
    Descriptor file(::memfd_create("evcheck", MFD_CLOEXEC));
    if (!file.is_open() || ::pwrite(file.get(), content.data(), content.size(), 0) < 0) {
        throw FileError({"memory file"}, errno_text(errno));
    }
    return file;
}

std::string content_of(const Descriptor& file) {
    std::string content;
    std::array<char, 65536> block{};
    for (;;) {
        const ssize_t got =
            ::pread(file.get(), block.data(), block.size(), static_cast<off_t>(content.size()));
        if (got <= 0) {
            return content;
        }
        content.append(block.data(), static_cast<std::size_t>(got));
    }
}

std::vector<std::string> changed_environment(const std::vector<std::string>& changes) {
    std::vector<std::string> variables;
    for (char** variable = environ; *variable != nullptr; ++variable) {
        variables.emplace_back(*variable);
    }
    for (const std::string& change : changes) {
        const std::string prefix = change.substr(0, change.find('=')) + '=';
        std::erase_if(variables, [&](const std::string& old) { return old.starts_with(prefix); });
        if (change.starts_with(prefix)) {
            variables.push_back(change);
        }
    }
    return variables;
}

std::vector<char*> c_strings(std::vector<std::string>& strings) {
    std::vector<char*> pointers;
    pointers.reserve(strings.size() + 1);
    for (std::string& text : strings) {
        pointers.push_back(text.data());
    }
    pointers.push_back(nullptr);
    return pointers;
}

} // namespace

ProcessResult run_process(const std::vector<std::string>& arguments,
                          const ProcessOptions& options) {
    const Descriptor in = memory_file(options.input);
    const Descriptor out = memory_file();
    const Descriptor err = memory_file();
    std::vector<std::string> argument_copies = arguments;
    std::vector<std::string> environment = changed_environment(options.environment);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in.get(), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out.get(), STDOUT_FILENO);
    if (!options.pass_errors_through) {
        posix_spawn_file_actions_adddup2(&actions, err.get(), STDERR_FILENO);
    }
    pid_t child = 0;
    const int error =
        posix_spawnp(&child, arguments.at(0).c_str(), &actions, nullptr,
                     c_strings(argument_copies).data(), c_strings(environment).data());
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) {
        throw FileError({arguments[0]}, "cannot run: " + errno_text(error));
    }
    int status = 0;
    while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), content_of(out),
            content_of(err)};
}

} // namespace evcheck
