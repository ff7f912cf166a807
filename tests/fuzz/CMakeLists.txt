function(dojo_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE ${ARGN})
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  dojo_warnings(${name}_fuzzer)
endfunction()

dojo_fuzzer(notation dojo_notation)
dojo_fuzzer(onnx dojo_onnx dojo_notation)
