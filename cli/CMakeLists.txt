find_package(CLI11 REQUIRED)

evcheck_layer(cli)
target_link_libraries(cli PUBLIC results PRIVATE CLI11::CLI11)

# Each commands/NAME.cpp defines make_NAME_command(); that is all it takes to add a command.
file(GLOB command_files CONFIGURE_DEPENDS commands/*.cpp)
foreach(file IN LISTS command_files)
  get_filename_component(name ${file} NAME_WE)
  string(APPEND declarations "std::unique_ptr<Command> make_${name}_command();\n")
  string(APPEND entries "        {\"${name}\", make_${name}_command},\n")
endforeach()
configure_file(registry.cpp.in generated/registry.cpp @ONLY)
target_sources(cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated/registry.cpp)

add_executable(evcheck main.cpp)
target_link_libraries(evcheck PRIVATE cli)
set_target_properties(evcheck PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
evcheck_warnings(evcheck)
