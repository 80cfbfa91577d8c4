#include "formats/gzip.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memory>

#include <endian.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/values.hpp"
#include "model/place.hpp"
#include "os/descriptor.hpp"

namespace allot {
namespace {

constexpr std::string_view damaged = "this gzip file is damaged; copy it again";

template <typename Take>
void for_each_block(const os::Descriptor& packed, std::string_view file, const Take& take) {
  ::lseek(packed.get(), 0, SEEK_SET);
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> reader{gzdopen(::dup(packed.get()), "r"), gzclose};
  if (!reader) os::throw_errno("unpack a file");
  std::array<char, 65536> block{};
  for (int size = 1; size > 0;) {
    gzclearerr(reader.get());  // Or it would take a cut that falls on the end of a block for the end of the file.
    size = gzread(reader.get(), block.data(), block.size());
    int status = Z_OK;
    gzerror(reader.get(), &status);
    if (status == Z_BUF_ERROR) refuse_at({file}, "this gzip file is cut short; copy it again");
    if (status != Z_OK) refuse_at({file}, damaged);
    take({block.data(), static_cast<std::size_t>(size)});
  }
}

}  // namespace

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

std::string gunzip(std::string_view packed, std::string_view file, std::size_t max_bytes) {
  const os::Descriptor copy{::memfd_create("gzip", MFD_CLOEXEC)};  // zlib's reader takes only a file.
  if (!copy.is_open() || !copy.write_all(packed)) os::throw_errno("unpack a file");
  // It is measured first, so that refusing it takes no memory.
  std::size_t size = 0;
  for_each_block(copy, file, [&](std::string_view block) {
    size += block.size();
    if (size > max_bytes) {
      refuse_at({file}, fmt::format("unpacked, it is larger than the limit of {}",
                                    format_memory(static_cast<Bytes>(max_bytes))));
    }
    if (size > std::max(harmless_bytes, max_gzip_ratio * packed.size())) {
      refuse_at({file}, fmt::format("it unpacks to more than {} times its size; if that is right, gunzip it first",
                                    max_gzip_ratio));
    }
  });
  // zlib skips what follows the last member. A file ends in that member's size, or in padding, and text is neither.
  std::uint32_t last_size = 0;
  std::memcpy(&last_size, packed.end() - sizeof last_size, sizeof last_size);
  if (le32toh(last_size) > size) refuse_at({file}, damaged);
  std::string bytes;
  bytes.reserve(size);
  for_each_block(copy, file, [&](std::string_view block) { bytes += block; });
  return bytes;
}

}  // namespace allot
