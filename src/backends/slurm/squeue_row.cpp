#include "backends/slurm/squeue_row.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "formats/text.hpp"

namespace allot::slurm {
namespace {

constexpr auto fields = std::to_array<std::string_view>({
    "JobID",      "ArrayJobID",   "ArrayTaskID",   "State",           "Reason",        "PriorityLong",  "RestartCnt",
    "exit_code",  "SubmitTime",   "EligibleTime",  "StartTime",       "EndTime",       "NodeList",      "UserName",
    "Account",    "Name",         "Partition",     "Comment",         "admin_comment", "BatchFlag",     "Requeue",
    "HetJobID",   "Reservation",  "Nice",          "TimeLimit",       "Dependency",    "Feature",       "ReqNodes",
    "tres-alloc", "tres-per-job", "tres-per-node", "tres-per-socket", "tres-per-task", "cpus-per-tres", "mem-per-tres",
    "NumTasks",   "NTPerNode",    "Sockets",       "MinMemory",       "OverSubscribe", "NumNodes",      "MaxNodes",
});

/// From then on, whether a job has its nodes to itself is a field of its own.
constexpr Release first_with_exclusive{26, 5};

/// The most that MaxArraySize allows.
constexpr std::int64_t highest_task = 4'000'000;

/// The place of a field. One that is not asked for fails to compile.
struct Field {
  // NOLINTNEXTLINE(google-explicit-constructor): a field is written as its name.
  consteval Field(const char* name)
      : place{static_cast<std::size_t>(std::ranges::find(fields, name) - fields.begin())} {
    if (place == fields.size()) throw std::out_of_range{name};
  }

  std::size_t place;
};

struct Cells {
  std::span<const std::string_view> cells;

