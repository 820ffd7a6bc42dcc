#include <tessera/experiments/traces/format/instruction.hpp>
#include <tessera/experiments/traces/replay/interpreter.hpp>
#include <tessera/runtime/c/c_thread.hpp>

namespace tessera::traces {
namespace {

[[noreturn]] void refuse_code(const char* failure) { throw Malformed{failure}; }

[[gnu::always_inline]] inline void expect(bool condition, const char* failure) {
  if (!condition) [[unlikely]]
    refuse_code(failure);
}

[[noreturn]] void throw_last_failure() {
  const std::string message = tessera_last_message();
  if (tessera_last_status() != TESSERA_OUT_OF_MEMORY) throw Malformed{message};
  constexpr std::string_view kPrefix = "out of memory: ";
  throw OutOfMemory{message.substr(message.starts_with(kPrefix) ? kPrefix.size() : 0)};
}

// The frame has passed its checksum, so the heap is the likelier to be at fault.
[[noreturn]] void refuse_object() {
  throw workloads::WrongResult{"an object is missing, or is not of the type that was recorded"};
}

/// Decodes and checks operands. It is a local of the loop, so that its members stay in the CPU's
/// registers.
class Operands {
 public:
  struct Object {
    tessera_ref ref;
    std::uint32_t type;
  };

  Operands(NumberReader code, TraceCopy& copy)
      : code_{code},
        types_{copy.types},
        registers_{copy.registers},
        register_types_{copy.register_types.data()} {}

  NumberReader code() const { return code_; }
  [[gnu::always_inline]] std::uint64_t number() { return code_.next(); }

  [[gnu::always_inline]] std::size_t result() {
    const std::uint64_t index = number();
    expect(index - 1 < registers_.size() - 1,
           "an instruction writes to a register that is not there");
    return index;
  }

  [[gnu::always_inline]] std::uint32_t type() {
    const std::uint64_t index = number();
    expect(index < types_.size(), "an instruction names a type that is not there");
    return static_cast<std::uint32_t>(index);
  }

  [[gnu::always_inline]] tessera_ref value() { return tessera_load(&registers_[source()]); }

  [[gnu::always_inline]] Object object() {
    const std::size_t index = source();
    const Object held{tessera_load(&registers_[index]),
                      register_types_[index].load(std::memory_order_relaxed)};
    if (!types_[held.type].is_type_of(held.ref)) [[unlikely]]
      refuse_object();
    return held;
  }

  [[gnu::always_inline]] tessera_ref* slot() {
    const Object holder = object();
    const std::span slots = types_[holder.type].slots_of(holder.ref);
    const std::uint64_t index = number();
    expect(index < slots.size(), "an instruction names a slot that is not there");
    return &slots[index];
  }

  tessera_ref reference() {
    const Object held = object();
    expect(types_[held.type].is_reference(), "an instruction needs a reference");
    return held.ref;
  }

  [[gnu::always_inline]] void set(std::size_t index, Object object) {
    register_types_[index].store(object.type, std::memory_order_relaxed);
    tessera_store_root(&registers_[index], object.ref);
  }

  [[gnu::always_inline]] void set_new(std::size_t index, Object object) {
    if (object.ref == TESSERA_NULL) [[unlikely]]
      throw_last_failure();
    set(index, object);
  }

  const ReplayType& operator[](std::uint32_t type) const { return types_[type]; }

 private:
  [[gnu::always_inline]] std::size_t source() {
    const std::uint64_t index = number();
    expect(index < registers_.size(), "an instruction reads a register that is not there");
    return index;
  }

