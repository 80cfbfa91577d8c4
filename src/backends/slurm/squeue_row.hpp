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

/// With whom a job shares its nodes.
enum class Sharing : std::uint8_t { anyone, own_user, nobody };

/// What a job asks of nodes.
struct Wants {
  Tres total;  ///< Once it runs, what it has got. It has GPUs only where Slurm keeps accounts of them.
  Gres per_job;
  Gres per_node;
  Gres per_socket;
  Gres per_task;
  NamedAmounts others_per_job;  ///< Generic resources other than GPUs.
  NamedAmounts others_per_node;
  std::int64_t cpus_per_gpu = 0;
  std::int64_t cpus_per_task = 1;
  std::int64_t cpus_per_node = 0;
  bool has_a_thread_per_core = false;
  std::int64_t most_nodes = 0;           ///< If its owner gave a range, of which Slurm would give it all that it can.
  std::optional<std::int64_t> node_cap;  ///< If its owner gave --nodes at all.
  std::int64_t tasks = 1;
  std::int64_t tasks_per_node = 0;
  std::int64_t sockets_per_node = 1;
  std::int64_t cores_per_socket = 0;
  bool is_contiguous = false;
  /// For each node or each CPU, by its owner or by default. If it is 0, Slurm puts all of a node's in the total.
  Bytes memory = 0;
  Bytes memory_per_gpu = 0;
  bool all_memory = false;  ///< Its owner said --mem=0.
  Bytes scratch = 0;
  Sharing sharing = Sharing::anyone;
  std::int64_t switches = 0;
  std::int64_t segment = 0;
  std::string constraint;
  std::string nodes;  ///< As its owner asked, whatever allot has written there since.

  // squeue's long format lacks these, so the job table asks for them apart.
  struct Details {
    std::string excluded_nodes;
    std::optional<bool> memory_is_per_cpu;
    std::optional<Duration> switch_wait;
  } details;

  /// Of the resources by which Slurm divides a GPU, the one that it asks for. Empty if it asks for none.
  [[nodiscard]] std::string gpu_share() const;
};

struct SqueueRow {
  std::int64_t number = 0;
  std::int64_t array = 0;    ///< Its array's number, or else its own.
  std::vector<int> tasks;    ///< Empty unless it is of an array.
  std::string task_ranges;   ///< Likewise: "1,3-9".
  std::int64_t het_job = 0;  ///< The number of a heterogeneous job's first component, in each of them.
  int het_offset = 0;
  /// Of a heterogeneous job, in order. The rest of this row then speaks for them all.
  std::vector<SqueueRow> components;

  Stage stage = Stage::pending;
  std::string state;
  std::string reason;
  bool is_held = false;
  int restarts = 0;
  int exit_status = 0;
  int exit_signal = 0;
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
  bool is_in_reservation = false;
  int nice = 0;
  std::string qos;
  std::string licenses;
  std::optional<Duration> time_limit;
  std::optional<Duration> time_min;
  std::string dependency;
  bool has_gpus = false;  ///< It asks for them, or for a share of one.
  Wants wants;
  std::string problem;  ///< What could not be read in it.

  /// What its jobs are called: "12", or "12_1", "12_3" and so on.
  [[nodiscard]] Words ids() const;
  /// What scontrol calls all of them together. An update by this name leaves them in one record.
  [[nodiscard]] std::string address() const;
  /// Whether its begin time is only the two minutes that Slurm adds to a requeue, which allot lifts.
  [[nodiscard]] bool is_delayed_by_requeue() const;
  /// Whether Slurm has put it back and held it, since it could not be launched.
  [[nodiscard]] bool has_failed_to_launch() const;
  /// Whether its script has exited, and nobody has ended it.
  [[nodiscard]] bool has_exited() const {
    return state == "COMPLETED" || state == "FAILED" || state == "OUT_OF_MEMORY";
  }
  /// Its components, or else itself.
  [[nodiscard]] std::span<const SqueueRow> pieces() const;
  /// As a shell gives it.
  [[nodiscard]] int exit_code() const;
};

/// For `squeue --Format`. The first is the task of an array.
std::vector<std::string_view> row_fields(Release release);
/// Throws Failure if it is not even clear which job it is.
SqueueRow read_row(std::span<const std::string_view> texts, Release release);
/// The one row for a heterogeneous job.
SqueueRow joined(std::vector<SqueueRow> components);

}  // namespace allot::slurm
