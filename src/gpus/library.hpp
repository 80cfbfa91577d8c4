// NVML, loaded and initialized. Any call may hang while a GPU is sick.
#pragma once

#include <stdexcept>
#include <string>

#include "gpus/nvml_api.hpp"

namespace allot::nvml {

/// The message gives the cause and the remedy.
class Unusable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Library {
 public:
  /// Throws Unusable.
  explicit Library(const std::string& file);
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;
  ~Library() { call(shutdown); }

  /// A function that this driver lacks answers `function_not_found`.
  template <typename... Parameters, typename... Arguments>
  Return call(Function<Return(Parameters...)> function, Arguments... arguments) const {  // NOLINT(*-use-nodiscard)
    const auto address = find(function);
    return address == nullptr ? Return::function_not_found : address(arguments...);
  }

  [[nodiscard]] std::string in_words(Return error) const;

 private:
  template <typename Signature>
  [[nodiscard]] Signature* find(Function<Signature> function) const {
    return reinterpret_cast<Signature*>(address_of(function.symbol));
  }
  [[nodiscard]] void* address_of(const char* symbol) const;

  void* handle_;  ///< Never closed, since the library may have threads of its own.
};

}  // namespace allot::nvml