  std::string_view operator[](Field field) const { return cells[field.place]; }
  [[nodiscard]] std::string text(Field field) const {
    return std::string{(*this)[field] == "(null)" ? "" : (*this)[field]};
  }
  [[nodiscard]] std::int64_t number(Field field, std::int64_t otherwise = 0) const {
    return leading_number((*this)[field]).value_or(otherwise);
  }
};

Stage stage_of(std::string_view state) {
  constexpr auto waiting = std::to_array<std::string_view>(
      {"PENDING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SPECIAL_EXIT", "EXPEDITING"});
  constexpr auto over =
      std::to_array<std::string_view>({"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED",
                                       "BOOT_FAIL", "DEADLINE", "OUT_OF_MEMORY", "REVOKED"});
  if (std::ranges::count(waiting, state) > 0) return Stage::pending;
  if (std::ranges::count(over, state) > 0) return Stage::ended;
  return state == "COMPLETING" || state == "STAGE_OUT" ? Stage::completing : Stage::running;
}

/// "1,3-9:2%4".
void read_tasks(std::string_view text, SqueueRow& row) {
  if (const std::size_t sign = text.find('%'); sign != std::string_view::npos) {
    row.throttle = static_cast<int>(leading_number(text.substr(sign + 1)).value_or(0));
    text = text.substr(0, sign);
  }
  row.task_ranges = text;
  for (const std::string& range : list_in(text)) {
    const auto after = [&](char mark) {
      return range.find(mark) == std::string::npos ? std::nullopt : leading_number(range.substr(range.find(mark) + 1));
    };
    const std::optional<std::int64_t> first = leading_number(range);
    const std::int64_t step = after(':').value_or(1);
    const std::int64_t last = after('-').value_or(first.value_or(0));
    if (!first || *first < 0 || step < 1 || std::max({last, step, std::ssize(row.tasks)}) > highest_task) {
      throw Failure{fmt::format("squeue gave {} as the tasks of an array", in_quotes(text))};
    }
    for (std::int64_t task = *first; task <= last; task += step) row.tasks.push_back(static_cast<int>(task));
  }
}

Wants read_wants(const Cells& cells, Release release) {
  Wants wants;
  wants.total = parse_tres(cells["tres-alloc"]);
  wants.per_job = parse_gres(cells["tres-per-job"]);
  wants.per_node = parse_gres(cells["tres-per-node"]);
  wants.per_socket = parse_gres(cells["tres-per-socket"]);
  wants.per_task = parse_gres(cells["tres-per-task"]);
  wants.cpus_per_gpu = parse_gres(cells["cpus-per-tres"]).total().count();
  wants.tasks = std::max<std::int64_t>(cells.number("NumTasks"), 1);
  if (cells.number("MaxNodes") > cells.number("NumNodes")) wants.most_nodes = cells.number("MaxNodes");
  wants.tasks_per_node = cells.number("NTPerNode");
  wants.sockets_per_node = cells.number("Sockets", 1);
  wants.names_memory = cells.number("MinMemory") > 0 || !is_absent(cells["mem-per-tres"]);
  const std::string_view sharing = cells["OverSubscribe"];
  wants.exclusive = sharing == (release >= first_with_exclusive ? "NODE" : "NO") || sharing == "USER" ||
                    sharing == "MCS" || sharing == "TOPO";
  wants.constraint = cells.text("Feature");
  wants.nodes = cells.text("ReqNodes");
  return wants;
}

void read_progress(const Cells& cells, SqueueRow& row) {
  row.state = cells["State"];
  row.stage = stage_of(row.state);
  row.reason = cells["Reason"];
  row.is_held = cells["PriorityLong"] == "0";
  row.restarts = static_cast<int>(cells.number("RestartCnt"));
  row.wait_status = cells.number("exit_code");
  row.submitted = time_in(cells["SubmitTime"]).value_or(Time{});
  row.eligible = time_in(cells["EligibleTime"]);
  row.started = time_in(cells["StartTime"]);
  row.ended = time_in(cells["EndTime"]);
}

}  // namespace

Words SqueueRow::ids() const {
  if (tasks.empty()) return {std::to_string(number)};
  Words ids;
  ids.reserve(tasks.size());
  for (const int task : tasks) ids.push_back(fmt::format("{}_{}", array, task));
  return ids;
}

std::string SqueueRow::address() const {
  return tasks.size() > 1 ? fmt::format("{}_[{}]", array, task_ranges) : ids().front();
}

bool SqueueRow::is_delayed_by_requeue() const {
  return restarts > 0 && eligible.value_or(submitted) < submitted + std::chrono::minutes{3};
}

int SqueueRow::exit_code() const {
  const int signal = static_cast<int>(wait_status & 0x7f);
  const int status = static_cast<int>(wait_status >> 8);
  if (state == "COMPLETED") return 0;
  // Anything else is one of Slurm's own error numbers.
  if (status == 0 && signal != 0 && state != "OUT_OF_MEMORY") return 128 + signal;
  return signal == 0 && status > 0 && status < 256 ? status : 1;
}

std::vector<std::string_view> row_fields(Release release) {
  std::vector<std::string_view> names{fields.begin(), fields.end()};
  if (release >= first_with_exclusive) names[Field{"OverSubscribe"}.place] = "Exclusive";
  return names;
}

SqueueRow read_row(std::span<const std::string_view> texts, Release release) {
  const Cells cells{texts};
  SqueueRow row{.number = cells.number("JobID")};
  if (row.number == 0) throw Failure{fmt::format("squeue gave {} as a job's id", in_quotes(cells["JobID"]))};
  row.array = cells.number("ArrayJobID", row.number);
  if (!is_absent(cells["ArrayTaskID"])) read_tasks(cells["ArrayTaskID"], row);
  read_progress(cells, row);

  row.user = cells["UserName"];
  row.account = cells.text("Account");
  row.name = cells.text("Name");
  row.partitions = list_in(cells["Partition"]);
  row.comment = Comment::read(cells["Comment"]);
  row.admin_comment = AdminComment::read(cells["admin_comment"]);
  row.is_batch = cells.number("BatchFlag") > 0;
  row.may_requeue = row.is_batch && cells.number("Requeue") > 0;
  row.is_heterogeneous = cells.number("HetJobID") > 0;
  row.is_in_reservation = !cells.text("Reservation").empty();
  row.nice = static_cast<int>(cells.number("Nice"));
  row.dependency = cells.text("Dependency");
  try {
    row.nodes = expand_nodes(cells["NodeList"]);
    row.time_limit = parse_time_span(cells["TimeLimit"]);
    const Wants& wants = row.wants = read_wants(cells, release);
    row.has_gpus = std::ranges::any_of(
        std::array{&wants.total.gres, &wants.per_job, &wants.per_node, &wants.per_socket, &wants.per_task},
        [](const Gres* gres) { return !gres->gpus.empty(); });
  } catch (const BadInput& mistake) {
    row.problem = fmt::format("allot cannot read what it asks for: {}", mistake.what());
    row.has_gpus = true;  // So that its owner is told.
  }
  if (const std::optional<Pin>& pin = row.admin_comment.pin) {
    row.wants.nodes = pin->asked_nodes;
    row.wants.most_nodes = pin->most_nodes;
    if (row.throttle == 0) row.throttle = pin->throttle;
  }
  return row;
}

}  // namespace allot::slurm
