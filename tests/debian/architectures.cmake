foreach(case IN ITEMS Perf Likwid Libpfm)
  add_test(NAME "debian: ${case}'s tables for Arm and POWER"
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/architectures_test.py
            $<TARGET_FILE:evcheck> ${EVCHECK_SHARED_DIR} -v ${case})
  set_tests_properties("debian: ${case}'s tables for Arm and POWER" PROPERTIES
    SKIP_REGULAR_EXPRESSION "OK \\(skipped" TIMEOUT 900)
endforeach()
