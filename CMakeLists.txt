cmake_minimum_required(VERSION 3.22)
project(evcheck VERSION 0.1.0 LANGUAGES CXX
  DESCRIPTION "Check that hardware performance events count what their names say")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# -O3 only lengthens the build: the kernels are vectorised by hand.
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(CMAKE_UNITY_BUILD "Compile each folder as one file, in well under half the time" ON)
option(EVCHECK_TESTS "Build the tests and benchmarks" OFF)
option(EVCHECK_SYSTEM_TESTS "Also run the tests that need Slurm, Chromium or QEMU" OFF)
option(EVCHECK_WERROR "Treat compiler warnings in the source as errors" OFF)

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Dependencies)
include(Layers)
include(Sanitizers)

add_subdirectory(eventdb)
add_subdirectory(validator)
add_subdirectory(microbench)
add_subdirectory(experiments)
add_subdirectory(results)
add_subdirectory(cli)
include(Packaging)

if(EVCHECK_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
