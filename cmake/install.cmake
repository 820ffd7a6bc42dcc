# What `cmake --install` and CPack deliver.

include(CMakePackageConfigHelpers)

install(TARGETS tessera tessera_shared EXPORT Tessera INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY regions barriers runtime DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tessera
        FILES_MATCHING PATTERN *.h PATTERN *.hpp
        PATTERN json*.hpp EXCLUDE) # the only ones that need other libraries' headers
install(FILES ${TESSERA_INCLUDE_DIR}/tessera/config.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/tessera)
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tessera)
install(DIRECTORY docs papers DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tessera)
if(TESSERA_COMMAND)
  install(TARGETS tessera_command scheme_command)
endif()

set(staged ${PROJECT_BINARY_DIR}/to_install)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Tessera)
configure_file(cmake/installed_config.cmake.in ${staged}/TesseraConfig.cmake @ONLY)
# The inline code knows the runtime's layout, so a program needs the minor version that it was built for.
write_basic_package_version_file(${staged}/TesseraConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${staged}/TesseraConfig.cmake ${staged}/TesseraConfigVersion.cmake DESTINATION ${cmake_folder})
install(EXPORT Tessera NAMESPACE Tessera:: FILE TesseraTargets.cmake DESTINATION ${cmake_folder})

set(private_libraries "-ltbb -lfmt -lnuma -lstdc++ -lm")
if(TESSERA_CHECKED)
  string(PREPEND private_libraries "-lbacktrace ")
endif()
file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(cmake/tessera.pc.in ${staged}/tessera.pc @ONLY)
install(FILES ${staged}/tessera.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME tessera)
set(CPACK_PACKAGE_CONTACT "The Tessera project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also has the package run ldconfig
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gnuplot-nox | gnuplot, libfmt-dev, libnuma-dev, libtbb-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "default-jre-headless, libasm-java") # for `tessera record`
include(CPack)
