#pragma once

#include <hwloc.h>

#include <memory>

namespace evcheck {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

/// This machine, loaded once, to bind threads and memory with. Throws MachineError.
hwloc_topology_t binding_topology();

} // namespace evcheck
