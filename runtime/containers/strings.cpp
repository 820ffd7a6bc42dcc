#include <fmt/args.h>
#include <fmt/format.h>

#include <tessera/runtime/containers/strings.hpp>

namespace tessera::internals {
namespace {

/// Keeps the Strings among some pieces in roots, at the same indices.
class RootedPieces {
 public:
  RootedPieces(Mutator& m, std::span<const detail::Piece> pieces)
      : pieces_{pieces}, roots_{m.state().locals} {
    for (const detail::Piece& piece : pieces) {
      if (const auto* text = std::get_if<std::string_view>(&piece))
        checks::outside_heap(text->data());
      roots_.add(std::holds_alternative<Ref>(piece) ? std::get<Ref>(piece) : Ref::null);
    }
  }

  Ptr<String> string(std::size_t i) const { return Ptr<String>::from_ref(roots_[i]); }

  /// Calls `use` with a number, or with text that is valid until the next call that may collect.
  template <class Use>
  void with(std::size_t i, Use use) const {
    std::visit(
        [&]<class T>(const T& piece) {
          if constexpr (std::same_as<T, Ref>) {
            use(string(i) ? string(i).view() : std::string_view{""});
          } else {
            use(piece);
          }
        },
        pieces_[i]);
  }

  /// As valid as the text in it.
  fmt::dynamic_format_arg_store<fmt::format_context> arguments() const {
    fmt::dynamic_format_arg_store<fmt::format_context> store;
    for (std::size_t i = 0; i < pieces_.size(); ++i)
      with(i, [&](const auto& piece) { store.push_back(piece); });
    return store;
  }

 private:
  std::span<const detail::Piece> pieces_;
  LocalStack::Frame roots_;
};

}  // namespace

std::size_t detail::append(Mutator& m, const Local<String>& to, std::size_t at,
                           Ptr<String> string) {
  if (!string) {
    m.poll();
    return at;
  }
  const std::size_t size = string.size();
  m.copy(to, at, string, 0, size);
  return at + size;
}

Ptr<String> detail::concat_pieces(Mutator& m, std::span<const Piece> pieces) {
  const RootedPieces rooted{m, pieces};
  std::size_t size = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    rooted.with(i, [&]<class T>(const T& piece) {
      if constexpr (std::same_as<T, std::string_view>) {
        size += piece.size();
      } else {
        size += fmt::formatted_size("{}", piece);
      }
    });
  }
  const Local result{m, m.make_array<char>(size)};
  for (std::size_t i = 0, at = 0; i < pieces.size(); ++i) {
    if (std::holds_alternative<Ref>(pieces[i])) {
      at = append(m, result, at, rooted.string(i));
    } else if (const auto* text = std::get_if<std::string_view>(&pieces[i])) {
      copy_text(m, result, std::exchange(at, at + text->size()), *text);
    } else {
      char* const start = result->data();
      rooted.with(i, [&](const auto& number) {
        at = static_cast<std::size_t>(fmt::format_to(start + at, "{}", number) - start);
      });
    }
  }
  return result;
}

// The first pass only counts. The second is bounded, since another thread could change a String
// in between.
Ptr<String> detail::format_pieces(Mutator& m, std::string_view pattern,
                                  std::span<const Piece> pieces) try {
  checks::outside_heap(pattern.data());
  const RootedPieces rooted{m, pieces};
  char unused = 0;
  const std::size_t size = fmt::vformat_to_n(&unused, 0, pattern, rooted.arguments()).size;
  const Ptr result = m.make_array<char>(size);
  fmt::vformat_to_n(result->data(), size, pattern, rooted.arguments());
  return result;
} catch (const fmt::format_error& error) {
  throw std::invalid_argument{fmt::format("the format {:?}: {}", pattern, error.what())};
}

Ptr<String> substr(Mutator& m, Ptr<String> string, std::size_t from, std::size_t count) {
  const Local whole{m, string};
  require_index(from, whole.size(), whole.size() + 1);
  const Local part{m, m.make_array<char>(std::min(count, whole.size() - from))};
  m.copy(part, 0, whole, from, part.size());
  return part;
}

}  // namespace tessera::internals
