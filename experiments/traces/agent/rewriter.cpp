#include <array>
#include <bit>

#include <arpa/inet.h>
#include <spawn.h>
#include <sys/socket.h>
#include <unistd.h>

#include <tessera/experiments/traces/agent/rewriter.hpp>

namespace tessera::traces {

// The process has a group of its own, because classes are still loaded after Ctrl-C. It has no
// environment, which could hold this agent or the program's options.
Rewriter::Rewriter(const std::filesystem::path& java, const std::filesystem::path& jar) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw std::system_error{errno, std::generic_category(), "cannot make a socket"};
  socket_ = ends[0];

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  std::vector<std::string> words{java,
                                 "-XX:+UseSerialGC",
                                 "-Xmn16m",
                                 "-XX:TieredStopAtLevel=1",
                                 "-XX:-UsePerfData",
                                 "-Xlog:disable",
                                 "-jar",
                                 jar};
  std::vector<char*> arguments(words.size() + 1);
  for (std::size_t i = 0; i < words.size(); ++i) arguments[i] = words[i].data();
  const int error =
      posix_spawn(nullptr, java.c_str(), &files, &attributes, arguments.data(), &arguments.back());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  if (error != 0)
    throw std::system_error{error, std::generic_category(), "cannot start " + java.string()};
}

std::string Rewriter::rewrite(std::string_view class_file) {
  const auto length =
      std::bit_cast<std::array<char, 4>>(htonl(static_cast<std::uint32_t>(class_file.size())));
  const std::string request = std::string{length.data(), length.size()}.append(class_file);
  const std::scoped_lock lock{mutex_};
  for (std::string_view left = request; !left.empty();) {
    const ssize_t sent = send(socket_, left.data(), left.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) throw std::runtime_error{"the class rewriter has ended"};
    if (sent > 0) left.remove_prefix(static_cast<std::size_t>(sent));
  }
  std::string rewritten = receive(receive_number(4));
  const auto text = [&] { return receive(receive_number(2)); };
  for (std::uint32_t count = receive_number(4); count != 0; --count)
    fields_.push_back({text(), text(), text()});
  return rewritten;
}

FieldName Rewriter::field(std::size_t number) {
  const std::scoped_lock lock{mutex_};
  return fields_.at(number);
}

std::uint32_t Rewriter::receive_number(std::size_t bytes) const {
  std::uint32_t number = 0;
  for (const char byte : receive(bytes)) number = number << 8 | static_cast<std::uint8_t>(byte);
  return number;
}

std::string Rewriter::receive(std::size_t bytes) const {
  std::string text(bytes, '\0');
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = recv(socket_, &text[done], bytes - done, 0);
    if (count == 0 || (count < 0 && errno != EINTR))
      throw std::runtime_error{"the class rewriter has ended"};
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return text;
}

}  // namespace tessera::traces
