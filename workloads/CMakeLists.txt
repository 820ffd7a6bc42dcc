add_subdirectory(scheme)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tessera_workloads STATIC ${sources})
target_link_libraries(tessera_workloads PUBLIC tessera PRIVATE tessera_scheme fmt::fmt)
target_precompile_headers(tessera_workloads PRIVATE <tessera/workloads/workload.hpp>)
target_compile_options(tessera_workloads PRIVATE $<$<NOT:${TESSERA_SANITIZED}>:-O3>)
set_target_properties(tessera_workloads PROPERTIES UNITY_BUILD OFF) # the twins reuse names
