evcheck_layer(eventdb)
target_link_libraries(eventdb
  PUBLIC fmt::fmt nlohmann_json::nlohmann_json
  PRIVATE Libpfm::Libpfm pugixml::pugixml simdjson::simdjson Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(support/version.cpp PROPERTIES
  COMPILE_DEFINITIONS EVCHECK_VERSION="${PROJECT_VERSION}")
