# The Scheme interpreter on Boehm's collector, if that is installed.
find_library(BOEHM_LIBRARY gc)
if(NOT BOEHM_LIBRARY OR TESSERA_SANITIZE)
  return()
endif()

add_executable(scheme_boehm EXCLUDE_FROM_ALL ${SCHEME_SOURCES} ${SCHEME_MAIN} monitors.cpp objects.cpp threads.cpp)
set_target_properties(scheme_boehm PROPERTIES OUTPUT_NAME scheme-boehm)
target_include_directories(scheme_boehm PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${TESSERA_INCLUDE_DIR})
target_link_libraries(scheme_boehm PRIVATE ${BOEHM_LIBRARY} Threads::Threads m)
compile_as_scheme(scheme_boehm)
