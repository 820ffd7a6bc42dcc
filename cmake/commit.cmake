# Writes the source that names the commit. It runs at each build, and leaves a file that is still
# right alone. A copy of the tree inside another project must not take that project's commit.
if(EXISTS ${SOURCE}/.git)
  execute_process(COMMAND git -C ${SOURCE} describe --always --dirty --abbrev=12 --exclude=*
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
configure_file(${SOURCE}/cmake/commit.cpp.in ${OUTPUT} @ONLY)
