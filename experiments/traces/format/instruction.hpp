#pragma once

#include <cstdint>

namespace tessera::traces {

/// A thread's code is a series of steps. A step is its place in the schedule, and then instructions
/// up to an `end_step`. The comments give the operands. Each object is named by the register that
/// holds it, and register 0 always holds null.
enum class Instruction : std::uint8_t {
  end_step,       // also publishes
  new_record,     // result, type
  new_array,      // result, type, length
  new_reference,  // result, type, target
  clone,          // result, original
  load,           // result, type of the result, holder, slot
  store,          // holder, slot, value
  copy,           // to, index, from, index, count
  get,            // reference
  clear,          // reference
  forget,         // register
  publish,        // adds one to this thread's progress
  await,          // thread, progress
};

}  // namespace tessera::traces
