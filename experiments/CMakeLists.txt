evcheck_layer(experiments)
target_link_libraries(experiments PUBLIC eventdb microbench)
# It sees microbench's Socket, and its neighbours have a Socket of their own.
set_source_files_properties(judge/recording.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
