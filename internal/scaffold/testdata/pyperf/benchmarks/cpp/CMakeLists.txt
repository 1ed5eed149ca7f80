cmake_minimum_required(VERSION 3.20)
project(twins CXX)
add_executable(sum sum.cc)
