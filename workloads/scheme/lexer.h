#pragma once

#include <tessera/workloads/scheme/context.h>
#include <tessera/workloads/scheme/stream.h>

typedef enum TokenKind {
  TOKEN_END,
  TOKEN_OPEN,
  TOKEN_OPEN_VECTOR,
  TOKEN_OPEN_BYTEVECTOR,
  TOKEN_CLOSE,
  TOKEN_DOT,
  TOKEN_SKIP,    // #;
  TOKEN_PREFIX,  // the text of each of the rest is in the buffer: here "quote" and so on
  TOKEN_STRING,
  TOKEN_SYMBOL,     // between bars
  TOKEN_LABEL,      // #1=
  TOKEN_REFERENCE,  // #1#
  TOKEN_CHARACTER,
  TOKEN_WORD,
  TOKEN_ERROR,  // this one's is in `problem`
} TokenKind;

typedef struct Token {
  TokenKind kind;
  unsigned line;
  const char* problem;
} Token;

/// The stream must be locked. It does not touch the heap.
Token next_token(Stream* stream, Buffer* text);
