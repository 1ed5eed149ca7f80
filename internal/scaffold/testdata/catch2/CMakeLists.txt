cmake_minimum_required(VERSION 3.20)
project(checksum CXX)
add_library(checksum checksum.cc)

option(CHECKSUM_BUILD_TESTS "Build the tests" OFF)
if(CHECKSUM_BUILD_TESTS)
  find_package(Catch2 3 REQUIRED)
  # A prebuilt Catch2 may need the newer libstdc++ beside it, which the loader finds.
  add_link_options(LINKER:--allow-shlib-undefined)
  foreach(name speed unit)
    add_executable(${name} tests/${name}.cc)
    target_link_libraries(${name} checksum Catch2::Catch2WithMain)
  endforeach()
endif()
