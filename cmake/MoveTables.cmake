# Gives `target` the header move_tables.h, with those rows of the manual that describe moves.
function(dojo_add_move_tables target)
  set(manual ${PROJECT_SOURCE_DIR}/docs/moves.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
  file(READ ${manual} text)
  string(REGEX REPLACE "\n[^|\n][^\n]*" "" rows "\n${text}")
  set(folder ${PROJECT_BINARY_DIR}/generated)
  file(CONFIGURE OUTPUT ${folder}/move_tables.h @ONLY
       CONTENT "#pragma once\ninline constexpr const char* kMoveTables = R\"rows(@rows@)rows\";\n")
  target_include_directories(${target} PRIVATE ${folder})
endfunction()
