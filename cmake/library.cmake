find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt 9 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_path(NUMA_INCLUDE_DIR numa.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS regions/*.cpp barriers/*.cpp runtime/*.cpp)
if(TESSERA_SANITIZE STREQUAL thread)
  list(FILTER sources EXCLUDE REGEX "worker_pool_tbb.cpp$")
else()
  list(FILTER sources EXCLUDE REGEX "worker_pool_threads.cpp$")
endif()
if(NOT TESSERA_CHECKED)
  list(FILTER sources EXCLUDE REGEX "checks.cpp$")
endif()

set(commit_source ${PROJECT_BINARY_DIR}/commit.cpp)
string(JOIN ", " type ${CMAKE_BUILD_TYPE} "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" ${TESSERA_SANITIZE})
set(name_commit ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=${commit_source} "-DTYPE=${type}"
    -P ${PROJECT_SOURCE_DIR}/cmake/commit.cmake)
execute_process(COMMAND ${name_commit})
add_custom_target(tessera_commit COMMAND ${name_commit} BYPRODUCTS ${commit_source} VERBATIM)
set_source_files_properties(${commit_source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# One set of objects makes both libraries, and lets the static one go into a host's shared object.
add_library(tessera STATIC ${sources} ${commit_source})
set_target_properties(tessera PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_options(tessera PRIVATE -fno-semantic-interposition -ftls-model=initial-exec)
target_compile_definitions(tessera PRIVATE TESSERA_COMPILER="${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
# The library serves programs of both kinds, so its own files have the load barrier and do not count as the program's.
target_compile_definitions(tessera PRIVATE TESSERA_LOAD_BARRIER TESSERA_PRIVATE_UNANNOUNCED)
target_link_libraries(tessera PRIVATE "$<BUILD_INTERFACE:Boost::headers;CLI11::CLI11;nlohmann_json::nlohmann_json>"
                      INTERFACE stdc++ m) # for a project that has only C

add_library(tessera_shared SHARED $<TARGET_OBJECTS:tessera>)
set_target_properties(tessera_shared PROPERTIES OUTPUT_NAME tessera EXPORT_NAME shared VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINKER_LANGUAGE CXX)
target_link_options(tessera_shared PRIVATE LINKER:-z,nodelete) # its threads and tables outlast a dlclose
if(NOT PROJECT_IS_TOP_LEVEL)
  set_target_properties(tessera_shared PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

add_library(Tessera::tessera ALIAS tessera)
add_library(Tessera::shared ALIAS tessera_shared)

set(dependencies fmt::fmt numa)
if(NOT TESSERA_SANITIZE STREQUAL thread)
  find_package(TBB 2021 REQUIRED)
  list(APPEND dependencies TBB::tbb)
endif()

# A report of misuse gives files and lines through libbacktrace, which comes with GCC.
if(TESSERA_CHECKED)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=include/backtrace.h
                  OUTPUT_VARIABLE backtrace_header OUTPUT_STRIP_TRAILING_WHITESPACE)
  set_source_files_properties(runtime/mutators/checks.cpp PROPERTIES COMPILE_DEFINITIONS
                              "TESSERA_BACKTRACE_HEADER=<${backtrace_header}>")
  list(APPEND dependencies backtrace)
endif()

foreach(library IN ITEMS tessera tessera_shared)
  target_compile_features(${library} PUBLIC cxx_std_20)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${TESSERA_INCLUDE_DIR}>)
  target_link_libraries(${library} PUBLIC Threads::Threads PRIVATE ${dependencies})
  if(TESSERA_SANITIZE)
    target_compile_options(${library} PUBLIC -fsanitize=${TESSERA_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(${library} PUBLIC -fsanitize=${TESSERA_SANITIZE})
  endif()
endforeach()

target_precompile_headers(
  tessera PRIVATE <algorithm> <atomic> <chrono> <condition_variable> <deque> <functional> <map> <memory>
  <mutex> <optional> <set> <span> <string> <thread> <vector> <fmt/format.h>)
