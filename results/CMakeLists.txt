evcheck_layer(results)
target_link_libraries(results PUBLIC eventdb validator microbench experiments
  PRIVATE pugixml::pugixml simdjson::simdjson Threads::Threads)
