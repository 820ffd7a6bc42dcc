// A key-value server that never ends, with a region size that somebody once chose. One thread makes
// up orders, and two serve them from a table that they share.

#include <random>
#include <thread>

#include <tessera/runtime/containers.hpp>

using namespace tessera;

struct Order {
  Field<String> key;
  std::size_t size;  // of the value to store, or zero to read
  using Traced = Fields<&Order::key>;
};

/// The latest values of one key.
using Versions = Deque<Field<String>>;

struct Server {
  Field<BlockingQueue<Field<Order>>> orders;
  Field<HashMap<Field<String>, Field<Versions>>> table;
  std::size_t bytes_read;
  using Traced = Fields<&Server::orders, &Server::table>;
};

constexpr unsigned kKeys = 4000;

void store(Mutator& m, const Global<Server>& server, const Local<Order>& order) {
  const Local value{m, m.make_array<char>(order->size)};
  const Synchronized lock{m, server};
  const Local table{m, server->table};
  const auto [entry, is_new] = table.try_emplace(m, order->key);
  if (is_new) entry->second = m.make<Versions>();
  const Local versions{m, entry->second};
  versions.push_back(m, value);
  if (versions.size() > 2) versions.pop_front();
}

void read(Mutator& m, const Global<Server>& server, const Local<Order>& order) {
  const Synchronized lock{m, server};
  if (const auto found = server->table.find(order->key); found != server->table.end())
    server->bytes_read += found->second.back().size();
}

void serve(Heap& heap, const Global<Server>& server) {
  Mutator m{heap};
  while (const auto next = server->orders.pop(m)) {
    const Local order{m, *next};
    const Request request{m};  // timed until the end of the scope
    order->size == 0 ? read(m, server, order) : store(m, server, order);
  }
}

int main() {
  Heap heap{{.size = 160_MiB, .region_size = 16_MiB}};
  Mutator m{heap};
  const Global server{m, m.make<Server>()};
  server->orders = m.make<BlockingQueue<Field<Order>>>(256U);
  server->table = m.make<HashMap<Field<String>, Field<Versions>>>();
  const std::jthread first{serve, std::ref(heap), std::cref(server)};
  const std::jthread second{serve, std::ref(heap), std::cref(server)};

  std::minstd_rand random{1};
  for (std::size_t sent = 0;; ++sent) {
    if (sent == 10 * kKeys) heap.end_warmup();
    const std::size_t size = random() % 2 == 0     ? 0
                             : random() % 100 == 0 ? 300_KiB
                                                   : random() % 4_KiB;
    const Local key{m, concat(m, "user:", random() % kKeys)};
    const Local order{m, m.make<Order>(key, size)};
    server->orders.push(m, order);
  }
}
