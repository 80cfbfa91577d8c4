// The settings of Slurm's that allot cannot honour, for `allot doctor` and for the server's start.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "backends/slurm/settings.hpp"
#include "model/policy.hpp"

namespace allot::slurm {

struct Objection {
  enum class Weight : std::uint8_t {
    note,     ///< Whether it does harm depends on what allot cannot see.
    warning,  ///< It breaks a promise of allot's.
    fatal,    ///< allot cannot govern the cluster.
  };

  Weight weight = Weight::warning;
  std::string text;  ///< The setting, and what comes of it.
  /// It names every line that must change together, and what must come first, since Slurm refuses to start on some
  /// mixtures and drops its jobs on some changes.
  std::string fix;
};

/// What there is to review.
struct SiteSettings {
  Settings cluster;
  std::string partitions;  ///< As `scontrol --oneliner show partition` prints those that allot governs.
  bool is_federated = false;

  /// With nothing `chosen`, every partition that has GPUs is governed. Throws Failure.
  static SiteSettings ask(const Commands& slurm, const Words& chosen);
};

std::vector<Objection> review_settings(const SiteSettings& site, const Policy& policy);

/// Whether a server that runs as this user can do its work. It is all that matters to an observer.
std::optional<Objection> review_user(const Settings& settings, const std::string& user, bool observes);

}  // namespace allot::slurm
