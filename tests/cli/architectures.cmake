foreach(case IN ITEMS SmallTables Commands PublicTables)
  add_test(NAME "cli: Arm and POWER, ${case}"
    COMMAND python3 -B ${CMAKE_CURRENT_LIST_DIR}/architectures_test.py $<TARGET_FILE:evcheck>
            ${EVCHECK_SHARED_DIR} ${case})
  set_tests_properties("cli: Arm and POWER, ${case}" PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped")
endforeach()
