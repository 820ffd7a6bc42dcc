// Strings, symbols and characters. A character is a byte.

#include <ctype.h>
#include <string.h>

#include <tessera/workloads/scheme/primitives/primitives.h>
#include <tessera/workloads/scheme/reader.h>

static Value string_of(Context* c, Value value) {
  return checked(c, value, TAG_STRING, "a string");
}

static unsigned char byte_of(Context* c, Value value) {
  if (!is_character(value)) refuse(c, value, "a character");
  return (unsigned char)character_in(value);
}

const char* native_text(Context* c, Value string) {
  string_of(c, string);
  c->buffer.length = 0;
  if (!append_bytes(&c->buffer, bytes_of(string), tessera_length(string))) out_of_memory(c);
  return c->buffer.bytes;
}

static Value blank_string(Context* c, size_t length) {
  return made(c, tessera_new_array(c->thread, types.string, length));
}

/// Of a string or a symbol that is a root.
static Value part_of(Context* c, const Value* text, size_t start, size_t end) {
  const Value part = blank_string(c, end - start);
  memcpy(bytes_of(part), bytes_of(*text) + start, end - start);
  return part;
}

PRIMITIVE(char_p) { return boolean(is_character(x[0])); }
PRIMITIVE(char_to_integer) { return fixnum(byte_of(c, x[0])); }
PRIMITIVE(integer_to_char) { return character((int)index_in(c, x[0], 256)); }
PRIMITIVE(char_alphabetic_p) { return boolean(isalpha(byte_of(c, x[0])) != 0); }
PRIMITIVE(char_numeric_p) { return boolean(isdigit(byte_of(c, x[0])) != 0); }
PRIMITIVE(char_whitespace_p) { return boolean(isspace(byte_of(c, x[0])) != 0); }
PRIMITIVE(char_upcase) { return character(toupper(byte_of(c, x[0]))); }
PRIMITIVE(char_downcase) { return character(tolower(byte_of(c, x[0]))); }
PRIMITIVE(string_length) { return new_integer(c, (int64_t)tessera_length(string_of(c, x[0]))); }

PRIMITIVE(char_name) {
  const char* const name = character_name(character_in(x[0]));
  return name != NULL ? new_string(c, name, strlen(name)) : FALSE;
}

PRIMITIVE(make_string) {
  const int filler = count == 2 ? byte_of(c, x[1]) : ' ';
  const Value string = blank_string(c, length_in(c, x[0]));
  memset(bytes_of(string), filler, tessera_length(string));
  return string;
}

PRIMITIVE(string_ref) {
  const size_t index = index_in(c, x[1], tessera_length(string_of(c, x[0])));
  return character(bytes_of(x[0])[index]);
}

PRIMITIVE(string_set) {
  const size_t index = index_in(c, x[1], tessera_length(string_of(c, x[0])));
  bytes_of(x[0])[index] = (char)byte_of(c, x[2]);
  return UNSPECIFIED;
}

PRIMITIVE(substring) {
  const Range range = range_in(c, x, count, 1, tessera_length(string_of(c, x[0])));
  return part_of(c, x, range.start, range.end);
}

PRIMITIVE(string_append) {
  for (size_t n = 0; n < count; ++n) string_of(c, x[n]);
  return joined_bytes(c, types.string, x, count);
}

/// Below, at or above zero.
PRIMITIVE(string_compare) {
  c->who = "a comparison of strings";
  const size_t left = tessera_length(string_of(c, x[0]));
  const size_t right = tessera_length(string_of(c, x[1]));
  const int order = memcmp(bytes_of(x[0]), bytes_of(x[1]), left < right ? left : right);
  return fixnum(order != 0 ? order : (left > right) - (left < right));
}

PRIMITIVE(string_to_symbol) {
  const Value string = string_of(c, x[0]);
  return made(c, tessera_intern(c->thread, bytes_of(string), tessera_length(string)));
}

PRIMITIVE(symbol_to_string) {
  return part_of(c, x, 0, tessera_length(checked(c, x[0], TAG_SYMBOL, "a symbol")));
}

PRIMITIVE(needs_bars_p) {
  const char* const name = native_text(c, x[0]);
  return boolean(needs_bars(c, name, c->buffer.length));
}

const Primitive text_primitives[] = {
    {"char?", 1, 1, char_p},
    {"char->integer", 1, 1, char_to_integer},
    {"integer->char", 1, 1, integer_to_char},
    {"char-alphabetic?", 1, 1, char_alphabetic_p},
    {"char-numeric?", 1, 1, char_numeric_p},
    {"char-whitespace?", 1, 1, char_whitespace_p},
    {"char-upcase", 1, 1, char_upcase},
    {"char-downcase", 1, 1, char_downcase},
    {"%char-name", 1, 1, char_name},
    {"string-length", 1, 1, string_length},
    {"make-string", 1, 2, make_string},
    {"string-ref", 2, 2, string_ref},
    {"string-set!", 3, 3, string_set},
    {"substring", 2, 3, substring},
    {"string-copy", 1, 3, substring},
    {"string-append", 0, MANY, string_append},
    {"%string-compare", 2, 2, string_compare},
    {"string->symbol", 1, 1, string_to_symbol},
    {"symbol->string", 1, 1, symbol_to_string},
    {"%needs-bars?", 1, 1, needs_bars_p},
    {NULL},
};
