find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_compile_options(-O1)

# The conformance suite, with its `main`, is a library for collectors from outside the tree too.
file(GLOB_RECURSE suite_sources CONFIGURE_DEPENDS support/*.cpp conformance/*.cpp)
add_library(tessera_conformance OBJECT ${suite_sources})
target_link_libraries(tessera_conformance PUBLIC tessera_experiments GTest::gmock rapidcheck)
target_compile_definitions(tessera_conformance PUBLIC TESSERA_SANITIZED=${TESSERA_SANITIZED})
target_precompile_headers(tessera_conformance PRIVATE <tessera/tests/support/fixtures.hpp>)
set_source_files_properties(
  support/paths.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\";BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\"")
add_library(Tessera::conformance ALIAS tessera_conformance)
set_target_properties(tessera_conformance PROPERTIES EXPORT_NAME conformance)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(REMOVE_ITEM sources ${suite_sources})
list(FILTER sources EXCLUDE REGEX "/fixtures/")
if(TESSERA_SANITIZE STREQUAL thread) # the laboratory shares no data between threads
  list(FILTER sources EXCLUDE REGEX "/tests/experiments/(analysis|command|lab|report)/")
endif()
add_executable(awkward_program experiments/lab/fixtures/awkward_program.cpp)
target_link_libraries(awkward_program PRIVATE tessera)
add_library(stingy_kernel MODULE runtime/fixtures/stingy_kernel.cpp)
add_executable(tessera_tests ${sources})
target_link_libraries(tessera_tests PRIVATE tessera_conformance tessera_laboratory)
if(TESSERA_SANITIZE) # optimising these would take far longer than it saves
  target_compile_options(tessera_tests PRIVATE -O0)
else()
  target_precompile_headers(tessera_tests REUSE_FROM tessera_conformance)
endif()
target_compile_definitions(tessera_tests PRIVATE TESSERA_CXX="${CMAKE_CXX_COMPILER}")
set_target_properties(tessera_tests tessera_conformance PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 16)
add_dependencies(tessera_tests tessera_command scheme_command stingy_kernel awkward_program)

set(environment "TSAN_OPTIONS=halt_on_error=1 suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/tsan.supp")

function(add_tests filter)
  gtest_discover_tests(tessera_tests TEST_FILTER ${filter} NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 PROPERTIES ${ARGN})
endfunction()

# `./dev test` leaves out the tests that take long, or need a browser, a JVM or spin.
string(JOIN : slow Browser.* DumpsAndJava.* Sweeps.HaveHotSpots* Sweeps.GiveTheJavaTwins* Models/* NativeMemory.* Recording.*)
add_tests(${slow} LABELS slow ENVIRONMENT ${environment})

# It also leaves out those that build other projects. From a scratch folder here, such a project has
# the same relative path to our headers in every clone, which a compiler cache needs.
string(JOIN : projects Tutorial.Builds* Package.* ProgramFiles.* Programs.TheServerOfTheManual*)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/scratch)
add_tests(${projects} LABELS slow COST 100 ENVIRONMENT TMPDIR=${CMAKE_CURRENT_BINARY_DIR}/scratch)

# The longest start first, so that no core is left alone with one at the end.
string(JOIN : long Stress.FindsNoFault Shortage.TenThousandHeaps*)
add_tests(${long} COST 100 ENVIRONMENT ${environment})

# Under the sanitizers, these take turns as the thirds of the conformance cases do.
set(standard Scheme.FollowsTheStandard*)
string(JOIN : laboratory Outputs.* Sweeps.* Reports.* Programs.*)
add_tests(${standard} LABELS third1 COST 100 ENVIRONMENT ${environment})
add_tests(Scheme.*-${standard} LABELS third2 ENVIRONMENT ${environment})
add_tests(${laboratory}-${slow}:${projects} LABELS third3 ENVIRONMENT ${environment})

add_tests(-Exhaustive*:Conformance/*:Sample/*:Scheme.*:${laboratory}:${slow}:${projects}:${long}
          ENVIRONMENT ${environment})

# A process for each of these tests would take longer to start than the test does to run.
function(add_shards suite count)
  math(EXPR last "${count} - 1")
  foreach(shard RANGE ${last})
    add_test(NAME ${suite}.shard${shard} COMMAND tessera_tests --gtest_filter=${suite}* --gtest_brief=1)
    set(labels ${ARGN})
    if(NOT labels) # each shard samples every test and setting
      math(EXPR third "${shard} % 3 + 1")
      set(labels third${third})
    endif()
    set_tests_properties(
      ${suite}.shard${shard} PROPERTIES LABELS "${labels}" COST 10
      ENVIRONMENT "${environment};GTEST_TOTAL_SHARDS=${count};GTEST_SHARD_INDEX=${shard}")
  endforeach()
endfunction()
add_shards(Conformance 23)
add_shards(Sample 7)
add_shards(Exhaustive 47 exhaustive)

# Each example of the manual ends with a comment that says what it prints.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/examples/*.cpp
     ${PROJECT_SOURCE_DIR}/docs/examples/embedding/*.c)
foreach(example ${examples})
  cmake_path(GET example STEM name)
  add_executable(example_${name} ${example})
  target_link_libraries(example_${name} PRIVATE tessera)
  add_test(NAME Examples.${name}
           COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:example_${name}> -DSOURCE=${example} -P
                   ${CMAKE_CURRENT_SOURCE_DIR}/support/check_example.cmake)
  set_tests_properties(Examples.${name} PROPERTIES ENVIRONMENT ${environment})
endforeach()

if(TARGET scheme_boehm)
  add_dependencies(tessera_tests scheme_boehm)
  target_compile_definitions(tessera_tests PRIVATE TESSERA_HAS_BOEHM)
endif()

# These are built outside the tree, or by `./dev fuzz`. This target lets clang-tidy and editors
# read them.
file(GLOB elsewhere CONFIGURE_DEPENDS ../docs/tutorial/*.cpp ../docs/examples/server/*.cpp workloads/scheme/fixtures/*.c
     experiments/traces/fixtures/*.cpp)
add_library(built_elsewhere OBJECT EXCLUDE_FROM_ALL ${elsewhere})
target_link_libraries(built_elsewhere PRIVATE tessera_traces)
