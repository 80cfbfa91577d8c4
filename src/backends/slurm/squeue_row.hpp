// A job as squeue shows it, or all the tasks of an array that Slurm still keeps in one record.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "backends/slurm/commands.hpp"
#include "backends/slurm/comments.hpp"
#include "slurm_output/values.hpp"

namespace allot::slurm {

enum class Stage : std::uint8_t {
  pending,
  running,     ///< Or suspended, or about to run: it has its nodes.
  completing,  ///< It still has some of its nodes. Afterwards it has ended, or is pending again.
  ended,
};

/// What a job asks of nodes.
struct Wants {
  Tres total;  ///< Once it runs, what it has got. It has GPUs only where Slurm keeps accounts of them.
  Gres per_job;
  Gres per_node;
  Gres per_socket;
  Gres per_task;
  std::int64_t cpus_per_gpu = 0;
  std::int64_t most_nodes = 0;  ///< If its owner gave a range, of which Slurm would give it all that it can.
  std::int64_t tasks = 1;
  std::int64_t tasks_per_node = 0;
  std::int64_t sockets_per_node = 1;
  bool names_memory = false;  ///< If not, Slurm puts all of a node's in the total.
  bool exclusive = false;
  std::string constraint;
  std::string nodes;  ///< As its owner asked, whatever allot has written there since.
  std::string excluded_nodes;
};

struct SqueueRow {
  std::int64_t number = 0;
  std::int64_t array = 0;   ///< Its array's number, or else its own.
  std::vector<int> tasks;   ///< Empty unless it is of an array.
  std::string task_ranges;  ///< Likewise: "1,3-9".
  int throttle = 0;

  Stage stage = Stage::pending;
  std::string state;
  std::string reason;
  bool is_held = false;
  int restarts = 0;
  std::int64_t wait_status = 0;
  Time submitted;  ///< Or last requeued.
  std::optional<Time> eligible;
  std::optional<Time> started;
  std::optional<Time> ended;
  Words nodes;

  std::string user;
  std::string account;
  std::string name;
  Words partitions;
  Comment comment;
  AdminComment admin_comment;
  bool is_batch = true;
  bool may_requeue = true;
  bool is_heterogeneous = false;
  bool is_in_reservation = false;
  int nice = 0;
  std::optional<Duration> time_limit;
  std::string dependency;
  bool has_gpus = false;
  Wants wants;
  std::string problem;  ///< What could not be read in it.

  /// What its jobs are called: "12", or "12_1", "12_3" and so on.
  [[nodiscard]] Words ids() const;
  /// What scontrol calls all of them together. An update by this name leaves them in one record.
  [[nodiscard]] std::string address() const;
  /// Whether its begin time is only the two minutes that Slurm adds to a requeue, which allot lifts.
  [[nodiscard]] bool is_delayed_by_requeue() const;
  /// As a shell gives it.
  [[nodiscard]] int exit_code() const;
};

/// For `squeue --Format`.
std::vector<std::string_view> row_fields(Release release);
/// Throws Failure if it is not even clear which job it is.
SqueueRow read_row(std::span<const std::string_view> texts, Release release);

}  // namespace allot::slurm
