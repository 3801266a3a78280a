set(released ${CMAKE_CURRENT_BINARY_DIR}/released)

# Every build links against the released names, seeing only the headers that would be installed.
file(REMOVE_RECURSE ${released}/include)
foreach(header IN LISTS public_headers)
  get_filename_component(folder ${released}/include/${header} DIRECTORY)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${header} ${released}/include/${header} SYMBOLIC)
endforeach()
add_custom_command(OUTPUT ${released}/all.cpp
  COMMAND Python3::Interpreter ${CMAKE_CURRENT_LIST_DIR}/check_names.py ${released}
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/check_names.py ${CMAKE_CURRENT_LIST_DIR}/names.txt VERBATIM)
# Compiled apart, because linking a layer would also show its private headers.
add_library(released_uses OBJECT ${released}/all.cpp)
target_include_directories(released_uses PRIVATE ${released}/include)
target_compile_options(released_uses PRIVATE -w)
target_link_libraries(released_uses PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
add_executable(released_names $<TARGET_OBJECTS:released_uses>)
target_link_libraries(released_names PRIVATE results)

add_test(NAME "released: the installed files declare and define every name, header by header"
  COMMAND bash ${CMAKE_CURRENT_LIST_DIR}/install_test.sh ${PROJECT_BINARY_DIR} ${CMAKE_CXX_COMPILER})
foreach(case IN ITEMS StoredDocuments FindingIds)
  add_test(NAME "released: ${case}"
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_LIST_DIR}/stored_test.py $<TARGET_FILE:evcheck>
            ${EVCHECK_SHARED_DIR} -v ${case})
  set_tests_properties("released: ${case}" PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped")
endforeach()
