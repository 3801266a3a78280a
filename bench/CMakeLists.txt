# Each NAME.cpp is one benchmark program, build/bench/NAME.
set(CMAKE_UNITY_BUILD OFF)
file(GLOB programs CONFIGURE_DEPENDS *.cpp)
foreach(file IN LISTS programs)
  get_filename_component(name ${file} NAME_WE)
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE results)
  evcheck_warnings(${name})
endforeach()
