#pragma once

#include <cstdint>
#include <string>

namespace tessera::traces {

/// Java's FinalReference becomes a phantom, since finalization is a property of the type here.
enum class Form : std::uint8_t { record, soft, weak, phantom, reference_array, data_array };

/// All that a collector can tell about a Java class.
struct ObjectType {
  std::string name;
  Form form = Form::record;
  std::uint32_t slots = 0;       // of a reference: without those of java.lang.ref.Reference
  std::uint32_t data_bytes = 0;  // of a data array: those of one element
  bool has_finalizer = false;

  bool is_array() const { return form >= Form::reference_array; }
  bool is_reference() const { return form >= Form::soft && form <= Form::phantom; }

  /// The size of an object in our heap, with references of 32 bits.
  std::uint64_t bytes(std::uint64_t length) const {
    const std::uint64_t base = form == Form::soft ? 24 : is_reference() ? 12 : 0;
    const std::uint64_t element = form == Form::reference_array ? 4 : data_bytes;
    const std::uint64_t payload = is_array() ? (element == 8 ? 8 : 4) + length * element
                                             : base + std::uint64_t{4} * slots + data_bytes;
    return (4 + payload + 7) / 8 * 8;
  }
};

/// Every journal and trace begins with this type. Its arrays stand for what the JVM keeps outside
/// any Java object: a class's static fields, and the table of classes, constants and JNI handles.
inline constexpr std::uint32_t kJvmTableType = 0;

inline constexpr unsigned kMostThreads = 256;

}  // namespace tessera::traces
