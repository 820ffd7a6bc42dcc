#pragma once

#include <tessera/experiments/traces/agent/class_table.hpp>

namespace tessera::traces {

/// The JVM's own account of what is alive, and of the roots. A stranger is a local reference to an
/// object that has no serial number.
struct Census {
  /// Must follow a full collection. `number` is from 1 to Tag::kCensuses, and differs from those of
  /// the last few.
  static Census take(ClassTable& classes, unsigned number);

  struct Roots {
    std::vector<std::uint64_t> serials;
    std::vector<jobject> strangers;
  };

  std::vector<std::uint64_t> objects_by_class;
  std::uint64_t bytes = 0;
  Roots on_stack;
  Roots in_jvm;

  /// Strangers that are alive though JVMTI shows no path to them. They are the arrays in which the
  /// JVM keeps a class's resolved constants, and the locks of classes that are not yet initialised.
  std::vector<jobject> hidden_arrays;
};

}  // namespace tessera::traces
