cmake_minimum_required(VERSION 3.25)
project(StackMachine C)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")

find_package(Tessera 0.1 REQUIRED)
add_executable(stack_machine stack_machine.c)
target_link_libraries(stack_machine PRIVATE Tessera::tessera)
