# Always the shared library, so that LD_LIBRARY_PATH can put a newer libpfm4 in its place.
find_path(Libpfm_INCLUDE_DIR perfmon/pfmlib.h)
find_library(Libpfm_LIBRARY libpfm.so)
include(FindPackageHandleStandardArgs)
find_package_handle_standard_args(Libpfm REQUIRED_VARS Libpfm_LIBRARY Libpfm_INCLUDE_DIR)
if(Libpfm_FOUND AND NOT TARGET Libpfm::Libpfm)
  add_library(Libpfm::Libpfm SHARED IMPORTED)
  set_target_properties(Libpfm::Libpfm PROPERTIES
    IMPORTED_LOCATION ${Libpfm_LIBRARY}
    INTERFACE_INCLUDE_DIRECTORIES ${Libpfm_INCLUDE_DIR})
endif()
