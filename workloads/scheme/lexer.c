#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/workloads/scheme/lexer.h>

typedef struct Lexer {
  Stream* stream;
  Buffer* text;
  const char* problem;
} Lexer;

static int peek(const Stream* stream) {
  const int byte = getc_unlocked(stream->file);  // NOLINT(concurrency-mt-unsafe): it is locked
  return ungetc(byte, stream->file);
}

/// CRLF is one newline.
static int next_byte(Stream* stream) {
  int byte = getc_unlocked(stream->file);  // NOLINT(concurrency-mt-unsafe): it is locked
  if (byte == '\r' && peek(stream) == '\n') byte = getc(stream->file);
  if (byte == '\n') ++stream->line;
  return byte;
}

static bool skip_if(Stream* stream, int byte) {
  return peek(stream) == byte && next_byte(stream) != EOF;
}

static void add(Lexer* lexer, int byte) {
  if (!append_bytes(lexer->text, &(char){(char)byte}, 1)) lexer->problem = "a token is too long";
}

static void add_word(Lexer* lexer) {
  for (int byte = peek(lexer->stream);
       byte > ' ' && strchr("()[]\";", byte) == NULL && lexer->problem == NULL;
       byte = peek(lexer->stream)) {
    add(lexer, next_byte(lexer->stream));
  }
}

static void skip_block_comment(Lexer* lexer) {
  for (size_t depth = 1; depth != 0;) {
    const int byte = next_byte(lexer->stream);
    if (byte == '#' && skip_if(lexer->stream, '|')) ++depth;
    if (byte == '|' && skip_if(lexer->stream, '#')) --depth;
    if (byte != EOF) continue;
    lexer->problem = "a comment that starts here has no |#";
    return;
  }
}

static void skip_line(Stream* stream) {
  for (int byte = 0; byte != '\n' && byte != '\r' && byte != EOF;) byte = next_byte(stream);
}

static void add_hex_escape(Lexer* lexer) {
  char digits[3] = "";
  for (size_t n = 0; n < 2 && isxdigit(peek(lexer->stream)); ++n)
    digits[n] = (char)next_byte(lexer->stream);
  if (digits[0] == '\0' || !skip_if(lexer->stream, ';'))
    lexer->problem = "\\x needs one or two hexadecimal digits and a semicolon";
  add(lexer, (int)strtol(digits, NULL, 16));
}

static void add_escape(Lexer* lexer) {
  static const char names[] = "abnrt\\\"|";
  const int byte = next_byte(lexer->stream);
  const char* const name = byte > 0 ? strchr(names, byte) : NULL;
  if (name != NULL) {
    add(lexer, "\a\b\n\r\t\\\"|"[name - names]);
  } else if (byte == 'x') {
    add_hex_escape(lexer);
  } else if (byte == '\n') {
    while (isblank(peek(lexer->stream))) next_byte(lexer->stream);
  } else {
    lexer->problem = "a string or a symbol has an unknown escape";
  }
}

static TokenKind delimited_token(Lexer* lexer, int delimiter) {
  const bool is_string = delimiter == '"';
  for (int byte = 0; lexer->problem == NULL && (byte = next_byte(lexer->stream)) != delimiter;) {
    if (byte == EOF)
      lexer->problem = is_string ? "a string that starts here has no end"
                                 : "a symbol that starts here has no closing |";
    byte == '\\' ? add_escape(lexer) : add(lexer, byte);
  }
  return is_string ? TOKEN_STRING : TOKEN_SYMBOL;
}

static TokenKind label_token(Lexer* lexer) {
  while (isdigit(peek(lexer->stream)) && lexer->problem == NULL)
    add(lexer, next_byte(lexer->stream));
  if (lexer->text->length > 8) lexer->problem = "a label may have only 8 digits";
  if (skip_if(lexer->stream, '=')) return TOKEN_LABEL;
  if (!skip_if(lexer->stream, '#')) lexer->problem = "a label must end with = or #";
  return TOKEN_REFERENCE;
}

static TokenKind prefix_token(Lexer* lexer, const char* symbol) {
  for (; *symbol != '\0'; ++symbol) add(lexer, *symbol);
  return TOKEN_PREFIX;
}

static TokenKind token_from(Lexer* lexer, int first) {
  Stream* const stream = lexer->stream;
  if (first == EOF) return TOKEN_END;
  if (first == '(' || first == '[') return TOKEN_OPEN;
  if (first == ')' || first == ']') return TOKEN_CLOSE;
  if (first == '"' || first == '|') return delimited_token(lexer, first);
  if (first == '\'') return prefix_token(lexer, "quote");
  if (first == '`') return prefix_token(lexer, "quasiquote");
  if (first == ',')
    return prefix_token(lexer, skip_if(stream, '@') ? "unquote-splicing" : "unquote");
  if (first == '#' && skip_if(stream, '(')) return TOKEN_OPEN_VECTOR;
  if (first == '#' && skip_if(stream, ';')) return TOKEN_SKIP;
  if (first == '#' && skip_if(stream, '\\')) {
    if (peek(stream) != EOF) add(lexer, next_byte(stream));
    add_word(lexer);
    return TOKEN_CHARACTER;
  }
  if (first == '#' && isdigit(peek(stream))) return label_token(lexer);
  if (first < ' ') lexer->problem = "here is a control character; the text must be UTF-8 or ASCII";
  add(lexer, first);
  add_word(lexer);
  if (first == '#' && strcmp(lexer->text->bytes, "#u8") == 0 && skip_if(stream, '('))
    return TOKEN_OPEN_BYTEVECTOR;
  return lexer->text->length == 1 && first == '.' ? TOKEN_DOT : TOKEN_WORD;
}

Token next_token(Stream* stream, Buffer* text) {
  Lexer lexer = {stream, text};
  text->length = 0;
  if (stream->file == NULL) lexer.problem = "the port is closed";
  if (!append_bytes(text, "", 0)) lexer.problem = "there is no memory for a token";
  unsigned line = stream->line;
  while (lexer.problem == NULL) {
    line = stream->line;
    const int byte = next_byte(stream);
    if (byte == ';' || (byte == '#' && line == 1 && skip_if(stream, '!'))) {
      skip_line(stream);
    } else if (byte == '#' && skip_if(stream, '|')) {
      skip_block_comment(&lexer);
    } else if (!isspace(byte)) {
      const TokenKind kind = token_from(&lexer, byte);
      if (ferror(stream->file)) lexer.problem = "the port cannot be read";
      if (lexer.problem == NULL) return (Token){kind, line};
    }
  }
  return (Token){TOKEN_ERROR, line, lexer.problem};
}
