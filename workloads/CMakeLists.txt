file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tessera_workloads STATIC ${sources})
target_link_libraries(tessera_workloads PUBLIC tessera PRIVATE fmt::fmt)
target_precompile_headers(tessera_workloads PRIVATE workload.hpp)
