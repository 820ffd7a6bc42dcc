find_package(simdjson REQUIRED)
find_package(tomlplusplus REQUIRED)

# The command carries these files in itself, so that it works wherever it is put.
function(add_resource name file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(READ ${file} text)
  set(entries "${entries}{\"${name}\", R\"resource(${text})resource\"},\n" PARENT_SCOPE)
endfunction()
file(GLOB resources CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} report/page/*.css report/page/*.js
     ../workloads/checksums.json ../workloads/java/*.java)
foreach(resource IN LISTS resources)
  add_resource(${resource} ${PROJECT_SOURCE_DIR}/${resource})
endforeach()
find_file(DYGRAPHS_SCRIPT dygraph.min.js PATHS /usr/share/javascript/dygraphs NO_CMAKE_FIND_ROOT_PATH REQUIRED)
add_resource(dygraphs ${DYGRAPHS_SCRIPT})
file(CONFIGURE OUTPUT ${TESSERA_INCLUDE_DIR}/generated/resources.inc CONTENT "@entries@" @ONLY)

file(GLOB sources CONFIGURE_DEPENDS io/*.cpp)
add_library(tessera_io STATIC ${sources})
target_link_libraries(tessera_io PUBLIC tessera_workloads fmt::fmt nlohmann_json::nlohmann_json
                      PRIVATE tomlplusplus::tomlplusplus)

add_subdirectory(traces)
add_subdirectory(programs)

file(GLOB sources CONFIGURE_DEPENDS analysis/*.cpp dumps/*.cpp run/*.cpp stress/*.cpp)
add_library(tessera_experiments STATIC ${sources} programs/programs.cpp programs/choice.cpp)
target_link_libraries(tessera_experiments PRIVATE tessera_plain_programs simdjson::simdjson PUBLIC tessera_traces)
target_compile_definitions(tessera_experiments PRIVATE TESSERA_JEMALLOC=$<NOT:${TESSERA_SANITIZED}>)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS lab/*.cpp report/*.cpp)
add_library(tessera_laboratory STATIC ${sources})
target_link_libraries(tessera_laboratory PUBLIC tessera_experiments)

# jemalloc replaces malloc for a whole process, so only our executables link it.
if(NOT TESSERA_SANITIZE)
  find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
  target_link_libraries(tessera_experiments PUBLIC ${JEMALLOC_LIBRARY})
endif()

foreach(benchmark IN ITEMS large_dump life_cycle_pauses many_cores)
  add_executable(${benchmark} EXCLUDE_FROM_ALL benchmarks/${benchmark}.cpp)
  target_link_libraries(${benchmark} PRIVATE tessera_experiments)
endforeach()

if(TESSERA_TESTS AND NOT TESSERA_SANITIZE)
  find_package(benchmark REQUIRED)
  file(GLOB micro CONFIGURE_DEPENDS benchmarks/micro/*.cpp)
  add_executable(microbenchmarks EXCLUDE_FROM_ALL ${micro})
  set_target_properties(microbenchmarks PROPERTIES UNITY_BUILD ON)
  target_link_libraries(microbenchmarks PRIVATE tessera_experiments benchmark::benchmark_main)

  # Like most programs, it has no load barrier.
  add_executable(containers EXCLUDE_FROM_ALL benchmarks/containers.cpp)
  target_link_libraries(containers PRIVATE tessera fmt::fmt ${JEMALLOC_LIBRARY})
endif()

add_subdirectory(peers/boehm)

# With `main` in a library, a collector from outside the tree links into a complete command.
add_library(tessera_main OBJECT command/main.cpp command/main_laboratory.cpp)
add_library(Tessera::command ALIAS tessera_main)
set_target_properties(tessera_main PROPERTIES EXPORT_NAME command)
target_link_libraries(tessera_main PUBLIC tessera_laboratory PRIVATE CLI11::CLI11)

# Most of their build time goes on the same JSON and formatting templates. The last two never run
# while anything is measured.
set_target_properties(tessera_io tessera_experiments tessera_laboratory tessera_main
                      PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
foreach(target IN ITEMS tessera_laboratory tessera_main)
  target_compile_options(${target} PRIVATE $<IF:${TESSERA_SANITIZED},-O0,-O1>)
endforeach()

add_executable(tessera_command)
set_target_properties(tessera_command PROPERTIES OUTPUT_NAME tessera)
target_link_libraries(tessera_command PRIVATE tessera_main)

add_executable(scheme_command programs/scheme_command.cpp)
set_target_properties(scheme_command PROPERTIES OUTPUT_NAME tessera-scheme)
target_link_libraries(scheme_command PRIVATE tessera_plain_programs tessera_scheme)
