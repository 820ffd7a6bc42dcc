#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

namespace tessera::traces {

/// A field as bytecode names it. The owner may have inherited it.
struct FieldName {
  std::string owner;
  std::string name;
  std::string signature;
};

/// The agent's end of the process in java/Rewriter.java, which lasts as long as this one.
class Rewriter {
 public:
  Rewriter(const std::filesystem::path& java, const std::filesystem::path& jar);

  /// Empty for a class that needs no change.
  std::string rewrite(std::string_view class_file);

  FieldName field(std::size_t number);

 private:
  std::uint32_t receive_number(std::size_t bytes) const;
  std::string receive(std::size_t bytes) const;

  std::mutex mutex_;
  int socket_ = -1;
  std::vector<FieldName> fields_;
};

}  // namespace tessera::traces
