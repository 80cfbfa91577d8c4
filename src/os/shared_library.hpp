// A library that is loaded when it is first needed, since linking it would slow the start of every command.
#pragma once

namespace allot::os {

/// It is never unloaded.
class SharedLibrary {
 public:
  /// Throws if it cannot be loaded. `name` is the one that linking would have recorded.
  explicit SharedLibrary(const char* name);

  /// Throws if it has no such function.
  template <typename Function>
  [[nodiscard]] Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol));
  }

 private:
  [[nodiscard]] void* address_of(const char* symbol) const;

  const char* name_;
  void* handle_;
};

}  // namespace allot::os

/// A function that a header declares, as a SharedLibrary has it. Each place that names it looks for it once.
#define ALLOT_FUNCTION_IN(library, function)                                  \
  ([] {                                                                       \
    static auto* const found = (library).find<decltype(function)>(#function); \
    return found;                                                             \
  }())
