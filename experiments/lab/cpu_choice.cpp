#include <algorithm>
#include <map>
#include <tuple>

#include <tessera/experiments/lab/cpu_choice.hpp>

namespace tessera::experiments {

std::vector<unsigned> choose_cpus(std::vector<CpuSeat> seats, std::size_t count,
                                  std::string_view placement) {
  std::ranges::sort(seats, {}, [](const CpuSeat& seat) {
    return std::tuple{seat.socket, seat.node, seat.core, seat.cpu};
  });
  // Each level counts from zero within the level above it.
  int socket = 0, node = 0, core = 0, thread = 0;
  std::map<std::array<int, 4>, unsigned> in_order;
  for (const CpuSeat* last = nullptr; const CpuSeat& seat : seats) {
    if (last != nullptr) {
      const bool is_new_socket = seat.socket != last->socket;
      const bool is_new_node = is_new_socket || seat.node != last->node;
      const bool is_new_core = is_new_node || seat.core != last->core;
      socket += is_new_socket ? 1 : 0;
      node = is_new_socket ? 0 : node + (is_new_node ? 1 : 0);
      core = is_new_node ? 0 : core + (is_new_core ? 1 : 0);
      thread = is_new_core ? 0 : thread + 1;
    }
    last = &seat;
    in_order.emplace(placement == "spread"     ? std::array{thread, core, node, socket}
                     : placement == "separate" ? std::array{thread, socket, node, core}
                                               : std::array{socket, node, core, thread},
                     seat.cpu);
  }
  std::vector<unsigned> cpus;
  for (const auto& [key, cpu] : in_order) {
    if (cpus.size() < count) cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace tessera::experiments
