#pragma once

// Makes Strings from others, straight into the heap. `view()` on a handle does all that only reads.
// Text that is passed as a string_view must not lie in the heap: pass the String's handle.

#include <iosfwd>
#include <variant>

#include <tessera/runtime/containers/elements.hpp>

namespace tessera::internals {
namespace detail {

/// A Ref is a String, and null counts as an empty one.
using Piece =
    std::variant<Ref, std::string_view, char, bool, std::int64_t, std::uint64_t, float, double>;

template <class T>
Piece piece_from(const T& value) {
  if constexpr (AnyHandle<T>) {
    return Ptr<String>{value}.ref();
  } else if constexpr (std::same_as<T, char> || std::same_as<T, bool> || std::floating_point<T>) {
    return value;
  } else if constexpr (std::integral<T>) {
    return std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value};
  } else {
    static_assert(std::convertible_to<const T&, std::string_view>,
                  "a String is made from Strings, text and numbers");
    return std::string_view{value};
  }
}

Ptr<String> concat_pieces(Mutator& m, std::span<const Piece> pieces);
Ptr<String> format_pieces(Mutator& m, std::string_view pattern, std::span<const Piece> pieces);

/// Copies a String into another from index `at`, and returns where it ends. It polls.
std::size_t append(Mutator& m, const Local<String>& to, std::size_t at, Ptr<String> string);

}  // namespace detail

template <class Traits, HandleTo<String> H>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                             const H& string) {
  return stream << string.view();
}

// Two handles are equal only if they have one object, so an == that read text would be a trap.
template <HandleTo<String> H, class Text>
  requires TextFor<Field<String>, const Text&>
bool operator==(const H& /*string*/, const Text& /*text*/) {
  static_assert(sizeof(H) == 0,
                "== on a handle asks for the same object: compare the text with string.view()");
  return false;
}

/// Throws std::out_of_range if `from` is past the end.
Ptr<String> substr(Mutator& m, Ptr<String> string, std::size_t from,
                   std::size_t count = std::string_view::npos);

/// The parts, which are Strings, text and numbers, one after another.
template <class... Parts>
Ptr<String> concat(Mutator& m, Parts&&... parts) {
  check_arguments<Parts...>(parts...);
  return detail::concat_pieces(m,
                               std::initializer_list<detail::Piece>{detail::piece_from(parts)...});
}

/// Like std::format, with the same kinds of argument as `concat`. Throws std::invalid_argument.
template <class... Args>
Ptr<String> format(Mutator& m, std::string_view pattern, Args&&... args) {
  check_arguments<Args...>(args...);
  return detail::format_pieces(m, pattern,
                               std::initializer_list<detail::Piece>{detail::piece_from(args)...});
}

/// The Strings of an Array, a Vector or a Deque, with the separator between them.
template <AnyHandle H>
Ptr<String> join(Mutator& m, const H& sequence, std::string_view separator) {
  const Local strings{m, sequence};
  const Local between{m, new_string(m, separator)};
  std::size_t size = 0;
  for (std::size_t i = 0; i < strings.size(); ++i, m.poll())
    size += (strings[i] ? strings[i].size() : 0) + (i == 0 ? 0 : between.size());
  const Local joined{m, m.make_array<char>(size)};
  for (std::size_t i = 0, at = 0; i < strings.size(); ++i) {
    if (i != 0) at = detail::append(m, joined, at, between);
    at = detail::append(m, joined, at, strings[i]);
  }
  return joined;
}

}  // namespace tessera::internals
