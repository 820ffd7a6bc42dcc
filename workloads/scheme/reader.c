#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/workloads/scheme/labels.h>
#include <tessera/workloads/scheme/lexer.h>
#include <tessera/workloads/scheme/reader.h>

typedef struct Reader {
  Context* c;
  Stream* stream;
  const char* name;
  bool is_source;
  Labels labels;
  unsigned depth;
} Reader;

static const struct {
  const char* name;
  char byte;
} character_names[] = {{"alarm", '\a'},  {"backspace", '\b'}, {"delete", 127},
                       {"escape", 27},   {"newline", '\n'},   {"null", 0},
                       {"return", '\r'}, {"space", ' '},      {"tab", '\t'}};

const char* character_name(char byte) {
  for (size_t n = 0; n < COUNT_OF(character_names); ++n) {
    if (character_names[n].byte == byte) return character_names[n].name;
  }
  return NULL;
}

Value parse_number(Context* c, const char* text, size_t length, int radix) {
  if (length == 0 || strlen(text) != length || isspace((unsigned char)text[0])) return FALSE;
  const int marked = text[0] != '#'   ? 0
                     : text[1] == 'x' ? 16
                     : text[1] == 'o' ? 8
                     : text[1] == 'b' ? 2
                                      : 0;
  if (marked != 0) return text[2] != '#' ? parse_number(c, text + 2, length - 2, marked) : FALSE;
  if (radix == 16 && strpbrk(text, "xX") != NULL) return FALSE;  // strtoll would take 0x
  if (strcmp(text, "+inf.0") == 0) return new_real(c, INFINITY);
  if (strcmp(text, "-inf.0") == 0) return new_real(c, -INFINITY);
  if (strcmp(text, "+nan.0") == 0) return new_real(c, NAN);
  char* end = NULL;
  errno = 0;
  const long long integer = strtoll(text, &end, radix);
  if (*end == '\0' && errno == 0) return new_integer(c, integer);
  if (*end == '\0' || radix != 10 || strspn(text, "0123456789+-.eE") != length) return FALSE;
  const double real = strtod(text, &end);
  return *end == '\0' ? new_real(c, real) : FALSE;
}

_Noreturn static void complain(const Reader* reader, Token token, const char* problem,
                               const char* text) {
  raise_error(reader->c, TESSERA_NULL, "%s:%u: %s%.60s", reader->name, token.line, problem, text);
}

static Value read_from(Reader* reader, Token token);

/// Passes over each datum that is commented out.
static Token take_token(Reader* reader) {
  for (size_t to_skip = 0;;) {
    lock_stream(reader->c->thread, reader->stream);
    const Token token = next_token(reader->stream, &reader->c->buffer);
    unlock_stream(reader->c->thread, reader->stream);
    if (token.kind == TOKEN_ERROR) complain(reader, token, token.problem, "");
    if (token.kind == TOKEN_SKIP) {
      ++to_skip;
    } else if (to_skip-- == 0) {
      return token;
    } else {
      read_from(reader, token);
    }
  }
}

static Value read_character(const Reader* reader, Token token) {
  const Buffer* const text = &reader->c->buffer;
  if (text->length == 1) return character(text->bytes[0]);
  for (size_t n = 0; n < COUNT_OF(character_names); ++n) {
    if (strcmp(text->bytes, character_names[n].name) == 0)
      return character(character_names[n].byte);
  }
  if (text->bytes[0] == 'x' && text->length <= 3 &&
      strspn(text->bytes + 1, "0123456789abcdefABCDEF") == text->length - 1) {
    return character((int)strtol(text->bytes + 1, NULL, 16));
  }
  complain(reader, token, "a character is one byte, and there is none called #\\", text->bytes);
}

static bool is_integer_or_fraction(const char* word) {
  const char* const digits = word + (word[0] == '-' || word[0] == '+');
  return isdigit((unsigned char)digits[0]) && digits[strspn(digits, "0123456789/")] == '\0';
}

bool needs_bars(Context* c, const char* name, size_t length) {
  for (size_t n = 0; n < length; ++n) {
    const unsigned char byte = (unsigned char)name[n];
    if (byte <= ' ' || byte == 127 || strchr("()[]\";|", byte) != NULL) return true;
  }
  return length == 0 || strchr("#'`,", name[0]) != NULL || strcmp(name, ".") == 0 ||
         is_integer_or_fraction(name) || parse_number(c, name, length, 10) != FALSE;
}

static Value read_word(const Reader* reader, Token token) {
  Context* const c = reader->c;
  const char* const word = c->buffer.bytes;
  const size_t length = c->buffer.length;
  if (strcmp(word, "#t") == 0 || strcmp(word, "#true") == 0) return TRUE;
  if (strcmp(word, "#f") == 0 || strcmp(word, "#false") == 0) return FALSE;
  const Value number = parse_number(c, word, length, 10);
  if (number != FALSE) return number;
  if (word[0] == '#') complain(reader, token, "this is not a datum: ", word);
  if (is_integer_or_fraction(word))
    complain(reader, token, "there are no fractions, and no integers beyond 64 bits: ", word);
  return made(c, tessera_intern(c->thread, word, length));
}

