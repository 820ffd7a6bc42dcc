#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tessera/workloads/scheme/primitives/primitives.h>
#include <tessera/workloads/scheme/reader.h>

static double real_of(Context* c, Value value) {
  if (!is_number(value)) refuse(c, value, "a number");
  return real_in(value);
}

static int64_t integer_of(Context* c, Value value) {
  if (!is_exact(value)) refuse(c, value, "an exact integer");
  return integer_in(value);
}

_Noreturn static void overflow(Context* c) {
  raise_error(c, TESSERA_NULL, "an integer needs more than 64 bits");
}

Order compare_numbers(Context* c, Value x, Value y) {
  // A long double holds any of these integers exactly.
  const long double left = is_exact(x) ? (long double)integer_in(x) : real_of(c, x);
  const long double right = is_exact(y) ? (long double)integer_in(y) : real_of(c, y);
  return left < right ? LESS : left == right ? EQUAL : left > right ? GREATER : UNORDERED;
}

Value arithmetic(Context* c, Operation operation, Value x, Value y) {
  if (!is_exact(x) || !is_exact(y)) {
    const double left = real_of(c, x);
    const double right = real_of(c, y);
    return new_real(c, operation == OP_add        ? left + right
                       : operation == OP_subtract ? left - right
                                                  : left * right);
  }
  const int64_t left = integer_in(x);
  const int64_t right = integer_in(y);
  int64_t result = 0;
  if (operation == OP_add        ? __builtin_add_overflow(left, right, &result)
      : operation == OP_subtract ? __builtin_sub_overflow(left, right, &result)
                                 : __builtin_mul_overflow(left, right, &result)) {
    overflow(c);
  }
  return new_integer(c, result);
}

static int64_t whole_number_of(Context* c, Value value) {
  if (is_exact(value)) return integer_in(value);
  const double real = real_of(c, value);
  if (real != floor(real) || fabs(real) >= 0x1p63) refuse(c, value, "a whole number of 64 bits");
  return (int64_t)real;
}

static int64_t divisor_of(Context* c, Value value) {
  const int64_t divisor = whole_number_of(c, value);
  if (divisor == 0) raise_error(c, TESSERA_NULL, "division by zero");
  return divisor;
}

static int64_t remainder_of(Context* c, const Value* x) {
  const int64_t left = whole_number_of(c, x[0]);
  const int64_t right = divisor_of(c, x[1]);
  return right == -1 ? 0 : left % right;  // INT64_MIN % -1 would trap
}

/// Exact if both arguments are.
static Value whole_result(Context* c, const Value* x, int64_t n) {
  return is_exact(x[0]) && is_exact(x[1]) ? new_integer(c, n) : new_real(c, (double)n);
}

PRIMITIVE(quotient) {
  const int64_t left = whole_number_of(c, x[0]);
  const int64_t right = divisor_of(c, x[1]);
  if (right == -1 && left == INT64_MIN) overflow(c);
  return whole_result(c, x, left / right);
}

PRIMITIVE(truncated_remainder) { return whole_result(c, x, remainder_of(c, x)); }

PRIMITIVE(modulo) {
  const int64_t rest = remainder_of(c, x);
  const int64_t divisor = whole_number_of(c, x[1]);
  return whole_result(c, x, rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest);
}

PRIMITIVE(divide) {
  if (is_exact(x[0]) && is_exact(x[1]) && remainder_of(c, x) == 0) return quotient(c, x, 2);
  return new_real(c, real_of(c, x[0]) / real_of(c, x[1]));
}

PRIMITIVE(exact_integer_p) { return boolean(is_exact(x[0])); }
PRIMITIVE(inexact) { return new_real(c, real_of(c, x[0])); }

PRIMITIVE(exact) { return new_integer(c, whole_number_of(c, x[0])); }

#define ROUNDING(name, function) \
  PRIMITIVE(name) { return is_exact(x[0]) ? x[0] : new_real(c, function(real_of(c, x[0]))); }
ROUNDING(round_down, floor)
ROUNDING(round_up, ceil)
ROUNDING(round_to_even, rint)
ROUNDING(round_to_zero, trunc)

