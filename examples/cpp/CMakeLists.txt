cmake_minimum_required(VERSION 3.20)
project(SoftmaxExample LANGUAGES CXX)

find_package(Dojo 0.1 REQUIRED)

add_executable(softmax_example softmax_example.cpp)
target_link_libraries(softmax_example PRIVATE Dojo::dojo)
