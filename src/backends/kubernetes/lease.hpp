// Keeps a second copy of allot from acting. The API server enforces nothing about a Lease, so a copy takes over only
// one that it has itself seen stand still for its whole duration, and a holder gives up well before that.
#pragma once

#include <string>

#include "backends/kubernetes/api.hpp"
#include "backends/kubernetes/api_calls.hpp"

namespace allot::kubernetes {

class Lease {
 public:
  Lease(Api& api, Name name, std::string identity);

  void tend();
  /// Lets another copy take over at once. It waits for the answer.
  void release();

  [[nodiscard]] bool is_held() const;
  /// Why it is not held.
  [[nodiscard]] std::string trouble() const;
  [[nodiscard]] const std::string& last_failure() const { return trouble_; }
  /// Whether it was held, or seen in another's hands, at any time.
  [[nodiscard]] bool was_seen() const { return was_seen_; }
  [[nodiscard]] bool is_denied() const { return is_denied_; }

 private:
  void on_read(const Reply& reply);
  void write();
  void fail(const Reply& reply);

  Api& api_;
  Name name_;
  std::string identity_;
  LeaseRecord record_;  ///< As last read or written.
  Duration record_seen_{};
  bool is_ours_ = false;  ///< The record is the latest, and names this copy.
  bool is_busy_ = false;
  Duration next_attempt_{};
  Duration held_until_{};
  bool was_seen_ = false;
  bool is_denied_ = false;
  std::string trouble_;
};

}  // namespace allot::kubernetes
