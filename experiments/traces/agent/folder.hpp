#pragma once

// The agent's one option is a folder that `tessera record` has made. These are its files.

namespace tessera::traces::agent_folder {

inline constexpr const char* kLibrary = "agent.so";
inline constexpr const char* kRewriter = "rewriter.jar";
inline constexpr const char* kHooks = "TesseraHooks.class";
inline constexpr const char* kJournal = "journal";

/// The first JVM creates this file and writes its process id there, and keeps it locked for life.
inline constexpr const char* kClaim = "claim";

// These say something by being there. A JVM that a script starts makes no claim unless it has a
// program to run, since scripts often try `java -version` first.
inline constexpr const char* kUnderScript = "under-script";
inline constexpr const char* kOtherJvms = "other-jvms";    // which ran unrecorded
inline constexpr const char* kHasProgram = "has-program";  // the JVM has loaded a class of one
inline constexpr const char* kFailed = "failed";

}  // namespace tessera::traces::agent_folder
