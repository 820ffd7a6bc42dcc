find_package(Java 17 REQUIRED COMPONENTS Development)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)
find_file(ASM_JAR asm-all.jar PATHS /usr/share/java REQUIRED)
file(REAL_PATH ${Java_JAVAC_EXECUTABLE} javac)
cmake_path(GET javac PARENT_PATH jdk_programs)
find_path(JVMTI_INCLUDE_DIR jvmti.h HINTS ${jdk_programs}/../include NO_CMAKE_PATH REQUIRED)

# The agent runs inside a JVM, so it has no sanitizer and none of the runtime.
set(agent_folder ${CMAKE_CURRENT_BINARY_DIR}/agent)
file(GLOB sources CONFIGURE_DEPENDS agent/*.cpp)
add_library(tessera_agent MODULE ${sources} format/bytes.cpp format/journal.cpp)
target_include_directories(tessera_agent PRIVATE ${TESSERA_INCLUDE_DIR})
target_include_directories(tessera_agent SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR} ${JVMTI_INCLUDE_DIR}
                           ${JVMTI_INCLUDE_DIR}/linux)
target_link_libraries(tessera_agent PRIVATE ${ZSTD_LIBRARY} Threads::Threads)
set_target_properties(tessera_agent PROPERTIES PREFIX "" OUTPUT_NAME agent CXX_VISIBILITY_PRESET hidden
                      LIBRARY_OUTPUT_DIRECTORY ${agent_folder} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

file(GLOB rewriter CONFIGURE_DEPENDS agent/java/*.java)
set(hooks ${CMAKE_CURRENT_SOURCE_DIR}/agent/java/hooks)
set(java_outputs ${agent_folder}/rewriter.jar ${agent_folder}/hooks/java/lang/TesseraHooks.class)
file(CONFIGURE OUTPUT ${agent_folder}/manifest CONTENT "Main-Class: Rewriter\nClass-Path: ${ASM_JAR}\n")
set(javac ${Java_JAVAC_EXECUTABLE} -source 17 -target 17 -Xlint:all,-options,-path
    $<$<BOOL:${CMAKE_COMPILE_WARNING_AS_ERROR}>:-Werror>)
add_custom_command(
  OUTPUT ${java_outputs}
  COMMAND ${javac} -cp ${ASM_JAR} -d rewriter ${rewriter}
  COMMAND ${Java_JAR_EXECUTABLE} cfm rewriter.jar manifest -C rewriter .
  COMMAND ${javac} --patch-module java.base=${hooks} -d hooks ${hooks}/java/lang/TesseraHooks.java
  DEPENDS ${rewriter} ${hooks}/java/lang/TesseraHooks.java ${agent_folder}/manifest
  WORKING_DIRECTORY ${agent_folder} COMMAND_EXPAND_LISTS)

file(GLOB sources CONFIGURE_DEPENDS format/*.cpp compiler/*.cpp record/*.cpp replay/*.cpp)
add_library(tessera_traces STATIC ${sources} ${java_outputs})
add_dependencies(tessera_traces tessera_agent)
target_include_directories(tessera_traces SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR})
target_link_libraries(tessera_traces PUBLIC tessera_io PRIVATE ${ZSTD_LIBRARY})
set_target_properties(tessera_traces PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(
  record/agent_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  OBJECT_DEPENDS "${java_outputs};${agent_folder}/agent.so"
  COMPILE_DEFINITIONS "TESSERA_AGENT_FOLDER=\"${agent_folder}\";TESSERA_ASM_JAR=\"${ASM_JAR}\"")
