# find_package(evcheck) gives evcheck::eventdb, ::validator, ::microbench, ::experiments and ::results.
list(PREPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})
include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
list(POP_FRONT CMAKE_MODULE_PATH)
include(${CMAKE_CURRENT_LIST_DIR}/evcheckTargets.cmake)
