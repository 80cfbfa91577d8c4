// This library reads what Slurm's commands print, for the back end and for import/, which makes a replay of it.
// These are the single values. Each parser throws BadInput with what was wrong; the caller adds the place.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/errors.hpp"
#include "model/resources.hpp"

namespace allot::slurm {

/// Whether it is empty, or one of Slurm's words for no value: "(null)", "N/A", "None", "Unknown" and the like.
bool is_absent(std::string_view text);

/// "n[1-3,07],gpu[1-2]-[a]", in the order written. Empty if it is absent. More than `most` nodes are refused.
std::vector<std::string> expand_nodes(std::string_view text, std::size_t most = 100'000);
/// "gpu,n[1-3,07]": sorted, and each node once.
std::string compress_nodes(std::span<const std::string> nodes);

/// "30" (minutes), "10:00" (minutes and seconds), "02:03:04", "2-12" or "1-02:03:04". Nothing if it is absent, or
/// UNLIMITED, INFINITE, Partition_Limit, NOT_SET or INVALID.
std::optional<Duration> parse_time_span(std::string_view text);

/// "4G", "512000" (MiB), or "4Gn" and "2000Mc", which are for each node and each CPU. 0 if it is absent.
Bytes parse_memory(std::string_view text);

struct GpusOfType {
  std::string type;  ///< Empty for any.
  Gpus count;
  std::vector<int> indices;  ///< Where Slurm gave them, as "(IDX:0-1)".

  friend bool operator==(const GpusOfType&, const GpusOfType&) = default;
};

/// The GPUs among some generic resources.
struct Gres {
  std::vector<GpusOfType> gpus;  ///< Each type once, in the order written, and none with a count of 0.

  [[nodiscard]] Gpus total() const;
  /// The type of all of them. Empty if they have none, or several.
  [[nodiscard]] std::string type() const;

  friend bool operator==(const Gres&, const Gres&) = default;
};

/// "gpu:2", "gpu:a100:4(S:0-1)", "gres:gpu:a100:2", "gres/gpu:2", "gres/gpu=2" or "gpu:a100:2(IDX:0-1)", in a list
/// with other resources, which are left out. "gres/gpu=3,gres/gpu:a100=2" is three GPUs, of which two have a type.
Gres parse_gres(std::string_view text);

/// The generic resources other than GPUs, in the same forms. Each counts under its name, and under "name:type" if it
/// has one. What is not consumed is left out.
NamedAmounts::Map parse_other_gres(std::string_view text);

/// Trackable resources. What is not listed is 0.
struct Tres {
  Gres gres;
  std::int64_t cpus = 0;
  std::int64_t nodes = 0;
  Bytes memory = 0;

  friend bool operator==(const Tres&, const Tres&) = default;
};

/// "billing=2,cpu=2,gres/gpu=8,mem=1000G,node=2".
Tres parse_tres(std::string_view text);

}  // namespace allot::slurm
