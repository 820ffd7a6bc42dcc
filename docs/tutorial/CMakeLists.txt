cmake_minimum_required(VERSION 3.25)
project(MyCollectors LANGUAGES CXX)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

find_package(Tessera REQUIRED)

# An object library, so that the linker keeps files which only register something.
add_library(mine OBJECT budget_selection.cpp mark_evacuate.cpp object_logging.cpp sticky_marks.cpp)
target_link_libraries(mine PUBLIC Tessera::tessera)

add_executable(tessera)
target_link_libraries(tessera PRIVATE mine Tessera::command)

add_executable(conformance)
target_link_libraries(conformance PRIVATE mine Tessera::conformance)
