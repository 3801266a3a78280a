cmake_minimum_required(VERSION 3.22)
project(encode_example LANGUAGES CXX)

find_package(evcheck REQUIRED)
add_executable(encode_example encode_example.cpp)
target_link_libraries(encode_example PRIVATE evcheck::eventdb)
