function(evcheck_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion
    -Wno-missing-field-initializers $<$<BOOL:${EVCHECK_WERROR}>:-Werror>)
endfunction()

# A unity build compiles each folder's sources together. Numbered batches would regroup, and bring
# other file-local names together, whenever a file is added.
function(evcheck_unity_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    get_filename_component(folder ${source} DIRECTORY)
    file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${folder})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes the current folder a library. It sees the headers of the layers it links and no others, so
# a wrong-way include does not compile. Files under data/ are embedded; "LAYER/embedded.hpp" has them.
# Further arguments are folders to leave out.
function(evcheck_layer layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  foreach(folder IN LISTS ARGN)
    file(GLOB left_out ${folder}/*.cpp)
    list(REMOVE_ITEM sources ${left_out})
  endforeach()
  set(view ${CMAKE_CURRENT_BINARY_DIR}/include)
  file(MAKE_DIRECTORY ${view})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${view}/${layer} SYMBOLIC)

  file(GLOB_RECURSE data CONFIGURE_DEPENDS data/* hardware/*/data/*)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.hpp.in ${generated}/${layer}/embedded.hpp @ONLY)
  add_custom_command(OUTPUT ${generated}/embedded.cpp
    COMMAND ${CMAKE_COMMAND} -Dlayer=${layer} -Dfolder=${CMAKE_CURRENT_SOURCE_DIR}
            -Doutput=${generated}/embedded.cpp -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${data} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    VERBATIM)

  add_library(${layer} STATIC ${sources} ${generated}/embedded.cpp)
  add_library(evcheck::${layer} ALIAS ${layer})
  set_target_properties(${layer} PROPERTIES OUTPUT_NAME evcheck_${layer})
  target_compile_features(${layer} PUBLIC cxx_std_20)
  target_include_directories(${layer}
    PUBLIC $<BUILD_INTERFACE:${view}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/evcheck>
    PRIVATE ${generated})
  evcheck_warnings(${layer})
  evcheck_unity_by_folder(${layer} ${sources})
endfunction()
