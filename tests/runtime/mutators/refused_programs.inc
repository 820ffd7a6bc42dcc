// Misuse that must not compile. The comment before each case is part of the error that it must give.

#include <string>

#include <tessera/runtime/heap.hpp>

using namespace tessera;

struct Node {
  Field<Node> next;
  using Traced = Fields<&Node::next>;
};

struct Unlisted {
  Field<Node> next;
};

struct ListsANumber {
  int number;
  using Traced = Fields<&ListsANumber::number>;
};

struct Owning {
  std::string text;
};

struct alignas(16) Aligned {};

struct Huge {
  char bytes[20'000];
};

void misuse(Mutator& m, Local<Node>& node) {
  m.make<Node>(node->next.get());
  node->next.exchange(node);
#ifdef MISUSE
  // refused: a type with Fields lists them
  m.make<Unlisted>();
  // refused: Traced lists only Field members
  m.make<ListsANumber>();
  // refused: a managed type is plain data
  m.make<Owning>();
  // refused: the heap aligns to 8 bytes
  m.make<Aligned>();
  // refused: 16 KiB at most
  m.make<Huge>();
  // refused: use make_array
  m.make<Array<int>>();
  // refused: an array holds Fields, or plain data
  m.make_array<Ptr<Node>>(1);
  // refused: beside a temporary Ptr
  m.make<Node>(node->next, m.make<Node>());
#endif
}
