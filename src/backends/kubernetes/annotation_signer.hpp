// Tells what this state folder has written in the cluster from what another has, or a user has copied or edited.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "backends/kubernetes/objects.hpp"
#include "model/ids.hpp"

namespace allot::kubernetes {

/// What allot must remember of a run. A Binding puts it on the pod, so a run costs no write to the disk.
struct Receipt {
  RunId run{};
  JobId job{};
  std::size_t pods = 1;
  Duration grace{};
  std::string workload;

  friend bool operator==(const Receipt&, const Receipt&) = default;
};

class AnnotationSigner {
 public:
  /// Its secret is in the file, which it makes if there is none.
  explicit AnnotationSigner(const std::filesystem::path& file);

  void write(const Receipt& receipt, const std::string& pod_uid, Labels& annotations) const;
  [[nodiscard]] std::optional<Receipt> read(const Labels& annotations, const std::string& pod_uid) const;

  /// For the Job that allot makes for one of its own jobs, in that job's run number `attempt`.
  [[nodiscard]] Name job_name(const std::string& space, JobId job, int attempt) const;
  [[nodiscard]] std::optional<JobId> job_behind(const Name& name) const;

  /// Twelve hexadecimal digits that only this signer makes of the text.
  [[nodiscard]] std::string sign(std::string_view text) const;

 private:
  std::string secret_;
};

}  // namespace allot::kubernetes
