evcheck_layer(microbench)
target_link_libraries(microbench PRIVATE fmt::fmt PkgConfig::hwloc Threads::Threads)
