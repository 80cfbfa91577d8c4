#include "os/munge.hpp"

#include <cstdlib>
#include <memory>
#include <stdexcept>

#include <fmt/core.h>

#include "os/shared_library.hpp"

namespace allot::os {
namespace {

// Declared here, so that building allot needs no MUNGE. The null context has munged's usual socket.
using MungeEncode = int(char** credential, void* context, const void* payload, int size);
using MungeDecode = int(const char* credential, void* context, void** payload, int* size, uid_t* user, gid_t* group);
using MungeStrerror = const char*(int status);

using MungeText = std::unique_ptr<char, decltype(&std::free)>;

const SharedLibrary& libmunge() {
  static const SharedLibrary library{"libmunge.so.2"};
  return library;
}

void check_munge(int status) {
  if (status == 0) return;
  throw std::runtime_error{fmt::format("MUNGE: {}", libmunge().find<MungeStrerror>("munge_strerror")(status))};
}

}  // namespace

std::string munge_credential(const std::string& payload) {
  char* credential = nullptr;
  const int size = static_cast<int>(payload.size());
  const int status = libmunge().find<MungeEncode>("munge_encode")(&credential, nullptr, payload.data(), size);
  const MungeText owned{credential, &std::free};
  check_munge(status);
  return owned.get();
}

Vouched read_munge_credential(const std::string& credential) {
  Vouched vouched;
  void* payload = nullptr;
  int size = 0;
  const int status = libmunge().find<MungeDecode>("munge_decode")(credential.c_str(), nullptr, &payload, &size,
                                                                  &vouched.user, nullptr);
  const MungeText owned{static_cast<char*>(payload), &std::free};
  check_munge(status);
  if (owned) vouched.payload.assign(owned.get(), size);
  return vouched;
}

}  // namespace allot::os
