include(CMakePackageConfigHelpers)

install(TARGETS percycle_completion EXPORT percycle INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY completion/include/ TYPE INCLUDE)

set(package_dir lib/cmake/percycle)
write_basic_package_version_file(percycleConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT percycle NAMESPACE percycle:: FILE percycleTargets.cmake DESTINATION ${package_dir})
install(FILES cmake/percycleConfig.cmake cmake/PercycleScenario.cmake ${PROJECT_BINARY_DIR}/percycleConfigVersion.cmake
  DESTINATION ${package_dir})
install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/percycle)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/percycle)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Percycle authors")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS libbenchmark-dev)
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, ninja-build, git, heaptrack, valgrind, libmimalloc-dev, libjemalloc2, libtcmalloc-minimal4")
  include(CPack)
endif()
