evcheck_layer(results)
target_link_libraries(results PUBLIC eventdb validator microbench experiments
  PRIVATE pugixml::pugixml simdjson::simdjson Threads::Threads)
find_path(Utf8cpp_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
target_include_directories(results SYSTEM PRIVATE ${Utf8cpp_INCLUDE_DIR})
