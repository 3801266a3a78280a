#include "cli/signals.hpp"

#include <csignal>

namespace evcheck::cli {
namespace {

class HeldSignals {
public:
    HeldSignals() {
        sigset_t all;
        ::sigfillset(&all);
        ::pthread_sigmask(SIG_BLOCK, &all, &before_);
    }
    HeldSignals(const HeldSignals&) = delete;
    HeldSignals& operator=(const HeldSignals&) = delete;
    ~HeldSignals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

} // namespace

void survive_failed_writes() {
    std::signal(SIGXFSZ, SIG_IGN);
    // Unlike SIG_IGN, a handler is not passed on to the programs that evcheck starts.
    std::signal(SIGPIPE, [](int) {});
}

void uninterrupted(const std::function<void()>& work) {
    const HeldSignals held;
    work();
}

} // namespace evcheck::cli
