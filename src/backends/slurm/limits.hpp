// The limits of Slurm's associations and QOSs, and its licences.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "backends/cluster_manager.hpp"
#include "backends/slurm/commands.hpp"

namespace allot::slurm {

/// By Slurm's names: "cpu", "mem" (in MiB), "node", "gres/gpu", "gres/gpu:a100", "license/matlab".
using TresCounts = std::map<std::string, std::int64_t>;

/// A job, as the limits see it.
struct Consumer {
  std::string user;
  std::string account;
  std::string partition;
  std::string qos;
  std::string partitions_qos;
  TresCounts tres;
  std::optional<Duration> time;
};

/// What only slurmdbd tells.
struct QosTerms {
  std::map<std::string, std::string> flags;                             ///< By QOS.
  std::map<std::pair<std::string, std::string>, std::string> defaults;  ///< By account and user.

  /// Throws Failure.
  static QosTerms ask(const Commands& slurm, const std::string& cluster);

  friend bool operator==(const QosTerms&, const QosTerms&) = default;
};

class Limits {
 public:
  /// From `scontrol show assoc_mgr`. Unless they `are_enforced`, only who belongs where is kept. Throws Failure.
  void read_associations(std::string_view output, bool are_enforced);
  /// From `scontrol show licenses`. Throws Failure.
  void read_licenses(std::string_view output);
  void set_qos_terms(std::shared_ptr<const QosTerms> terms) { qos_terms_ = std::move(terms); }

  /// Adds the consumer's draws to the clearance, or what it must wait for however little else runs.
  void apply(const Consumer& consumer, Clearance& clearance) const;

  /// The longest time limit that it may ask for.
  [[nodiscard]] std::optional<Duration> longest_time(const Consumer& consumer) const;
  /// Whether no job can draw on anything.
  [[nodiscard]] bool empty() const { return associations_.empty() && licenses_.empty(); }

  /// The account and those above it. Empty where Slurm does not enforce its accounts.
  [[nodiscard]] Words lineage_of(const std::string& account) const;
  /// For a job that names no QOS, and an account that its user may lack: what Slurm then gives it.
  [[nodiscard]] Consumer consumer_for(const std::string& user, const std::string& account) const;
  /// Whether it has the flag, or may have.
  [[nodiscard]] bool may_have_flag(const std::string& qos, std::string_view flag) const;

  friend bool operator==(const Limits&, const Limits&) = default;

  /// One limit: the kind, such as "GrpTRES", and what it counts.
  using Key = std::pair<std::string, std::string>;
  struct Bound {
    std::int64_t most = 0;
    std::int64_t used = 0;  ///< Only of minutes. What running jobs hold is counted from the queue.

    friend bool operator==(const Bound&, const Bound&) = default;
  };
  using Bounds = std::map<Key, Bound>;

 private:
  struct Holder {
    const Bounds* bounds = nullptr;
    std::string name;
    bool is_qos = false;
    bool is_ancestor = false;
  };

  [[nodiscard]] std::vector<Holder> holders_of(const Consumer& consumer) const;

  std::map<std::tuple<std::string, std::string, std::string>, Bounds> associations_;  ///< By account, user, partition.
  std::map<std::string, std::string> parents_;
  std::map<std::string, std::string> default_accounts_;
  std::map<std::string, Bounds> qoses_;
  std::shared_ptr<const QosTerms> qos_terms_ = nullptr;
  std::map<std::string, std::int64_t> licenses_;
};

}  // namespace allot::slurm