  NumberReader code_;
  std::span<const ReplayType> types_;
  std::span<tessera_ref> registers_;
  std::atomic<std::uint32_t>* register_types_;
};

[[gnu::always_inline]] inline void allocate(Instruction instruction, tessera_thread* thread,
                                            Operands& in) {
  const std::size_t result = in.result();
  const std::uint32_t index = in.type();
  const ReplayType& type = in[index];
  if (instruction == Instruction::new_record) {
    expect(type.form == Form::record, "an instruction needs the type of a record");
    in.set_new(result, {tessera_new(thread, type.record), index});
  } else if (instruction == Instruction::new_array) {
    const std::uint64_t length = in.number();
    expect(type.is_array() && length <= INT32_MAX, "an instruction asks for an impossible array");
    in.set_new(result, {tessera_new_array(thread, type.array, length), index});
  } else {
    expect(type.is_reference(), "an instruction needs the type of a reference");
    in.set_new(result,
               {tessera_new_reference(thread, type.record, in.value(), TESSERA_NULL), index});
  }
}

[[gnu::always_inline]] inline void load(Operands& in) {
  const std::size_t result = in.result();
  const std::uint32_t type = in.type();
  const tessera_ref loaded = tessera_load(in.slot());
  if (!in[type].is_type_of(loaded)) [[unlikely]]
    refuse_object();
  in.set(result, {loaded, type});
}

[[gnu::always_inline]] inline void copy(tessera_thread* thread, Operands& in) {
  const tessera_ref to = in.object().ref;
  const std::uint64_t to_index = in.number();
  const tessera_ref from = in.object().ref;
  const std::uint64_t from_index = in.number();
  if (tessera_copy(thread, to, to_index, from, from_index, in.number()) != TESSERA_OK)
    throw_last_failure();
}

}  // namespace

std::optional<std::uint64_t> Interpreter::next_place(Mutator& m,
                                                     const std::function<bool()>& may_repeat) try {
  const Contents& contents = copy_.file.contents();
  const std::vector<FramePlace>& frames = contents.threads[thread_];
  // A new pass drops all that the last one made.
  const auto restart = [&] {
    if (!may_repeat()) return false;
    std::ranges::fill(copy_.registers, TESSERA_NULL);
    return true;
  };
  while (!is_interrupted_ && code_.is_at_end()) {
    if (frames_read_ < frames.size()) {
      frame_ = m.blocking([&] { return copy_.file.read_frame(frames[frames_read_++]); });
      code_ = NumberReader{frame_};
      continue;
    }
    const auto start = Clock::now();
    is_interrupted_ = !copy_.progress.await_restart(m, thread_, restart);
    waited_ += Clock::now() - start;
    frames_read_ = 0;
    ++passes_;
  }
  if (is_interrupted_) return {};
  const std::uint64_t place = code_.next();
  expect(place < contents.steps, "a step has no place in the schedule");
  return passes_ * contents.steps + place;
} catch (const Malformed& error) {
  copy_.file.refuse_as_damaged(error.what());
}

void Interpreter::step(Mutator& m, unsigned /*index*/) try {
  run(m);
  m.poll();
} catch (const Malformed& error) {
  copy_.file.refuse_as_damaged(error.what());
}

void Interpreter::run(Mutator& m) {
  CThread thread{m};
  Operands in{code_, copy_};
  while (true) {
    switch (static_cast<Instruction>(std::min<std::uint64_t>(in.number(), UINT8_MAX))) {
      case Instruction::new_record:
        allocate(Instruction::new_record, &thread, in);
        break;
      case Instruction::new_array:
        allocate(Instruction::new_array, &thread, in);
        break;
      case Instruction::new_reference:
        allocate(Instruction::new_reference, &thread, in);
        break;
      case Instruction::clone: {
        const std::size_t result = in.result();
        const Operands::Object original = in.object();
        in.set_new(result, {tessera_clone(&thread, original.ref), original.type});
        break;
      }
      case Instruction::load:
        load(in);
        break;
      case Instruction::store: {
        tessera_ref* const slot = in.slot();
        tessera_store(slot, in.value());
        break;
      }
      case Instruction::copy:
        copy(&thread, in);
        break;
      case Instruction::get:
        tessera_reference_get(in.reference());
        break;
      case Instruction::clear:
        tessera_reference_clear(in.reference());
        break;
      case Instruction::forget:
        in.set(in.result(), {TESSERA_NULL, 0});
        break;
      case Instruction::publish:
        copy_.progress.publish(thread_);
        break;
      case Instruction::await: {
        const std::uint64_t other = in.number();
        if (!await(m, other, in.number())) return;
        break;
      }
      case Instruction::end_step:
        copy_.progress.publish(thread_);
        code_ = in.code();
        return;
      default:
        refuse_code("an instruction is unknown");
    }
  }
}

bool Interpreter::await(Mutator& m, std::uint64_t other, std::uint64_t count) {
  expect(other < copy_.file.contents().threads.size(), "a thread waits for one that is not there");
  if (copy_.progress.has_reached(other, count)) return true;
  const auto start = Clock::now();
  is_interrupted_ = !copy_.progress.await(m, thread_, other, count);
  waited_ += Clock::now() - start;
  return !is_interrupted_;
}

}  // namespace tessera::traces
