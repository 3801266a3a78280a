find_program(EVCHECK_PYTHON python3)
add_test(NAME "cli: evcheck-slurm reads the replies of old and new Slurm"
  COMMAND ${EVCHECK_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/slurm_replies_test.py $<TARGET_FILE:evcheck>)

if(NOT EVCHECK_SYSTEM_TESTS)
  return()
endif()
add_test(NAME "cli: evcheck-slurm on a real Slurm cluster"
  COMMAND ${EVCHECK_PYTHON} -B ${CMAKE_CURRENT_LIST_DIR}/slurm_test.py $<TARGET_FILE:evcheck>)
set_tests_properties("cli: evcheck-slurm on a real Slurm cluster" PROPERTIES
  SKIP_REGULAR_EXPRESSION "SKIPPED:" TIMEOUT 900)
