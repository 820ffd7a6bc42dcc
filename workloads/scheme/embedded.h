#pragma once

// The .scm files that the build has made into C.

#include <tessera/workloads/scheme/scheme.h>

#ifdef __cplusplus
extern "C" {
#endif

/// All of library/, as one text.
extern const SchemeSource scheme_library;
extern const SchemeSource scheme_rewrite, scheme_parse, scheme_server;

#ifdef __cplusplus
}
#endif
