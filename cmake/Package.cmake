# The public C++ API as a shared library, and its installation with the command.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(dojo SHARED $<TARGET_OBJECTS:dojo_api>)
add_library(Dojo::dojo ALIAS dojo)
target_link_libraries(dojo PRIVATE dojo_driver)
target_link_options(dojo PRIVATE LINKER:--exclude-libs,ALL)
target_include_directories(dojo PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                       $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(dojo PUBLIC cxx_std_17)
set_target_properties(dojo PROPERTIES VERSION ${PROJECT_VERSION}
                                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
dojo_warnings(dojo)
add_dependencies(dojo dojo-worker)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/Dojo)
install(TARGETS dojo EXPORT Dojo)
install(TARGETS dojo-worker DESTINATION ${CMAKE_INSTALL_LIBDIR})
set_target_properties(dojo_cli PROPERTIES EXPORT_NAME command)
install(TARGETS dojo_cli EXPORT Dojo)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/dojo TYPE INCLUDE)
install(EXPORT Dojo NAMESPACE Dojo:: FILE DojoTargets.cmake DESTINATION ${package_directory})
write_basic_package_version_file(DojoConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/DojoConfigVersion.cmake ${CMAKE_CURRENT_LIST_DIR}/DojoConfig.cmake
              ${CMAKE_CURRENT_LIST_DIR}/DojoAddLibrary.cmake DESTINATION ${package_directory})

set(shared ${PROJECT_SOURCE_DIR}/share)
set(data ${CMAKE_INSTALL_DATADIR})
install(FILES ${shared}/completion/dojo.bash DESTINATION ${data}/bash-completion/completions RENAME dojo)
install(FILES ${shared}/completion/dojo.zsh DESTINATION ${data}/zsh/vendor-completions RENAME _dojo)
install(FILES ${shared}/completion/dojo.fish DESTINATION ${data}/fish/vendor_completions.d)
install(DIRECTORY ${shared}/syntax DESTINATION ${data}/dojo)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${data}/doc/dojo RENAME copyright)
if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/Debian.cmake)
endif()

# For a project that takes Dojo in with add_subdirectory().
add_executable(Dojo::command ALIAS dojo_cli)
include(${CMAKE_CURRENT_LIST_DIR}/DojoAddLibrary.cmake)
