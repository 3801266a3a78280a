foreach(case IN ITEMS SmallTables Recipes PublicTables)
  add_test(NAME "cli: fix and CI, ${case}"
    COMMAND python3 -B ${CMAKE_CURRENT_LIST_DIR}/fix_test.py $<TARGET_FILE:evcheck>
            ${PROJECT_SOURCE_DIR} ${EVCHECK_SHARED_DIR} ${case})
  set_tests_properties("cli: fix and CI, ${case}" PROPERTIES TIMEOUT 900
    SKIP_REGULAR_EXPRESSION "OK \\(skipped")
endforeach()
