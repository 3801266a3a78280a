# The page in real Chromium. Each class of page/*_test.py starts one browser, and is one test.
if(EVCHECK_SYSTEM_TESTS)
  file(GLOB page_tests CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/page/*_test.py)
  foreach(file IN LISTS page_tests)
    file(STRINGS ${file} classes REGEX "^class [A-Za-z0-9]+\\(")
    list(TRANSFORM classes REPLACE "^class ([A-Za-z0-9]+).*" "\\1")
    foreach(class IN LISTS classes)
      # Debian installs Selenium for its own Python.
      add_test(NAME "page: ${class}" COMMAND /usr/bin/python3 -B ${file} ${class})
      set_tests_properties("page: ${class}" PROPERTIES TIMEOUT 900 SKIP_REGULAR_EXPRESSION "SKIPPED:"
        ENVIRONMENT "EVCHECK_BUILD_DIR=${PROJECT_BINARY_DIR};EVCHECK_SHARED_DIR=${EVCHECK_SHARED_DIR}")
    endforeach()
  endforeach()
  set_tests_properties("page: RigHosts" PROPERTIES FIXTURES_REQUIRED rig_output)
  # The rig's tests are added after this file is read.
  cmake_language(DEFER CALL set_tests_properties "rig: WestmereEx" "rig: DisputedCodes" "rig: WrongCodes"
    "rig: MovedOffcoreBit" PROPERTIES FIXTURES_SETUP rig_output)
endif()