static Value new_pair(const Reader* reader, Value first) {
  return note_holder(reader->c, reader->labels, cons(reader->c, first, NIL));
}

static Value read_list(Reader* reader, Token opening, size_t* length) {
  tessera_thread* const thread = reader->c->thread;
  Value* const first = tessera_push_root(thread, NIL);
  Value* const last = tessera_push_root(thread, NIL);
  Token token = take_token(reader);
  for (; token.kind != TOKEN_CLOSE && token.kind != TOKEN_END; token = take_token(reader)) {
    if (token.kind == TOKEN_DOT && *first != NIL && opening.kind == TOKEN_OPEN) {
      const Value rest = read_from(reader, take_token(reader));
      tessera_store(&pair_in(*last)->cdr, rest);
      token = take_token(reader);
      break;
    }
    const Value pair = new_pair(reader, read_from(reader, token));
    if (*first == NIL) *first = pair;
    if (*last != NIL) tessera_store(&pair_in(*last)->cdr, pair);
    *last = pair;
    ++*length;
  }
  if (token.kind == TOKEN_END) complain(reader, opening, "a list that starts here has no end", "");
  if (token.kind != TOKEN_CLOSE) complain(reader, token, "only one datum may follow a dot", "");
  return tessera_pop_roots(thread, first);
}

static Value read_label(Reader* reader, Token token) {
  Context* const c = reader->c;
  if (reader->is_source)
    complain(reader, token, "only `read` takes labels, and a program has none", "");
  const int64_t number = strtol(c->buffer.bytes, NULL, 10);
  if (token.kind == TOKEN_REFERENCE) {
    const Value datum = labelled(reader->labels, number);
    if (datum == TESSERA_NULL) complain(reader, token, "no datum has the label ", c->buffer.bytes);
    return datum;
  }
  Value* const box = tessera_push_root(c->thread, begin_label(c, reader->labels, number));
  const Value datum = read_from(reader, take_token(reader));
  if (!end_label(tessera_pop_roots(c->thread, box), datum))
    complain(reader, token, "a label names only itself", "");
  return datum;
}

static Value filled_with_bytes(const Reader* reader, Token token, Value bytevector, Value list) {
  for (char* byte = bytes_of(bytevector); list != NIL; list = cdr(list)) {
    if (!is_byte(car(list)))
      complain(reader, token, "a bytevector holds only integers from 0 to 255", "");
    *byte++ = (char)fixnum_in(car(list));
  }
  return bytevector;
}

static Value read_nested(Reader* reader, Token token) {
  Context* const c = reader->c;
  if (token.kind == TOKEN_LABEL || token.kind == TOKEN_REFERENCE) return read_label(reader, token);
  if (token.kind == TOKEN_PREFIX) {
    Value* const keyword = tessera_push_root(c->thread, read_word(reader, token));
    const Value rest = new_pair(reader, read_from(reader, take_token(reader)));
    return cons(c, tessera_pop_roots(c->thread, keyword), rest);
  }
  size_t length = 0;
  Value list = read_list(reader, token, &length);
  if (token.kind == TOKEN_OPEN) return list;
  const bool holds_bytes = token.kind == TOKEN_OPEN_BYTEVECTOR;
  Value* const rooted = tessera_push_root(c->thread, list);
  const Value vector =
      made(c, tessera_new_array(c->thread, holds_bytes ? types.bytevector : types.vector, length));
  list = tessera_pop_roots(c->thread, rooted);
  if (holds_bytes) return filled_with_bytes(reader, token, vector, list);
  for (Value* slot = tessera_slots(vector); list != NIL; list = cdr(list))
    tessera_store(slot++, car(list));
  return note_holder(c, reader->labels, vector);
}

static Value read_from(Reader* reader, Token token) {
  Context* const c = reader->c;
  if (token.kind == TOKEN_STRING) return new_string(c, c->buffer.bytes, c->buffer.length);
  if (token.kind == TOKEN_SYMBOL)
    return made(c, tessera_intern(c->thread, c->buffer.bytes, c->buffer.length));
  if (token.kind == TOKEN_CHARACTER) return read_character(reader, token);
  if (token.kind == TOKEN_WORD) return read_word(reader, token);
  if (token.kind == TOKEN_END) complain(reader, token, "the text ends where a datum should be", "");
  if (token.kind == TOKEN_CLOSE) complain(reader, token, "this ) has nothing to close", "");
  if (token.kind == TOKEN_DOT) complain(reader, token, "a dot is out of place", "");
  if (++reader->depth > DEEPEST_NESTING)
    complain(reader, token, "data may be nested only 1000 deep", "");
  const Value datum = read_nested(reader, token);
  --reader->depth;
  return datum;
}

Value read_datum(Context* c, Stream* stream, const char* name, bool is_source, unsigned* line) {
  Value* const table = tessera_push_root(c->thread, NIL);
  Reader reader = {c, stream, name, is_source, {table, tessera_push_root(c->thread, NIL)}};
  const Token token = take_token(&reader);
  *line = token.line;
  const Value datum = token.kind == TOKEN_END ? END_OF_FILE : read_from(&reader, token);
  resolve_labels(reader.labels);
  tessera_pop_roots(c->thread, table);
  return datum;
}
