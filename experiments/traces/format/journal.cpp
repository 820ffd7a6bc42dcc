#include <bit>
#include <utility>

#include <tessera/experiments/traces/format/bytes.hpp>
#include <tessera/experiments/traces/format/journal.hpp>

namespace tessera::traces {
namespace {

using FrameSize = std::array<char, sizeof(std::uint32_t)>;

/// Most objects are near the one that was named before. Null stays zero, and leaves that as it is.
class Differences {
 public:
  std::uint64_t encode(std::uint64_t object) {
    if (object == 0) return 0;
    const std::uint64_t before = std::exchange(last_, object);
    return object >= before ? 2 * (object - before) + 1 : 2 * (before - object);
  }

  std::uint64_t decode(std::uint64_t code) {
    if (code == 0) return 0;
    return last_ = code % 2 == 1 ? last_ + code / 2 : last_ - code / 2;
  }

 private:
  std::uint64_t last_ = 0;
};

void put_type(std::string& bytes, const ObjectType& type) {
  put_numbers(bytes, type.name.size());
  for (const char letter : type.name) put_numbers(bytes, static_cast<std::uint8_t>(letter));
  put_numbers(bytes, type.form, type.slots, type.data_bytes, type.has_finalizer);
}

ObjectType read_type(NumberReader& numbers) {
  std::string name(numbers.next(), '\0');
  for (char& letter : name) letter = static_cast<char>(numbers.next());
  return {std::move(name), static_cast<Form>(numbers.next()),
          static_cast<std::uint32_t>(numbers.next()), static_cast<std::uint32_t>(numbers.next()),
          numbers.next() != 0};
}

JournalBlock unpack_block(const std::string& frame) {
  const std::string bytes = decompress(frame);
  NumberReader numbers{bytes};
  JournalBlock block;
  block.new_types.resize(numbers.next());
  for (ObjectType& type : block.new_types) type = read_type(numbers);
  block.actions.resize(numbers.next());
  Differences objects;
  for (Action& action : block.actions) {
    action = {static_cast<Action::Kind>(numbers.next()),
              static_cast<std::uint16_t>(numbers.next()),
              objects.decode(numbers.next()),
              objects.decode(numbers.next()),
              {numbers.next(), numbers.next(), numbers.next()}};
  }
  return block;
}

/// Where each block begins, and then where the last whole one ends.
std::vector<std::streamoff> find_blocks(std::ifstream& file, std::uintmax_t file_bytes) {
  std::vector<std::streamoff> bounds{0};
  for (FrameSize size; file.seekg(bounds.back()).read(size.data(), size.size());) {
    const std::streamoff end =
        bounds.back() + std::ssize(size) + std::bit_cast<std::uint32_t>(size);
    if (std::cmp_greater(end, file_bytes)) break;
    bounds.push_back(end);
  }
  file.clear();
  return bounds;
}

}  // namespace

JournalWriter::JournalWriter(std::filesystem::path path)
    : path_{std::move(path)}, file_{path_, std::ios::binary} {}

void JournalWriter::write(JournalBlock block) {
  wait();
  writing_ = std::async(std::launch::async, &JournalWriter::append, this, std::move(block));
}

void JournalWriter::wait() {
  if (writing_.valid()) writing_.get();
}

void JournalWriter::append(const JournalBlock& block) {
  std::string bytes;
  put_numbers(bytes, block.new_types.size());
  for (const ObjectType& type : block.new_types) put_type(bytes, type);
  put_numbers(bytes, block.actions.size());
  Differences objects;
  for (const Action& action : block.actions) {
    const std::uint64_t object = objects.encode(action.object);
    put_numbers(bytes, action.kind, action.thread, object, objects.encode(action.other),
                action.numbers[0], action.numbers[1], action.numbers[2]);
  }
  const std::string frame = compress(bytes, 1);
  const auto size = std::bit_cast<FrameSize>(static_cast<std::uint32_t>(frame.size()));
  if (!(file_.write(size.data(), size.size()) << frame << std::flush))
    throw std::system_error{errno, std::generic_category(), "cannot write " + path_.string()};
}

void consume_journal(const std::filesystem::path& path,
                     const std::function<void(JournalBlock, double)>& visit) {
  std::ifstream file{path, std::ios::binary};
  const std::vector<std::streamoff> bounds = find_blocks(file, file_size(path));
  const auto cut_off = [&](std::size_t block) {
    const std::streamoff start = bounds[block] + std::ssize(FrameSize{});
    std::string frame(static_cast<std::size_t>(bounds[block + 1] - start), '\0');
    file.seekg(start).read(frame.data(), std::ssize(frame));
    resize_file(path, static_cast<std::uintmax_t>(bounds[block]));
    return unpack_block(frame);
  };
  const std::size_t count = bounds.size() - 1;
  auto next = std::async(std::launch::deferred, cut_off, count - 1);
  for (std::size_t read = 1; read <= count; ++read) {
    JournalBlock block = next.get();
    if (read < count) next = std::async(std::launch::async, cut_off, count - 1 - read);
    visit(std::move(block), static_cast<double>(read) / static_cast<double>(count));
  }
}

}  // namespace tessera::traces
