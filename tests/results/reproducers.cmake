# The tests of the bug reports run check_events, which eventdb/check_events.cmake defines.
if(TARGET check_events)
  add_dependencies(results_tests check_events)
endif()
