# A Fortran program, and the same in C, whose kernel is built as part of their own build.
cmake_minimum_required(VERSION 3.20)
project(KernelsExample LANGUAGES C Fortran)

find_package(Dojo 0.1 REQUIRED)

dojo_add_library(kernels ../softmax.dojo TYPICAL N=4096 M=512)

add_executable(from_fortran main.f90)
target_link_libraries(from_fortran PRIVATE kernels)

add_executable(from_c ../c/main.c)
target_link_libraries(from_c PRIVATE kernels)
