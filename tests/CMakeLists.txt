find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(tessera_tests ${sources})
target_link_libraries(tessera_tests PRIVATE tessera_experiments GTest::gmock rapidcheck)
target_precompile_headers(tessera_tests PRIVATE support/fixtures.hpp)
target_compile_options(tessera_tests PRIVATE -O1)
target_compile_definitions(
  tessera_tests
  PRIVATE TESSERA_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TESSERA_COMMAND="$<TARGET_FILE:tessera_command>"
          TESSERA_SANITIZED=${TESSERA_SANITIZED})
add_dependencies(tessera_tests tessera_command)

set(environment "TSAN_OPTIONS=halt_on_error=1 suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/tsan.supp")
gtest_discover_tests(tessera_tests TEST_FILTER "-Exhaustive*" NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60 PROPERTIES ENVIRONMENT ${environment})
gtest_discover_tests(tessera_tests TEST_FILTER "Exhaustive*" NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST
                     DISCOVERY_TIMEOUT 60 PROPERTIES LABELS exhaustive)

# Each example of the manual ends with a comment that says what it prints.
file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/examples/*.cpp)
foreach(example ${examples})
  cmake_path(GET example STEM name)
  add_executable(example_${name} ${example})
  target_link_libraries(example_${name} PRIVATE tessera)
  add_test(NAME Examples.${name}
           COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:example_${name}> -DSOURCE=${example} -P
                   ${CMAKE_CURRENT_SOURCE_DIR}/support/check_example.cmake)
  set_tests_properties(Examples.${name} PROPERTIES ENVIRONMENT ${environment})
endforeach()
