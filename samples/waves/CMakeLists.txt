cmake_minimum_required(VERSION 3.18)
project(waves LANGUAGES CXX CUDA)

add_executable(waves src/main.cpp src/field.cu)
target_include_directories(waves PRIVATE include)
target_compile_definitions(waves PRIVATE HALO=4)
