# The manual's tables are the list of moves, so that no move can be without its description.

# Sets `result` to the constant that defines a move: kComputeAt for compute_at.
function(_dojo_constant_of_move name result)
  set(constant k)
  string(REPLACE _ ";" words ${name})
  foreach(word IN LISTS words)
    string(SUBSTRING ${word} 0 1 initial)
    string(SUBSTRING ${word} 1 -1 rest)
    string(TOUPPER ${initial} initial)
    string(APPEND constant ${initial}${rest})
  endforeach()
  set(${result} ${constant} PARENT_SCOPE)
endfunction()

# Gives `target` and its users each_move.h, which names the moves, and move_tables.h, with their rows.
function(dojo_add_move_tables target)
  set(manual ${PROJECT_SOURCE_DIR}/docs/moves.md)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual})
  file(READ ${manual} text)
  string(REGEX REPLACE "\n[^|\n][^\n]*" "" rows "\n${text}")

  string(REGEX MATCHALL "\n[|] `[a-z_]+" names "${rows}")
  list(TRANSFORM names REPLACE "\n[|] `" "")
  list(REMOVE_DUPLICATES names)
  list(SORT names)
  set(each "")
  foreach(name IN LISTS names)
    _dojo_constant_of_move(${name} constant)
    string(APPEND each " APPLY(${constant})")
  endforeach()

  set(folder ${PROJECT_BINARY_DIR}/generated)
  file(CONFIGURE OUTPUT ${folder}/each_move.h @ONLY
       CONTENT "#pragma once\n#define DOJO_EACH_MOVE(APPLY)@each@\n")
  file(CONFIGURE OUTPUT ${folder}/move_tables.h @ONLY
       CONTENT "#pragma once\ninline constexpr const char* kMoveTables = R\"rows(@rows@)rows\";\n")
  target_include_directories(${target} PUBLIC ${folder})
endfunction()
