find_package(GTest REQUIRED)
dojo_link_worker(${CMAKE_CURRENT_BINARY_DIR})

# Makes the test program NAME_tests from the sources under tests/NAME.
function(dojo_tests name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  target_include_directories(${name}_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${name}_tests PRIVATE DOJO_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  dojo_compile_as_one(${name}_tests)
  # Optimising them takes longer than it saves.
  target_compile_options(${name}_tests PRIVATE -O0)
  dojo_warnings(${name}_tests)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT DOJO_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache)
endfunction()

dojo_tests(support dojo_support)
dojo_tests(ir dojo_ir)
dojo_tests(target dojo_target)
dojo_tests(scaling dojo_scaling)
dojo_tests(sampling dojo_sampling)
dojo_tests(checkpoint dojo_checkpoint)
dojo_tests(chat dojo_chat)
dojo_tests(tokenizer dojo_tokenizer)
dojo_tests(analysis dojo_notation)
dojo_tests(interpreter dojo_interpreter dojo_notation)
dojo_tests(notation dojo_notation dojo_interpreter)
dojo_tests(moves dojo_moves dojo_notation dojo_interpreter)
dojo_tests(lower dojo_driver)
dojo_tests(emit dojo_run)
dojo_tests(run dojo_worker dojo_notation dojo_moves)
dojo_tests(sparse dojo_sparse)
dojo_tests(expert dojo_driver)
dojo_tests(cost dojo_driver)
dojo_tests(game dojo_driver)
dojo_tests(store dojo_driver)
dojo_tests(search dojo_driver)
dojo_tests(learn dojo_learn)
dojo_tests(report dojo_driver)
dojo_tests(grad dojo_driver)
dojo_tests(driver dojo_driver)
dojo_tests(cluster dojo_cluster)
dojo_tests(property dojo_driver)
dojo_tests(api Dojo::dojo)

add_executable(cost_survey EXCLUDE_FROM_ALL cost/survey/main.cpp)
target_link_libraries(cost_survey PRIVATE dojo_driver)
dojo_warnings(cost_survey)

add_executable(checkpoint_driver checkpoint/driver/main.cpp)
target_link_libraries(checkpoint_driver PRIVATE dojo_checkpoint)
dojo_warnings(checkpoint_driver)

add_executable(cluster_simulation EXCLUDE_FROM_ALL cluster/simulation/main.cpp)
target_link_libraries(cluster_simulation PRIVATE dojo_cluster)
dojo_warnings(cluster_simulation)

add_executable(chat_driver chat/driver/main.cpp)
target_link_libraries(chat_driver PRIVATE dojo_chat)
dojo_warnings(chat_driver)
add_executable(tokenizer_driver tokenizer/driver/main.cpp)
target_link_libraries(tokenizer_driver PRIVATE dojo_tokenizer)
dojo_warnings(tokenizer_driver)

set(cache DOJO_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache)

add_test(NAME package
         COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR}
                 -DEXAMPLES=${PROJECT_SOURCE_DIR}/examples -DGENERATOR=${CMAKE_GENERATOR}
                 -DCC=${CMAKE_C_COMPILER} -DCXX=${CMAKE_CXX_COMPILER} -DFLAGS=${CMAKE_CXX_FLAGS}
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/package/consume.cmake)
set_tests_properties(package PROPERTIES ENVIRONMENT ${cache})

if(DOJO_PYTHON)
  set(environment ${cache} DOJO=$<TARGET_FILE:dojo_cli>
                  PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/bench)
  foreach(suite bench cli docs language models project python shipping transport)
    add_test(NAME ${suite} COMMAND ${Python_EXECUTABLE} -m pytest -q
                                   ${CMAKE_CURRENT_SOURCE_DIR}/${suite})
    set_tests_properties(${suite} PROPERTIES ENVIRONMENT "${environment}")
  endforeach()
  add_test(NAME checkpoint_formats COMMAND ${Python_EXECUTABLE} -m pytest -q
                                           ${CMAKE_CURRENT_SOURCE_DIR}/checkpoint)
  set_tests_properties(checkpoint_formats PROPERTIES
                       ENVIRONMENT "${environment};CHECKPOINT_DRIVER=$<TARGET_FILE:checkpoint_driver>")
  add_executable(sampling_driver sampling/driver/main.cpp)
  target_link_libraries(sampling_driver PRIVATE dojo_sampling)
  dojo_warnings(sampling_driver)
  add_test(NAME sampling_references COMMAND ${Python_EXECUTABLE} -m pytest -q
                                            ${CMAKE_CURRENT_SOURCE_DIR}/sampling)
  set_tests_properties(sampling_references PROPERTIES
                       ENVIRONMENT "${environment};SAMPLING_DRIVER=$<TARGET_FILE:sampling_driver>")
  add_test(NAME chat_against_jinja COMMAND ${Python_EXECUTABLE} -m pytest -q
                                           ${CMAKE_CURRENT_SOURCE_DIR}/chat)
  set_tests_properties(chat_against_jinja PROPERTIES
                       ENVIRONMENT "${environment};CHAT_DRIVER=$<TARGET_FILE:chat_driver>")
  add_test(NAME tokenizer_reference COMMAND ${Python_EXECUTABLE} -m pytest -q
                                            ${CMAKE_CURRENT_SOURCE_DIR}/tokenizer)
  set_tests_properties(tokenizer_reference PROPERTIES ENVIRONMENT
                       "${environment};DOJO_TOKENIZER_DRIVER=$<TARGET_FILE:tokenizer_driver>")
  set(sweeps "test_the_suite or test_contractions or test_open_sizes_run_on_the_stand_in")
  foreach(part cpus gpus runners)
    add_test(NAME ${part} COMMAND ${Python_EXECUTABLE} -m pytest -q -k "not (${sweeps})"
                                  ${CMAKE_CURRENT_SOURCE_DIR}/targets/test_${part}.py)
    set_tests_properties(${part} PROPERTIES ENVIRONMENT "${environment}")
  endforeach()
  # Every kernel of the suite on every target is a third of all the work, so it is run apart.
  foreach(part cpus gpus)
    add_test(NAME suite_on_${part} COMMAND ${Python_EXECUTABLE} -m pytest -q -k "${sweeps}"
                                           ${CMAKE_CURRENT_SOURCE_DIR}/targets/test_${part}.py)
    set_tests_properties(suite_on_${part} PROPERTIES ENVIRONMENT "${environment}" LABELS sweep)
  endforeach()
  # The longest start first, so that no core is left idle at the end.
  set_tests_properties(cli cpus docs expert gpus language models PROPERTIES COST 100)
endif()
