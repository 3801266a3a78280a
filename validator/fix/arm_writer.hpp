#pragma once

#include "validator/fix/patch_writer.hpp"

namespace evcheck::fix {

/// For Arm's data and telemetry files.
std::unique_ptr<PatchWriter> make_arm_writer(const SourceText& text);

} // namespace evcheck::fix
