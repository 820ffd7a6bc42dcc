#include <tessera/experiments/traces/format/journal.hpp>
#include <tessera/tests/experiments/traces/random_journal.hpp>
#include <tessera/workloads/rng.hpp>

namespace tessera::test {
namespace {

using traces::Action;
using traces::Form;
using Serial = std::uint64_t;

class JournalModel {
 public:
  JournalModel(const RandomProgram& program, const std::string& path)
      : random_{program.seed, 0}, journal_{path}, locals_(program.threads) {
    block_.new_types = {{"jvm", Form::reference_array},      {"Pair", Form::record, 2, 8},
                        {"Object[]", Form::reference_array}, {"long[]", Form::data_array, 0, 8},
                        {"Entry", Form::weak, 1, 4},         {"Mortal", Form::record, 1, 0, true}};
    statics_ = make(kArray, 1024);
  }

  void act() {
    if (random_.below(50) == 0) thread_ = static_cast<std::uint16_t>(below(locals_.size()));
    Serial& local = any_local();
    const std::size_t choice = below(100);
    if (choice < 30) {
      local = make_any();
    } else if (choice < 55) {
      const Serial holder = choice < 40 ? statics_ : any_local();
      local = slots(holder).empty() ? local : slots(holder)[below(slots(holder).size())];
    } else if (choice < 94) {
      store(choice < 58 ? statics_ : any_local(), local);
    } else if (choice < 97) {
      copy(any_local(), choice == 94 ? any_local() : local);
    } else if (local != 0 && objects_[local].type == kEntry) {
      write(choice == 97 ? Action::Kind::clear : Action::Kind::get, local);
    } else if (local != 0) {
      objects_.push_back(objects_[local]);
      write(Action::Kind::clone, objects_.size() - 1, local);
      any_local() = objects_.size() - 1;
    }
  }

  void checkpoint() {
    std::vector<Serial> on_stack;
    for (const auto& locals : locals_)
      std::ranges::remove_copy(locals, std::back_inserter(on_stack), 0);
    std::vector<Serial> stack = on_stack;
    std::vector<bool> is_counted(objects_.size());
    for (stack.push_back(statics_); !stack.empty();) {
      const Serial object = stack.back();
      stack.pop_back();
      if (object == 0 || is_counted[object]) continue;
      is_counted[object] = true;
      write(Action::Kind::count, 0, 0, {objects_[object].type, 1});
      stack.insert(stack.end(), slots(object).begin(), slots(object).end());
    }
    write(Action::Kind::checkpoint, 0);
    for (const Serial object : on_stack) write(Action::Kind::on_stack, object);
    write(Action::Kind::in_jvm, statics_);
    journal_.write(std::exchange(block_, {}));
    journal_.wait();
  }

 private:
  enum Type : std::uint8_t { kPair = 1, kArray, kData, kEntry, kMortal };

  struct Made {
    Type type = kData;
    std::vector<Serial> slots;
  };

  std::size_t below(std::size_t bound) { return random_.below(static_cast<std::uint32_t>(bound)); }
  Serial& any_local() { return locals_[thread_].at(below(locals_[thread_].size())); }
  std::vector<Serial>& slots(Serial object) { return objects_[object].slots; }

  void write(Action::Kind kind, Serial object, Serial other = 0,
             std::array<std::uint64_t, 3> numbers = {}) {
    block_.actions.push_back({kind, thread_, object, other, numbers});
  }

  Serial make(Type type, std::size_t length = 0, Serial target = 0) {
    const std::size_t count = type == kArray ? length : type == kPair ? 2 : type == kData ? 0 : 1;
    objects_.push_back({type, std::vector<Serial>(count)});
    write(Action::Kind::make, objects_.size() - 1, target, {type, length});
    return objects_.size() - 1;
  }

  Serial make_any() {
    const std::size_t choice = below(100);
    if (choice < 60) return make(kPair);
    if (choice < 80) return make(kArray, below(12));
    if (choice < 95) return make(kData, below(300));
    return choice < 99 ? make(kEntry, 0, any_local()) : make(kMortal);
  }

  void store(Serial holder, Serial value) {
    if (slots(holder).empty()) return;
    const std::size_t slot = below(slots(holder).size());
    slots(holder)[slot] = value;
    write(Action::Kind::store, holder, value, {slot});
  }

  void copy(Serial to, Serial from) {
    if (objects_[to].type != kArray || objects_[from].type != kArray) return;
    const std::size_t count = below(std::min(slots(to).size(), slots(from).size()) + 1);
    const std::size_t to_index = below(slots(to).size() - count + 1);
    const std::size_t from_index = below(slots(from).size() - count + 1);
    const std::vector<Serial> before = slots(from);
    for (std::size_t i = 0; i < count; ++i) slots(to)[to_index + i] = before[from_index + i];
    write(Action::Kind::copy, to, from, {to_index, from_index, count});
  }

  workloads::Rng random_;
  traces::JournalWriter journal_;
  traces::JournalBlock block_;
  std::vector<Made> objects_{1};
  std::vector<std::array<Serial, 4>> locals_;
  std::uint16_t thread_ = 0;
  Serial statics_ = 0;
};

}  // namespace

traces::Contents compile_random(const RandomProgram& program, const std::string& trace) {
  const std::string journal = trace + ".journal";
  JournalModel model{program, journal};
  for (std::size_t i = 1; i <= program.actions; ++i) {
    model.act();
    if (i % (program.actions / 2) == 0) model.checkpoint();
  }
  return traces::compile(journal, trace, {"random"}, [](double) {}).contents;
}

}  // namespace tessera::test
