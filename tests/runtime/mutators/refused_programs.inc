// Misuse that must not compile. The comment before each case is part of the error that it must give.

#include <string>

#include <tessera/runtime/containers.hpp>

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

struct HoldsAPtr {
  Field<Node> right;
  struct {
    Ptr<Node> wrong[2];
  } inner;
  using Traced = Fields<&HoldsAPtr::right>;
};

struct HoldsAReference {
  Weak<Node> weak;
  using Traced = Fields<&HoldsAReference::weak>;
  HoldsAReference() : weak{nullptr} {}
};

// A program may have any of the runtime's internal names for itself.
struct Shape {};
struct Region {};
struct Header {};
struct World {};
struct Range {};
struct Profile {};
using Word = char;
namespace detail {
int fail, access;
}
std::tuple<Shape, Region, Header, World, Range, Profile, Word> own_types;
int own_number = detail::fail + detail::access;

void misuse(Mutator& m, Local<Node>& node, Field<Vector<Field<Node>>>& nodes) {
  std::swap(node->next, node->next->next);
  nodes.push_back(m, node);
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
  // refused: in a Field, and never in a Ptr
  m.make<HoldsAPtr>();
  // refused: a container, a reference or a type with a finalizer cannot lie
  m.make<HoldsAReference>();
  // refused: a temporary Ptr may have moved this Field
  nodes.push_back(m, m.make<Node>());
  // refused: or a reference such as Field<String>
  m.make<HashMap<String, int>>();
  // refused: or else use IdentityMap or IdentitySet
  m.make<HashSet<Field<Node>>>().contains(node);
  // refused: compare the text with string.view()
  (void)(new_string(m, "a") == "a");
#endif
}
