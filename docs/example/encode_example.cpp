// Prints perf's spelling of one event, through the installed library.
#include <eventdb/cpu_models.hpp>
#include <eventdb/spelling.hpp>

#include <cstdio>

int main() {
    try {
        const std::vector<evcheck::CpuId> cpus = evcheck::select_cpus("broadwell-ex");
        const evcheck::Database database = evcheck::load_database({.cpus = cpus});
        for (const evcheck::Match& match : evcheck::find_by_name(database, cpus, "L2_RQSTS:MISS")) {
            std::puts(evcheck::perf_spelling(match, database).c_str());
        }
        return 0;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 2;
    }
}
