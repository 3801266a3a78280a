add_test(NAME "cli: the installed files and the packages work"
  COMMAND bash ${CMAKE_CURRENT_LIST_DIR}/install_test.sh ${PROJECT_BINARY_DIR})
add_test(NAME "cli: the manual's examples run as shown"
  COMMAND python3 ${CMAKE_CURRENT_LIST_DIR}/manual_test.py $<TARGET_FILE:evcheck>
          ${PROJECT_SOURCE_DIR} ${EVCHECK_SHARED_DIR})
set_tests_properties("cli: the manual's examples run as shown" PROPERTIES SKIP_RETURN_CODE 77)

# Built here too, so that the example is linted with everything else.
add_executable(encode_example ${PROJECT_SOURCE_DIR}/docs/example/encode_example.cpp)
target_link_libraries(encode_example PRIVATE eventdb)
