#include <memory>

#include <zstd.h>

#include <tessera/experiments/traces/format/bytes.hpp>

namespace tessera::traces {

void NumberReader::refuse() { throw Malformed{"a number has no end"}; }

std::string compress(std::string_view bytes, int level) {
  if (bytes.size() > kLargestFrame) throw std::length_error{"a frame holds 256 MiB at most"};
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(),
                                                                     ZSTD_freeCCtx};
  if (!context) throw std::bad_alloc{};
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string frame(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress2(context.get(), frame.data(), frame.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw std::runtime_error{ZSTD_getErrorName(size)};
  frame.resize(size);
  return frame;
}

std::string decompress(std::string_view frame, std::size_t most_bytes) {
  const auto size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size > most_bytes) throw Malformed{"a frame has a bad header, or is too large"};
  std::string bytes(size, '\0');
  const std::size_t made = ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size());
  if (ZSTD_isError(made) != 0) throw Malformed{ZSTD_getErrorName(made)};
  return bytes;
}

}  // namespace tessera::traces
