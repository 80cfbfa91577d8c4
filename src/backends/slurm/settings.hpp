// slurm.conf, as slurmctld has it.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "backends/slurm/commands.hpp"

namespace allot::slurm {

class Settings {
 public:
  /// From the output of `scontrol show config`.
  explicit Settings(std::string_view output = {});
  static Settings ask(const Commands& slurm);

  /// Empty if it is not set.
  [[nodiscard]] std::string operator[](const std::string& key) const;
  /// Whether the word occurs in the value, in either case.
  [[nodiscard]] bool mentions(const std::string& key, std::string_view word) const;
  [[nodiscard]] Release release() const;
  /// Whether a node's memory is handed out, as its CPUs are.
  [[nodiscard]] bool counts_memory() const { return mentions("SelectTypeParameters", "memory"); }
  [[nodiscard]] bool keeps_accounts() const { return mentions("AccountingStorageType", "slurmdbd"); }

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace allot::slurm
