evcheck_layer(validator)
target_link_libraries(validator PUBLIC eventdb PRIVATE Threads::Threads)
