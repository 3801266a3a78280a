# build/tests/newer_libpfm/libpfm.so.4.99.0, to stand on LD_LIBRARY_PATH.
add_library(newer_libpfm SHARED ${CMAKE_CURRENT_LIST_DIR}/newer_libpfm.cpp)
set_target_properties(newer_libpfm PROPERTIES OUTPUT_NAME pfm VERSION 4.99.0 SOVERSION 4
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/newer_libpfm)
add_dependencies(cli_tests newer_libpfm check_events)
