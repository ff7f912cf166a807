function(dojo_warnings target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                                           $<$<BOOL:${DOJO_WERROR}>:-Werror>)
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    # GCC 12 sees an overlapping copy that is not there in `"text" + std::string`.
    target_compile_options(${target} PRIVATE -Wno-restrict)
  endif()
endfunction()

# Compiles the target's sources as one file, which is five times quicker. So their file-local names
# must differ.
function(dojo_compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# Makes the static library dojo_NAME from the sources in some folders under src/.
function(dojo_component name)
  cmake_parse_arguments(arg "" "" "IN;USES" ${ARGN})
  list(TRANSFORM arg_IN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.cpp")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_IN})
  add_library(dojo_${name} STATIC ${sources})
  target_include_directories(dojo_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src
                                                 ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(dojo_${name} PUBLIC ${arg_USES})
  dojo_compile_as_one(dojo_${name})
  dojo_warnings(dojo_${name})
endfunction()

# Puts a link to dojo-worker in a folder of the build tree, for the programs there to find.
function(dojo_link_worker folder)
  file(MAKE_DIRECTORY ${folder})
  file(CREATE_LINK ${PROJECT_BINARY_DIR}/dojo-worker ${folder}/dojo-worker SYMBOLIC)
endfunction()

# Lets `target` include FILE.inc, which is the file's text as a string literal.
function(dojo_embed_text target file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  cmake_path(GET file FILENAME name)
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.inc CONTENT [[R"text(@text@)text"]] @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

# The same for the texts of all the files that a pattern matches, in the order of their names.
function(dojo_embed_texts target name pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set(text "")
  foreach(file IN LISTS files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} part)
    string(APPEND text "${part}")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${name}.inc CONTENT [[R"text(@text@)text"]] @ONLY)
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

# Lets `target` include HEADER, in which dojo::c_text::STEM is the text of each STEM.c of some
# folders under src/, without the comment that it starts with.
function(dojo_embed_c target header)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c")
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  set(texts "")
  foreach(file IN LISTS files)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} text)
    string(REGEX MATCH "^(// [^\n]*\n)+" comment "${text}")
    string(LENGTH "${comment}" start)
    string(SUBSTRING "${text}" ${start} -1 text)
    cmake_path(GET file STEM stem)
    string(APPEND texts "inline constexpr std::string_view ${stem} = R\"text(${text})text\";\n")
  endforeach()
  file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/generated/${header} @ONLY CONTENT
       "#pragma once\n#include <string_view>\nnamespace dojo::c_text {\n@texts@}\n")
  target_include_directories(${target} PRIVATE ${PROJECT_BINARY_DIR}/generated)
endfunction()

# Defines support/version.h in `target`, again whenever a source changes.
function(dojo_add_fingerprint target)
  set(root ${PROJECT_SOURCE_DIR})
  set(output ${PROJECT_BINARY_DIR}/version.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${root}/src/*.h ${root}/src/*.c ${root}/src/*.cpp
       ${root}/src/frontend/*.dojo ${root}/include/*.h)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${CMAKE_COMMAND} -DROOT=${root} -DVERSION=${PROJECT_VERSION} -DOUTPUT=${output}
            -P ${root}/cmake/Fingerprint.cmake
    DEPENDS ${sources} ${root}/CMakeLists.txt ${root}/cmake/Fingerprint.cmake
    VERBATIM)
  target_sources(${target} PRIVATE ${output})
  set_source_files_properties(${output} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
