# libpfm4's own check_events, built from the example that the library's package ships, as an
# outside judge: build/tests/check_events.
find_file(CHECK_EVENTS_SOURCE check_events.c PATHS /usr/share/doc/libpfm4-dev/examples)
if(CHECK_EVENTS_SOURCE)
  enable_language(C)
  # The package leaves out this header of libpfm4's source tree.
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/shim/perfmon/err.h CONTENT "#include <err.h>\n")
  add_executable(check_events ${CHECK_EVENTS_SOURCE})
  target_include_directories(check_events PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/shim)
  target_compile_options(check_events PRIVATE -O2 -w)
  target_link_libraries(check_events PRIVATE Libpfm::Libpfm)
endif()
