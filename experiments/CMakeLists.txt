evcheck_layer(experiments)
target_link_libraries(experiments PUBLIC eventdb microbench)
