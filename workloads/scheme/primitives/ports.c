// A port is an object with a finalizer, which closes its stream. While a primitive uses the stream,
// the port is among its arguments and so cannot be finalized.

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <tessera/workloads/scheme/primitives/primitives.h>
#include <tessera/workloads/scheme/reader.h>

static Stream* stream_of(Context* c, Value port) {
  return *(Stream**)tessera_address(checked(c, port, TAG_PORT, "a port"));
}

static Stream* stream_for(Context* c, Value port, bool is_output) {
  Stream* const stream = stream_of(c, port);
  if (stream->is_output != is_output)
    refuse(c, port, is_output ? "an output port" : "an input port");
  return stream;
}

static Value port_around(Context* c, Stream* stream) {
  if (stream == NULL) out_of_memory(c);
  const Value port = tessera_new(c->thread, stream->is_standard ? types.standard_port : types.port);
  if (port == TESSERA_NULL && !stream->is_standard) free_stream(c->thread, stream);
  *(Stream**)tessera_address(made(c, port)) = stream;
  return port;
}

/// Unlocks the stream. Unless all went well, it raises an error from errno.
static void finish(Context* c, Stream* stream, bool went_well) {
  const bool is_closed = stream->file == NULL;
  unlock_stream(c->thread, stream);
  if (is_closed) raise_error(c, TESSERA_NULL, "the port of %s is closed", stream->name);
  if (went_well) return;
  raise_error(c, TESSERA_NULL, "cannot %s %s: %m", stream->is_output ? "write" : "read",
              stream->name);
}

static const char* path_in(Context* c, Value name) {
  const char* const path = native_text(c, name);
  if (strlen(path) != c->buffer.length) refuse(c, name, "a name with no null in it");
  return path;
}

static Value open_file(Context* c, Value name, bool is_output) {
  const char* const path = path_in(c, name);
  Stream* const stream = open_file_stream(c->thread, path, is_output);
  if (stream == NULL) raise_error(c, TESSERA_NULL, "cannot open %s: %m", path);
  return port_around(c, stream);
}

PRIMITIVE(open_input_file) { return open_file(c, x[0], false); }
PRIMITIVE(open_output_file) { return open_file(c, x[0], true); }
PRIMITIVE(open_output_string) { return port_around(c, open_output_text(c->thread)); }
PRIMITIVE(standard_port) { return port_around(c, standard_stream((int)fixnum_in(x[0]))); }

PRIMITIVE(open_input_string) {
  const char* const text = native_text(c, x[0]);
  return port_around(c, open_input_text(c->thread, text, c->buffer.length));
}

PRIMITIVE(file_exists_p) { return boolean(access(path_in(c, x[0]), F_OK) == 0); }

PRIMITIVE(delete_file) {
  const char* const path = path_in(c, x[0]);
  if (remove(path) != 0) raise_error(c, TESSERA_NULL, "cannot delete %s: %m", path);
  return UNSPECIFIED;
}

PRIMITIVE(port_p) { return boolean(has_tag(x[0], TAG_PORT)); }
PRIMITIVE(output_port_p) {
  return boolean(has_tag(x[0], TAG_PORT) && stream_of(c, x[0])->is_output);
}
PRIMITIVE(eof_object) { return END_OF_FILE; }

PRIMITIVE(close_port) {
  Stream* const stream = stream_of(c, x[0]);
  if (!close_stream(c->thread, stream))
    raise_error(c, TESSERA_NULL, "cannot write %s: %m", stream->name);
  return UNSPECIFIED;
}

PRIMITIVE(get_output_string) {
  Stream* const stream = stream_for(c, x[0], true);
  if (!stream->is_text) refuse(c, x[0], "a string port");
  c->buffer.length = 0;
  lock_stream(c->thread, stream);
  const bool is_whole = (stream->file == NULL || fflush(stream->file) == 0) &&
                        append_bytes(&c->buffer, stream->text, stream->text_length);
  unlock_stream(c->thread, stream);
  if (!is_whole) out_of_memory(c);
  return new_string(c, c->buffer.bytes, c->buffer.length);
}

PRIMITIVE(write_string) {
  c->who = "output";
  Stream* const stream = stream_for(c, x[1], true);
  const char* const text = native_text(c, x[0]);
  const size_t length = c->buffer.length;
  lock_stream(c->thread, stream);
  const bool went_well = stream->file != NULL && fwrite(text, 1, length, stream->file) == length;
  const size_t growth = went_well && stream->is_text ? length : 0;
  stream->reported_bytes += growth;
  finish(c, stream, went_well);
  if (growth != 0) tessera_add_external_memory(c->thread, growth);
  return UNSPECIFIED;
}

PRIMITIVE(flush) {
  Stream* const stream = stream_for(c, x[0], true);
  lock_stream(c->thread, stream);
  finish(c, stream, stream->file != NULL && fflush(stream->file) == 0);
  return UNSPECIFIED;
}

/// The second argument says whether to leave the character there.
PRIMITIVE(read_char) {
  c->who = "input";
  Stream* const stream = stream_for(c, x[0], false);
  const bool peeks = x[1] != FALSE;
  lock_stream(c->thread, stream);
  const int byte = stream->file != NULL ? getc(stream->file) : EOF;
  if (peeks && byte != EOF) ungetc(byte, stream->file);
  if (!peeks && byte == '\n') ++stream->line;
  finish(c, stream, stream->file != NULL && !ferror(stream->file));
  return byte == EOF ? END_OF_FILE : character(byte);
}

PRIMITIVE(read_form) {
  c->who = "read";
  Stream* const stream = stream_for(c, x[0], false);
  return read_datum(c, stream, stream->name, false, &(unsigned){0});
}

const Primitive port_primitives[] = {
    {"open-input-file", 1, 1, open_input_file},
    {"open-output-file", 1, 1, open_output_file},
    {"open-input-string", 1, 1, open_input_string},
    {"open-output-string", 0, 0, open_output_string},
    {"%standard-port", 1, 1, standard_port},
    {"file-exists?", 1, 1, file_exists_p},
    {"delete-file", 1, 1, delete_file},
    {"port?", 1, 1, port_p},
    {"output-port?", 1, 1, output_port_p},
    {"eof-object", 0, 0, eof_object},
    {"close-port", 1, 1, close_port},
    {"get-output-string", 1, 1, get_output_string},
    {"%write-string", 2, 2, write_string},
    {"%flush", 1, 1, flush},
    {"%read-char", 2, 2, read_char},
    {"%read", 1, 1, read_form},
    {NULL},
};
