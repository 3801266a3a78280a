add_library(fuzz_targets STATIC fuzz/targets.cpp fuzz/libfuzzer_entry.cpp)
target_include_directories(fuzz_targets PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz_targets PUBLIC results)

add_executable(fuzz_tests fuzz/replay_test.cpp)
target_link_libraries(fuzz_tests PRIVATE test_support fuzz_targets)
catch_discover_tests(fuzz_tests TEST_PREFIX "fuzz: ")

if(EVCHECK_SANITIZER STREQUAL address)
  add_executable(fuzzer fuzz/libfuzzer_entry.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
