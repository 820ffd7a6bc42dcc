#pragma once

// A policy makes one decision from plain numbers, so it can be tested with no heap. Collectors call
// it only in pauses, from one thread at a time.

#include <concepts>
#include <functional>
#include <memory>

#include <tessera/runtime/events/figures.hpp>
#include <tessera/runtime/options/catalogue.hpp>
#include <tessera/runtime/options/heap_options.hpp>

namespace tessera::policy {

class Policy {
 public:
  virtual ~Policy() = default;

  /// Adds figures of its own to the event of each pause in which policies decide.
  virtual void report(Figures& /*figures*/) const {}
};

/// An entry in the catalogue of one interface. The first entry is the default.
template <class Interface>
struct Kind {
  static constexpr std::string_view kNoun = Interface::kNoun;
  static std::deque<Kind> built_in() { return Interface::built_in(); }

  std::string_view name;
  std::string_view summary;
  std::function<std::unique_ptr<Interface>(const HeapOptions&)> make;
};

/// A Kind's `make`, for a class whose constructor takes the options or nothing.
template <std::derived_from<Policy> P>
std::unique_ptr<P> create(const HeapOptions& options) {
  if constexpr (std::constructible_from<P, const HeapOptions&>) {
    return std::make_unique<P>(options);
  } else {
    return std::make_unique<P>();
  }
}

/// The policy that the options name.
template <class Interface>
std::unique_ptr<Interface> chosen(const HeapOptions& options) {
  return Catalogue<Kind<Interface>>::find(options.*Interface::kOption).make(options);
}

}  // namespace tessera::policy
