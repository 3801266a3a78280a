foreach(case IN ITEMS Perf Likwid Libpfm)
  add_test(NAME "debian: ${case}'s tables"
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/tables_test.py $<TARGET_FILE:evcheck>
            ${EVCHECK_SHARED_DIR} -v ${case})
  set_tests_properties("debian: ${case}'s tables" PROPERTIES
    SKIP_REGULAR_EXPRESSION "OK \\(skipped" TIMEOUT 900)
endforeach()
