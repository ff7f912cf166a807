# A script that installs the build in BUILD, then builds and runs the examples against it.
set(scratch ${BUILD}/tests/package)
file(REMOVE_RECURSE ${scratch})

function(step)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(expect_softmax)
  if(NOT output MATCHES "0.090 0.245 0.665")
    message(FATAL_ERROR "an example printed: ${output}")
  endif()
endfunction()

step(${CMAKE_COMMAND} --install ${BUILD} --prefix ${scratch}/prefix)
step(${CMAKE_COMMAND} -S ${EXAMPLES}/cpp -B ${scratch}/cpp -G ${GENERATOR}
     -DCMAKE_PREFIX_PATH=${scratch}/prefix -DCMAKE_CXX_COMPILER=${CXX} "-DCMAKE_CXX_FLAGS=${FLAGS}")
step(${CMAKE_COMMAND} --build ${scratch}/cpp)
step(${scratch}/cpp/softmax_example ${EXAMPLES}/softmax.dojo)
expect_softmax()

step(${scratch}/prefix/bin/dojo build ${EXAMPLES}/softmax.dojo -o ${scratch}/out)
step(${CC} -I${scratch}/out ${EXAMPLES}/c/main.c ${scratch}/out/libsoftmax.so -o ${scratch}/from_c)
step(${scratch}/from_c)
expect_softmax()

step(${CMAKE_COMMAND} -S ${EXAMPLES}/fortran -B ${scratch}/fortran -G ${GENERATOR}
     -DCMAKE_PREFIX_PATH=${scratch}/prefix -DCMAKE_C_COMPILER=${CC} -DCMAKE_C_FLAGS=-ffast-math)
step(${CMAKE_COMMAND} --build ${scratch}/fortran)
foreach(program from_fortran from_c)
  step(${scratch}/fortran/${program})
  expect_softmax()
endforeach()
