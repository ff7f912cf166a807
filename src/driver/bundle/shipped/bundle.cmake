# Libraries that Dojo made, in C for several processors. To build the fastest that runs here:
#
#     cmake -S . -B build && cmake --build build
#
# or take this folder into a project with add_subdirectory(). Each library is then a target.
cmake_minimum_required(VERSION 3.18)
project(DojoBundle LANGUAGES C)

include(GNUInstallDirs)
include(${CMAKE_CURRENT_SOURCE_DIR}/contents.cmake)

set(DOJO_TARGET auto CACHE STRING "auto, or one of: ${targets}")
option(DOJO_CHECK "Run each library on its test vectors once it is built" ON)
set(DOJO_LIBRARY_TYPE SHARED CACHE STRING "SHARED or STATIC")

set(can_run TRUE)
if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  set(can_run FALSE)
endif()

# Sets `suits`. Code that cannot be tried must be for what every processor of its kind has.
function(probe target)
  string(MAKE_C_IDENTIFIER ${target} name)
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe ${CMAKE_CURRENT_SOURCE_DIR}/probe.c
            COMPILE_DEFINITIONS -DWANTS_${name})
  if(target STREQUAL rvv)
    list(APPEND probe ${flags_rvv})
  endif()
  set(suits FALSE PARENT_SCOPE)
  if(can_run)
    try_run(dojo_status_${name} dojo_compiles_${name} ${probe})
    if(dojo_compiles_${name} AND dojo_status_${name} EQUAL 0)
      set(suits TRUE PARENT_SCOPE)
    endif()
  elseif(NOT target MATCHES "^(avx2|avx512|rvv)$")
    try_compile(dojo_compiles_${name} ${probe})
    set(suits ${dojo_compiles_${name}} PARENT_SCOPE)
  endif()
endfunction()

set(chosen ${DOJO_TARGET})
if(chosen STREQUAL auto)
  foreach(target IN LISTS targets)
    set(chosen ${target})
    probe(${target})
    if(suits)
      break()
    endif()
  endforeach()
elseif(NOT chosen IN_LIST targets)
  message(FATAL_ERROR "DOJO_TARGET is '${chosen}', and must be auto or one of: ${targets}")
endif()
message(STATUS "Dojo's libraries are built for the target ${chosen}")

find_package(OpenMP COMPONENTS C)
if(NOT OpenMP_C_FOUND)
  message(STATUS "The C compiler has no OpenMP, so they run on one thread")
endif()

enable_testing()
foreach(library IN LISTS libraries)
  add_library(${library} ${DOJO_LIBRARY_TYPE} ${chosen}/${library}.c)
  target_include_directories(${library} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/${chosen})
  target_compile_options(${library} PRIVATE -O2 -fno-fast-math -fno-math-errno ${flags_${chosen}})
  target_link_libraries(${library} PRIVATE -lm $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)
  set_target_properties(${library} PROPERTIES C_STANDARD 11 POSITION_INDEPENDENT_CODE ON)
  install(TARGETS ${library})
  install(FILES ${chosen}/${library}.h TYPE INCLUDE)

  configure_file(${chosen}/${library}.h ${library}.h COPYONLY)
  if(DEFINED weights_${chosen}_${library})
    configure_file(${weights_${chosen}_${library}} ${library}.weights COPYONLY)
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${library}.weights TYPE DATA)
  endif()

  if(DOJO_CHECK)
    add_executable(${library}-check checks/${library}.c)
    target_link_libraries(${library}-check PRIVATE ${library} -lm)
    add_test(NAME ${library} COMMAND ${library}-check)
    if(can_run)
      add_custom_target(${library}-checked ALL COMMAND ${library}-check VERBATIM)
    endif()
  endif()
endforeach()
