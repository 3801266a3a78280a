// The reports that are one file each.
#pragma once

#include "results/report/matrix.hpp"

namespace evcheck {

std::string render_html(const ReportInputs& inputs, const Matrix& matrix);
std::string render_markdown(const ReportInputs& inputs, const Matrix& matrix);
std::string render_junit(const ReportInputs& inputs, const Matrix& matrix);
/// Files under `base` are named relative to it, as code-scanning services expect.
std::string render_sarif(const ReportInputs& inputs, const Matrix& matrix, const std::string& base);

} // namespace evcheck
