#include "server/maintenance/manifest.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <sstream>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <unistd.h>

#include "http_client/openssl.hpp"
#include "model/errors.hpp"
#include "os/descriptor.hpp"
#include "os/files.hpp"

namespace allot::server {
namespace {

constexpr const char* manifest_name = "SHA256SUMS";
constexpr std::uintmax_t piece_bytes = std::uintmax_t{1} << 20;

/// It stops at the size that the file had at first, since a log may grow faster than it is read.
std::string read_with_digest(const std::filesystem::path& file, const std::function<void(std::string_view)>& take) {
  const auto input = os::Descriptor::open(file, O_RDONLY);
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> hash{OPENSSL(EVP_MD_CTX_new)(), OPENSSL(EVP_MD_CTX_free)};
  if (OPENSSL(EVP_DigestInit)(hash.get(), OPENSSL(EVP_sha256)()) != 1)
    throw std::runtime_error{"OpenSSL offers no SHA-256"};
  for (std::uintmax_t left = file_size(file); left > 0;) {
    const std::string piece = input.read_some(std::min(left, piece_bytes));
    if (piece.empty()) throw std::runtime_error{fmt::format("cannot read all of {}", file.string())};
    OPENSSL(EVP_DigestUpdate)(hash.get(), piece.data(), piece.size());
    take(piece);
    left -= piece.size();
  }
  std::array<unsigned char, 32> digest{};
  OPENSSL(EVP_DigestFinal)(hash.get(), digest.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace

void write_manifest(const std::filesystem::path& folder, const Manifest& manifest) {
  std::string text;
  for (const auto& [name, digest] : manifest) text += fmt::format("{}  {}\n", digest, name);
  os::create_file(folder / manifest_name, text, os::Survives::crash);
}

Manifest read_manifest(const std::filesystem::path& folder) {
  const std::optional<std::string> text = is_directory(folder) ? os::read_file(folder / manifest_name) : std::nullopt;
  if (!text) {
    throw BadInput{fmt::format("{} has no {} that you may read; name a folder that 'allot backup' made",
                               folder.string(), manifest_name)};
  }
  Manifest manifest;
  std::istringstream words{*text};
  for (std::string digest, name; words >> digest >> name;) manifest[name] = digest;
  return manifest;
}

std::string digest_of_file(const std::filesystem::path& file) {
  return read_with_digest(file, [](std::string_view) {});
}

std::string copy_with_digest(const std::filesystem::path& from, const std::filesystem::path& to) {
  const auto output = os::Descriptor::open(to, O_WRONLY | O_CREAT | O_EXCL);
  return read_with_digest(from, [&](std::string_view piece) {
    if (!output.write_all(piece)) os::throw_errno("write " + to.string());
  });
}

void sync_files(const std::filesystem::path& folder) {
  // One call for the whole file system, since there may be a million logs.
  if (::syncfs(os::Descriptor::open(folder, O_RDONLY | O_DIRECTORY).get()) != 0) {
    os::throw_errno("write " + folder.string());
  }
}

}  // namespace allot::server
