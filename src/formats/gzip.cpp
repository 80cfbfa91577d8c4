#include "formats/gzip.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/values.hpp"
#include "model/source_location.hpp"
#include "os/descriptor.hpp"

namespace allot {
namespace {

constexpr std::size_t block_size = 65536;

/// Returns zlib's last status.
template <typename Take>
int for_each_block(std::string_view packed, const Take& take) {
  const os::Descriptor copy{::memfd_create("gzip", MFD_CLOEXEC)};  // zlib's reader takes only a file.
  if (!copy.is_open() || !copy.write_all(packed)) os::throw_errno("unpack a file");
  ::lseek(copy.get(), 0, SEEK_SET);
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> reader{gzdopen(::dup(copy.get()), "r"), gzclose};
  if (!reader) os::throw_errno("unpack a file");
  std::array<char, block_size> block{};
  int status = Z_OK;
  for (int size = 1; size > 0;) {
    gzclearerr(reader.get());  // Or it would take a cut that falls on the end of a block for the end of the file.
    size = gzread(reader.get(), block.data(), block.size());
    gzerror(reader.get(), &status);
    if (status != Z_OK) break;
    take({block.data(), static_cast<std::size_t>(size)});
  }
  return status;
}

}  // namespace

bool is_gzip(std::string_view bytes) { return bytes.starts_with("\x1F\x8B"); }

std::string gunzip(std::string_view packed, std::string_view file, std::size_t max_bytes) {
  const auto check = [&](std::size_t size) {
    if (size > max_bytes) {
      refuse_at({file}, fmt::format("unpacked, it is larger than the limit of {}",
                                    format_memory(static_cast<Bytes>(max_bytes))));
    }
    if (size > std::max(harmless_bytes, max_gzip_ratio * packed.size())) {
      refuse_at({file}, fmt::format("it unpacks to more than {} times its size; if that is right, gunzip it first",
                                    max_gzip_ratio));
    }
  };
  // It is measured first, so that refusing it takes no memory. zlib skips what follows the last member, where only
  // padding may be. So this leaves out the last byte that is not zero, which zlib must miss.
  std::size_t size = 0;
  const bool skips_some = for_each_block(packed.substr(0, packed.find_last_not_of('\0')),
                                         [&](std::string_view block) { check(size += block.size()); }) == Z_OK;
  std::string bytes;
  bytes.reserve(size + block_size);
  const int status = for_each_block(packed, [&](std::string_view block) { check((bytes += block).size()); });
  if (status == Z_BUF_ERROR) refuse_at({file}, "this gzip file is cut short; copy it again");
  if (status != Z_OK || skips_some) refuse_at({file}, "this gzip file is damaged; copy it again");
  return bytes;
}

}  // namespace allot
