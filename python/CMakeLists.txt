# The package, importable from this folder of the build tree and installable as a wheel.
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS binding/*.cpp)
nanobind_add_module(dojo_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN tensordojo ${sources})
target_link_libraries(dojo_python PRIVATE dojo_driver dojo_training Python::NumPy)
target_include_directories(dojo_python PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/binding/exports.map)
target_link_options(dojo_python PRIVATE -Wl,--version-script=${exports})
set_target_properties(dojo_python PROPERTIES OUTPUT_NAME _core LINK_DEPENDS ${exports}
                                             LIBRARY_OUTPUT_DIRECTORY tensordojo)
dojo_compile_as_one(dojo_python)
dojo_warnings(dojo_python)
add_dependencies(dojo_python dojo-worker)

if(SKBUILD)
  install(TARGETS dojo_python dojo-worker DESTINATION tensordojo)
  install(TARGETS dojo_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  dojo_link_worker(${CMAKE_CURRENT_BINARY_DIR}/tensordojo)
  file(GLOB_RECURSE package CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
       tensordojo/*.py tensordojo/*.pyi tensordojo/py.typed)
  foreach(file IN LISTS package)
    configure_file(${file} ${file} COPYONLY)
  endforeach()
endif()
