// Applies the policy's file whenever it changes. One that is refused leaves the policy in force as it is.
#pragma once

#include <filesystem>
#include <string>

#include "formats/text.hpp"
#include "server/auth/identity.hpp"
#include "server/core/scheduler.hpp"

namespace allot::server {

class PolicyWatch {
 public:
  /// With no file, it does nothing.
  PolicyWatch(Scheduler& scheduler, std::filesystem::path file, TextEncoding encoding, AccessRules rules);

  void tend();

  /// Why the file as it is now is not applied. Empty if nothing is wrong with it.
  [[nodiscard]] const std::string& complaint() const { return complaint_; }

 private:
  void apply(const std::string& text);

  Scheduler& scheduler_;
  std::filesystem::path file_;
  TextEncoding encoding_;
  AccessRules rules_;
  Time next_look_;
  std::string last_seen_;
  std::string complaint_;
};

}  // namespace allot::server
