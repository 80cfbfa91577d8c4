// The audit: every change, and who made it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/time.hpp"
#include "store/database.hpp"

namespace allot {

struct AuditEntry {
  std::int64_t id = 0;
  Time time;
  std::string user;
  std::string via;  ///< How they were known: "socket", "token 3".
  std::string action;
  std::string text;
};

/// A member that is empty rules nothing out.
struct AuditFilter {
  std::string user;
  std::string action;  ///< Whole, or what comes before its dot: "job.cancel", "job".
  std::optional<Time> since;
  std::int64_t after = 0;
  int limit = -1;
};

namespace store {

class Audit {
 public:
  explicit Audit(Database& database) : database_{database} {}

  void add(const AuditEntry& entry);
  /// Oldest first.
  [[nodiscard]] std::vector<AuditEntry> entries(const AuditFilter& filter) const;
  [[nodiscard]] std::int64_t last_id() const;

 private:
  Database& database_;
};

}  // namespace store
}  // namespace allot
