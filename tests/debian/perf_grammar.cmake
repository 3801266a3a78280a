# perf 6.12 is built from Debian's source, once.
set(perf_versions Perf61)
if(EVCHECK_SYSTEM_TESTS)
  list(APPEND perf_versions Perf612)
endif()
foreach(case IN LISTS perf_versions)
  add_test(NAME "debian: the grammar of ${case}"
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/perf_grammar_test.py $<TARGET_FILE:evcheck> -v ${case})
  set_tests_properties("debian: the grammar of ${case}" PROPERTIES
    SKIP_REGULAR_EXPRESSION "OK \\(skipped" TIMEOUT 1800)
endforeach()
