# Built in any case, so that they are compiled and linted with everything else.
file(GLOB vpmu_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/vpmu/*.cpp)
add_library(vpmu MODULE ${vpmu_sources})
target_link_libraries(vpmu PRIVATE nlohmann_json::nlohmann_json)
# It sees each of the guest's loads. QEMU cannot load a library that needs a sanitizer.
target_compile_options(vpmu PRIVATE -O2 -fno-sanitize=all)
target_link_options(vpmu PRIVATE -fno-sanitize=all)
evcheck_warnings(vpmu)

file(GLOB guest_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/guest/*.cpp)
foreach(source IN LISTS guest_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/guest)
endforeach()

if(EVCHECK_SYSTEM_TESTS)
  add_test(NAME "rig: QEMU and the kernels are there" COMMAND ${CMAKE_CURRENT_LIST_DIR}/rig prepare)
  set_tests_properties("rig: QEMU and the kernels are there" PROPERTIES FIXTURES_SETUP rig TIMEOUT 1800)
  add_test(NAME "rig: evcheck builds for arm64" COMMAND ${CMAKE_CURRENT_LIST_DIR}/rig prepare-arm64
    EVCHECK_WERROR=${EVCHECK_WERROR} "CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}")
  set_tests_properties("rig: evcheck builds for arm64" PROPERTIES FIXTURES_SETUP arm64 TIMEOUT 1800
    ENVIRONMENT "EVCHECK_BUILD_DIR=${PROJECT_BINARY_DIR}")

  # Each class of a *_test.py that has a base class boots one machine, and is one test.
  file(GLOB rig_tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*_test.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rig_tests})
  foreach(file IN LISTS rig_tests)
    file(STRINGS ${file} classes REGEX "^class [A-Za-z0-9]+\\(")
    list(TRANSFORM classes REPLACE "^class ([A-Za-z0-9]+).*" "\\1")
    set(fixture rig)
    if(file MATCHES "/arm64[^/]*$")
      set(fixture arm64)
    endif()
    foreach(class IN LISTS classes)
      add_test(NAME "rig: ${class}" COMMAND python3 -B ${file} ${class})
      set_tests_properties("rig: ${class}" PROPERTIES FIXTURES_REQUIRED ${fixture} TIMEOUT 1800
        SKIP_REGULAR_EXPRESSION "SKIPPED:"
        ENVIRONMENT "EVCHECK_BUILD_DIR=${PROJECT_BINARY_DIR};EVCHECK_SHARED_DIR=${EVCHECK_SHARED_DIR}")
    endforeach()
  endforeach()
endif()
