foreach(case IN ITEMS Papi Likwid Perf)
  add_test(NAME "debian: ${case}'s formulas"
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/formulas_test.py $<TARGET_FILE:evcheck> -v ${case})
  set_tests_properties("debian: ${case}'s formulas" PROPERTIES
    SKIP_REGULAR_EXPRESSION "OK \\(skipped" TIMEOUT 900)
endforeach()
