# What 'cmake --install' puts in place, and the Debian package that 'cpack' makes of it.
include(CMakePackageConfigHelpers)

add_custom_command(OUTPUT evcheck.1.gz
  COMMAND evcheck --man-page > evcheck.1
  COMMAND gzip -9nf evcheck.1
  DEPENDS evcheck VERBATIM)
add_custom_target(manual_page ALL DEPENDS evcheck.1.gz)

set(data ${CMAKE_INSTALL_DATADIR})
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS evcheck)
install(PROGRAMS scripts/evcheck-slurm TYPE BIN)
install(FILES ${PROJECT_BINARY_DIR}/evcheck.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES scripts/evcheck-completion.bash DESTINATION ${data}/bash-completion/completions
  RENAME evcheck)
install(DIRECTORY results/recordings DESTINATION ${data}/evcheck)
install(FILES README.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)
install(DIRECTORY docs TYPE DOC)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)
set(layers eventdb validator microbench experiments results)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/evcheck)
install(TARGETS ${layers} EXPORT evcheck)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/public_headers.txt)
file(STRINGS cmake/public_headers.txt public_headers REGEX "^[a-z].*\\.hpp$")
foreach(header IN LISTS public_headers)
  get_filename_component(folder ${header} DIRECTORY)
  install(FILES ${header} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/evcheck/${folder})
endforeach()
install(EXPORT evcheck NAMESPACE evcheck:: FILE evcheckTargets.cmake DESTINATION ${package})
write_basic_package_version_file(evcheckConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/evcheckConfig.cmake cmake/Dependencies.cmake cmake/FindLibpfm.cmake
  ${PROJECT_BINARY_DIR}/evcheckConfigVersion.cmake DESTINATION ${package})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The evcheck authors")
set(CPACK_PACKAGE_DESCRIPTION "Looks up event encodings, lints event tables and perf commands, and
checks counters against the hardware.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_NAME evcheck)
set(CPACK_DEBIAN_PROGRAM_PACKAGE_RECOMMENDS "git, ca-certificates, python3")
set(CPACK_DEBIAN_PROGRAM_PACKAGE_SUGGESTS "linux-perf, slurm-client")
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_NAME libevcheck-dev)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARIES_PACKAGE_DEPENDS
  "pkg-config, libpfm4-dev, nlohmann-json3-dev, libpugixml-dev, libfmt-dev, libhwloc-dev, libsimdjson-dev")
include(CPack)
