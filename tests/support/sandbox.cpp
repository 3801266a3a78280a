#include "support/sandbox.hpp"

#include "support/paths.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace evcheck::test {

namespace fs = std::filesystem;

TempDir::TempDir() : path_(fs::temp_directory_path() / "evcheck-test-XXXXXX") {
    if (::mkdtemp(path_.data()) == nullptr) {
        throw std::runtime_error("cannot create " + path_);
    }
}

TempDir::~TempDir() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

std::string TempDir::path(const std::string& relative) const {
    return relative.empty() ? path_ : path_ + '/' + relative;
}

std::string TempDir::write(const std::string& relative, std::string_view content) const {
    fs::create_directories(fs::path(path(relative)).parent_path());
    std::ofstream(path(relative), std::ios::binary) << content;
    return path(relative);
}

std::string read_file(const std::string& path) {
    const std::ifstream file(path, std::ios::binary);
    if (!file) {
        throw std::runtime_error("cannot open " + path);
    }
    std::ostringstream content;
    content << file.rdbuf();
    return content.str();
}

ProcessResult run_evcheck(std::vector<std::string> arguments, ProcessOptions options) {
    const TempDir data_home;
    options.environment.insert(options.environment.begin(),
                               {"EVCHECK_TABLES", "LIBPFM_FORCE_PMU", "LIBPFM_ENCODE_INACTIVE",
                                "XDG_DATA_HOME=" + data_home.path()});
    arguments.insert(arguments.begin(), program_path());
    return run_process(arguments, options);
}

std::string expand_machine(const std::string& name, const TempDir& folder) {
    const ProcessResult result =
        run_process({"python3", shared_path("machines/expand"),
                     shared_path("machines/" + name + ".json"), folder.path(name)});
    if (result.status != 0) {
        throw std::runtime_error("cannot expand " + name + ": " + result.err);
    }
    return folder.path(name);
}

} // namespace evcheck::test
