#include "os/shared_library.hpp"

#include <stdexcept>

#include <dlfcn.h>
#include <fmt/core.h>

namespace allot::os {

SharedLibrary::SharedLibrary(const char* name) : name_{name}, handle_{::dlopen(name, RTLD_LAZY)} {
  if (handle_ == nullptr) throw std::runtime_error{fmt::format("cannot load {} ({}); install it", name, ::dlerror())};
}

void* SharedLibrary::address_of(const char* symbol) const {
  void* address = ::dlsym(handle_, symbol);
  if (address == nullptr) throw std::runtime_error{fmt::format("{} has no {}; install a newer one", name_, symbol)};
  return address;
}

}  // namespace allot::os