#define REAL_FUNCTION(function) \
  PRIMITIVE(real_##function) { return new_real(c, function(real_of(c, x[0]))); }
REAL_FUNCTION(sqrt)
REAL_FUNCTION(exp)
REAL_FUNCTION(log)
REAL_FUNCTION(sin)
REAL_FUNCTION(cos)
REAL_FUNCTION(tan)
REAL_FUNCTION(asin)
REAL_FUNCTION(acos)

PRIMITIVE(real_atan) {
  return new_real(c, atan2(real_of(c, x[0]), count == 2 ? real_of(c, x[1]) : 1));
}
PRIMITIVE(real_pow) { return new_real(c, pow(real_of(c, x[0]), real_of(c, x[1]))); }

static uint64_t mix(uint64_t x, uint64_t y) {
  uint64_t hash = x * 0x9e3779b97f4a7c15 + y;
  hash = (hash ^ hash >> 31) * 0xd6e8feb86659fd93;
  hash = (hash ^ hash >> 29) * 0xd6e8feb86659fd93;
  return hash ^ hash >> 32;
}

/// 28 bits, so it is a fixnum in any build.
PRIMITIVE(hash_combine) {
  return fixnum((int64_t)(mix((uint64_t)integer_of(c, x[0]), (uint64_t)integer_of(c, x[1])) >> 36));
}

/// The arguments are a seed, the number of the draw, and the bound.
PRIMITIVE(random_below) {
  c->who = "a random number";
  const int64_t bound = whole_number_of(c, x[2]);
  if (bound <= 0) refuse(c, x[2], "a bound above zero");
  const uint64_t limit = (uint64_t)bound;
  const uint64_t hash = mix((uint64_t)integer_of(c, x[0]), (uint64_t)integer_of(c, x[1]));
  // A remainder is fair only if the bits lie in a whole multiple of the bound, so others are drawn
  // again. The first try has the 28 bits of hash-combine, and the later ones have all 64.
  uint64_t bits = hash >> 36;
  for (uint64_t most = (1 << 28) - 1, tries = 0;
       limit - 1 > most || bits - bits % limit > most - (limit - 1); most = UINT64_MAX) {
    bits = mix(hash, ++tries);
  }
  return whole_result(c, x + 1, (int64_t)(bits % limit));
}

static int radix_in(Context* c, const Value* x, size_t count) {
  const int64_t radix = count == 2 ? integer_of(c, x[1]) : 10;
  if (radix < 2 || radix > 36) refuse(c, x[1], "a radix from 2 to 36");
  return (int)radix;
}

/// With the fewest digits that read back as the same number.
static Value real_text(Context* c, double real) {
  if (!isfinite(real))
    return new_string(c, isnan(real) ? "+nan.0" : real > 0 ? "+inf.0" : "-inf.0", 6);
  char text[40];
  size_t length = 0;
  for (int digits = 15; length == 0 || strtod(text, NULL) != real; ++digits)
    length = (size_t)snprintf(text, sizeof text, "%.*g", digits, real);
  if (strpbrk(text, ".e") == NULL) length += (size_t)snprintf(text + length, 3, ".0");
  return new_string(c, text, length);
}

PRIMITIVE(number_to_string) {
  const uint64_t radix = (uint64_t)radix_in(c, x, count);
  if (!is_exact(x[0]) && radix == 10) return real_text(c, real_of(c, x[0]));
  const int64_t n = integer_of(c, x[0]);
  char text[65];
  char* first = text + sizeof text;
  uint64_t rest = n < 0 ? -(uint64_t)n : (uint64_t)n;
  do *--first = "0123456789abcdefghijklmnopqrstuvwxyz"[rest % radix];
  while ((rest /= radix) != 0);
  if (n < 0) *--first = '-';
  return new_string(c, first, (size_t)(text + sizeof text - first));
}

PRIMITIVE(string_to_number) {
  const char* const text = native_text(c, x[0]);
  return parse_number(c, text, tessera_length(x[0]), radix_in(c, x, count));
}

const Primitive number_primitives[] = {
    {"quotient", 2, 2, quotient},
    {"remainder", 2, 2, truncated_remainder},
    {"modulo", 2, 2, modulo},
    {"%divide", 2, 2, divide},
    {"exact-integer?", 1, 1, exact_integer_p},
    {"exact", 1, 1, exact},
    {"inexact", 1, 1, inexact},
    {"floor", 1, 1, round_down},
    {"ceiling", 1, 1, round_up},
    {"round", 1, 1, round_to_even},
    {"truncate", 1, 1, round_to_zero},
    {"%sqrt", 1, 1, real_sqrt},
    {"%pow", 2, 2, real_pow},
    {"exp", 1, 1, real_exp},
    {"%log", 1, 1, real_log},
    {"sin", 1, 1, real_sin},
    {"cos", 1, 1, real_cos},
    {"tan", 1, 1, real_tan},
    {"asin", 1, 1, real_asin},
    {"acos", 1, 1, real_acos},
    {"atan", 1, 2, real_atan},
    {"hash-combine", 2, 2, hash_combine},
    {"%random", 3, 3, random_below},
    {"number->string", 1, 2, number_to_string},
    {"string->number", 1, 2, string_to_number},
    {NULL},
};
