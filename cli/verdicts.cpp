#include "cli/verdicts.hpp"

#include "cli/console.hpp"
#include "experiments/judge/judge.hpp"
#include "results/result_file.hpp"
#include "results/result_text.hpp"

namespace evcheck::cli {

ExitCode print_verdicts(const std::vector<Result>& results, std::string_view command,
                        VerdictFormat format) {
    if (format.json) {
        print(results_json_text(results, command));
    } else {
        for (const Result& result : results) {
            print(result_text(result, output_style(), format.verbose).append("\n"));
        }
        print(summary_text(results));
    }
    return exit_code_of(results);
}

ExitCode exit_code_of(const std::vector<Result>& results) {
    const Outcome outcome = outcome_of(results);
    if (outcome == Outcome::failed) {
        return ExitCode::failed;
    }
    return outcome == Outcome::decided ? ExitCode::done : ExitCode::undecided;
}

} // namespace evcheck::cli
