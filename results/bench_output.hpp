#pragma once

#include "microbench/bench.hpp"
#include "microbench/topology.hpp"

namespace evcheck {

std::string bench_text(const BenchResult& result, const Topology& topology);
/// A whole document.
std::string bench_json(const BenchResult& result, const Topology& topology);

} // namespace evcheck
