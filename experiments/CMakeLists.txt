set(checksums_file ${PROJECT_SOURCE_DIR}/workloads/checksums.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${checksums_file})
file(READ ${checksums_file} checksums)
file(CONFIGURE OUTPUT ${TESSERA_INCLUDE_DIR}/generated/checksums.inc CONTENT "R\"(@checksums@)\"" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp stress/*.cpp)
list(FILTER sources EXCLUDE REGEX "main.cpp$")
add_library(tessera_experiments STATIC ${sources})
target_link_libraries(tessera_experiments PUBLIC tessera_workloads fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(
  tessera_experiments PRIVATE TESSERA_JEMALLOC=$<NOT:${TESSERA_SANITIZED}>
                              TESSERA_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")

# jemalloc replaces malloc for a whole process, so only our executables link it.
if(NOT TESSERA_SANITIZE)
  find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
  target_link_libraries(tessera_experiments PUBLIC ${JEMALLOC_LIBRARY})
endif()

foreach(benchmark IN ITEMS life_cycle_pauses many_cores)
  add_executable(${benchmark} EXCLUDE_FROM_ALL benchmarks/${benchmark}.cpp)
  target_link_libraries(${benchmark} PRIVATE tessera_experiments)
endforeach()

if(TESSERA_TESTS AND NOT TESSERA_SANITIZE)
  find_package(benchmark REQUIRED)
  file(GLOB micro CONFIGURE_DEPENDS benchmarks/micro/*.cpp)
  add_executable(microbenchmarks EXCLUDE_FROM_ALL ${micro})
  set_target_properties(microbenchmarks PROPERTIES UNITY_BUILD ON)
  target_link_libraries(microbenchmarks PRIVATE tessera_experiments benchmark::benchmark_main)
endif()

# With `main` in a library, a collector from outside the tree links into a complete command.
add_library(tessera_main OBJECT main.cpp)
add_library(Tessera::command ALIAS tessera_main)
set_target_properties(tessera_main PROPERTIES EXPORT_NAME command)
target_link_libraries(tessera_main PUBLIC tessera_experiments PRIVATE CLI11::CLI11)

add_executable(tessera_command)
set_target_properties(tessera_command PROPERTIES OUTPUT_NAME tessera)
target_link_libraries(tessera_command PRIVATE tessera_main)
