find_package(Catch2 REQUIRED)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
include(Catch)

set(EVCHECK_SHARED_DIR ${PROJECT_SOURCE_DIR}/../shared CACHE PATH
  "Folder with the public tables, machine descriptions and recordings that some tests read")

# Optimising test code costs more time to compile than it saves to run.
add_compile_options(-O0)
# Test files name their fixtures freely.
set(CMAKE_UNITY_BUILD OFF)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC eventdb Catch2::Catch2)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "EVCHECK_PROGRAM=\"$<TARGET_FILE:evcheck>\";EVCHECK_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";EVCHECK_SHARED_DIR=\"${EVCHECK_SHARED_DIR}\"")

# A case tagged [system] needs a package of scripts/packages/system-*.txt.
if(NOT EVCHECK_SYSTEM_TESTS)
  set(selection TEST_SPEC "~[system]~[.]")
endif()

# Under TSan, a case can take over ten times as long.
set(most_seconds 900)
if(EVCHECK_SANITIZER)
  set(most_seconds 3600)
endif()

# One program per mirrored folder: build/tests/FOLDER_tests.
foreach(layer IN ITEMS eventdb validator microbench experiments results cli)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cpp)
  if(sources)
    add_executable(${layer}_tests ${sources})
    target_link_libraries(${layer}_tests PRIVATE test_support ${layer} Libpfm::Libpfm)
    add_dependencies(${layer}_tests evcheck)
    catch_discover_tests(${layer}_tests TEST_PREFIX "${layer}: " ${selection}
      PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED:" TIMEOUT ${most_seconds})
  endif()
endforeach()

# Tests that need more than a Catch2 case register themselves in a .cmake file of their folder.
file(GLOB registrations CONFIGURE_DEPENDS */*.cmake)
foreach(registration IN LISTS registrations)
  include(${registration})
endforeach()
