# The Scheme interpreter on Boehm's collector, if that is installed.
find_library(BOEHM_LIBRARY gc)
if(NOT BOEHM_LIBRARY OR TESSERA_SANITIZE)
  return()
endif()

add_library(scheme_for_boehm OBJECT EXCLUDE_FROM_ALL ${SCHEME_SOURCES} ${SCHEME_MAIN})
set_target_properties(scheme_for_boehm PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # they are listed already
target_include_directories(scheme_for_boehm PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${TESSERA_INCLUDE_DIR})
compile_as_scheme(scheme_for_boehm)

add_executable(scheme_boehm EXCLUDE_FROM_ALL monitors.cpp objects.cpp pause_log.cpp threads.cpp)
set_target_properties(scheme_boehm PROPERTIES OUTPUT_NAME scheme-boehm)
target_link_libraries(scheme_boehm PRIVATE scheme_for_boehm tessera ${BOEHM_LIBRARY} Threads::Threads m)
