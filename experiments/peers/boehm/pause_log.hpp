#pragma once

// Writes the port's pauses as an event log, so that the laboratory measures it like any program.

#include <chrono>
#include <string>

/// Opens the log that TESSERA_OPTIONS asks for, if any, and heeds no other option. Returns what
/// went wrong, or nothing.
std::string open_pause_log();

/// From one thread at a time.
void log_pause(std::chrono::steady_clock::time_point start, std::chrono::nanoseconds duration);
