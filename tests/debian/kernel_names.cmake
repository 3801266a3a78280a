add_test(NAME "debian: the kernel's names for events"
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/kernel_names_test.py $<TARGET_FILE:evcheck> -v)
set_tests_properties("debian: the kernel's names for events" PROPERTIES
  SKIP_REGULAR_EXPRESSION "OK \\(skipped" TIMEOUT 900)
