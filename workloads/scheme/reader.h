#pragma once

#include <tessera/workloads/scheme/context.h>
#include <tessera/workloads/scheme/stream.h>

enum { DEEPEST_NESTING = 1000 };

/// The next datum, or END_OF_FILE, and the line where it starts. It raises an error that begins
/// with `name` and a line. A source may have no labels, since the compiler needs a tree.
Value read_datum(Context* c, Stream* stream, const char* name, bool is_source, unsigned* line);

/// Whether a symbol's name must be written between bars to read back. The name must not lie in the
/// heap, and must end with a zero.
bool needs_bars(Context* c, const char* name, size_t length);

/// FALSE if the text is no number. It must not lie in the heap, and must end with a zero.
Value parse_number(Context* c, const char* text, size_t length, int radix);

/// Such as "space". Null for a character that has no name.
const char* character_name(char byte);
