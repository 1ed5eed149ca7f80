cmake_minimum_required(VERSION 3.20)
project(reference C)
add_executable(launch launch.c)
