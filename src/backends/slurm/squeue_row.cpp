#include "backends/slurm/squeue_row.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "formats/text.hpp"

namespace allot::slurm {
namespace {

constexpr auto fields = std::to_array<std::string_view>({
    "ArrayTaskID",   "JobID",        "ArrayJobID",    "State",           "Reason",
    "PriorityLong",  "RestartCnt",   "exit_code",     "SubmitTime",      "EligibleTime",
    "StartTime",     "EndTime",      "NodeList",      "UserName",        "Account",
    "Name",          "Partition",    "Comment",       "admin_comment",   "BatchFlag",
    "Requeue",       "HetJobID",     "HetJobOffset",  "Reservation",     "Nice",
    "TimeLimit",     "MinTime",      "Dependency",    "Feature",         "ReqNodes",
    "tres-alloc",    "tres-per-job", "tres-per-node", "tres-per-socket", "tres-per-task",
    "cpus-per-tres", "mem-per-tres", "NumTasks",      "NTPerNode",       "Sockets",
    "Cores",         "Contiguous",   "Threads",       "cpus-per-task",   "MinCPUs",
    "MinMemory",     "MinTmpDisk",   "OverSubscribe", "NumNodes",        "MaxNodes",
    "QOS",           "Licenses",     "ReqSwitch",     "SegmentSize",
});

/// Before then, the last field is left out.
constexpr Release first_with_segment_size{25, 5};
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

  std::string_view operator[](Field field) const { return field.place < cells.size() ? cells[field.place] : ""; }
  [[nodiscard]] std::string text(Field field) const {
    return std::string{(*this)[field] == "(null)" ? "" : (*this)[field]};
  }
  /// Throws BadInput.
  [[nodiscard]] std::int64_t number(Field field, std::int64_t otherwise = 0) const {
    const std::string_view cell = (*this)[field];
    if (is_absent(cell) || cell == "*") return otherwise;
    if (const std::optional<std::int64_t> number = leading_number(cell)) return *number;
    throw BadInput{fmt::format("squeue gave {} as its {}", in_quotes(cell), fields.at(field.place))};
  }
};

/// Nothing for a state that no known release has.
std::optional<Stage> stage_of(std::string_view state) {
  const auto is_among = [&](std::initializer_list<std::string_view> states) {
    return std::ranges::count(states, state) > 0;
  };
  if (is_among({"PENDING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SPECIAL_EXIT", "EXPEDITING"}))
    return Stage::pending;
  if (is_among({"RUNNING", "CONFIGURING", "SUSPENDED", "STOPPED", "SIGNALING", "RESIZING"})) return Stage::running;
  if (is_among({"COMPLETING", "STAGE_OUT"})) return Stage::completing;
  if (is_among({"COMPLETED", "CANCELLED", "FAILED", "TIMEOUT", "NODE_FAIL", "PREEMPTED", "BOOT_FAIL", "DEADLINE",
                "OUT_OF_MEMORY", "REVOKED"}))
    return Stage::ended;
  return std::nullopt;
}

/// "1,3-9".
void read_tasks(std::string_view text, SqueueRow& row) {
  row.task_ranges = text;
  for (const std::string& range : list_in(text)) {
    const std::optional<std::int64_t> first = leading_number(range);
    const std::int64_t last = leading_number(range.substr(range.find('-') + 1)).value_or(0);
    if (!first || *first < 0 || range.find_first_not_of("0123456789-") != std::string::npos ||
        std::max(last, std::ssize(row.tasks)) > highest_task) {
      throw Failure{fmt::format("squeue gave {} as the tasks of an array", in_quotes(text))};
    }
    for (std::int64_t task = *first; task <= last; ++task) row.tasks.push_back(static_cast<int>(task));
  }
}

/// "gres/gpu:3072", in whichever release's spelling.
std::int64_t for_each_gpu(std::string_view text) {
  return leading_number(text.substr(text.find_last_of(":=") + 1)).value_or(0);
}

Sharing sharing_in(std::string_view text, Release release) {
  if (text == (release >= first_with_exclusive ? "NODE" : "NO") || text == "TOPO") return Sharing::nobody;
  // A label of MCS usually stands for several users, so this is on the safe side.
  if (text == "USER" || text == "MCS") return Sharing::own_user;
  if (text == "OK" || text == "YES" || text == "NO") return Sharing::anyone;
  throw BadInput{fmt::format("squeue gave {} as its OverSubscribe", in_quotes(text))};
}

Wants read_wants(const Cells& cells, Release release) {
  Wants wants;
  wants.total = parse_tres(cells["tres-alloc"]);
  wants.per_job = parse_gres(cells["tres-per-job"]);
  wants.per_node = parse_gres(cells["tres-per-node"]);
  wants.per_socket = parse_gres(cells["tres-per-socket"]);
  wants.per_task = parse_gres(cells["tres-per-task"]);
  wants.cpus_per_gpu = for_each_gpu(cells["cpus-per-tres"]);
  wants.cpus_per_task = cells.number("cpus-per-task", 1);
  wants.cpus_per_node = cells.number("MinCPUs");
  wants.has_a_thread_per_core = cells.number("Threads") == 1;
  wants.tasks = std::max<std::int64_t>(cells.number("NumTasks"), 1);
  if (cells.number("MaxNodes") > cells.number("NumNodes")) wants.most_nodes = cells.number("MaxNodes");
  wants.tasks_per_node = cells.number("NTPerNode");
  wants.sockets_per_node = cells.number("Sockets", 1);
  wants.cores_per_socket = cells.number("Cores");
  wants.is_contiguous = cells.number("Contiguous") > 0;
  wants.memory = parse_memory(cells["MinMemory"]);
  wants.memory_per_gpu = for_each_gpu(cells["mem-per-tres"]) << 20;
  wants.scratch = parse_memory(cells["MinTmpDisk"]);
  wants.sharing = sharing_in(cells["OverSubscribe"], release);
  wants.switches = cells.number("ReqSwitch");
  wants.segment = cells.number("SegmentSize");
  wants.constraint = cells.text("Feature");
  wants.nodes = cells.text("ReqNodes");

  NamedAmounts::Map per_task = parse_other_gres(cells["tres-per-task"]);
  per_task.erase("cpu");  // Since 23.11, --cpus-per-task shows there too.
  wants.others_per_job =
      NamedAmounts{parse_other_gres(cells["tres-per-job"])}.plus(wants.tasks, NamedAmounts{per_task});
  wants.others_per_node = NamedAmounts{parse_other_gres(cells["tres-per-node"])}.plus(
      wants.sockets_per_node, NamedAmounts{parse_other_gres(cells["tres-per-socket"])});
  return wants;
}

/// "7:0" since 23.02, and before that the status that wait(2) gives.
void read_exit(const Cells& cells, SqueueRow& row) {
  const std::string_view text = cells["exit_code"];
  const std::int64_t first = cells.number("exit_code");
  if (const std::size_t colon = text.find(':'); colon != std::string_view::npos) {
    row.exit_status = static_cast<int>(first);
    row.exit_signal = static_cast<int>(leading_number(text.substr(colon + 1)).value_or(0));
  } else {
    row.exit_signal = static_cast<int>(first & 0x7f);
    row.exit_status = row.exit_signal == 0 ? static_cast<int>(first >> 8 & 0xff) : 0;
  }
}

/// What needs no judging, so that even a job that is not understood is followed.
void read_progress(const Cells& cells, SqueueRow& row) {
  row.state = cells["State"];
  row.stage = stage_of(row.state).value_or(Stage::running);  // It may have nodes.
  row.reason = cells["Reason"];
  row.is_held = cells["PriorityLong"] == "0";
  row.submitted = time_in(cells["SubmitTime"]).value_or(Time{});
  row.eligible = time_in(cells["EligibleTime"]);
  row.started = time_in(cells["StartTime"]);
  row.ended = time_in(cells["EndTime"]);
  row.user = cells["UserName"];
  row.account = cells.text("Account");
  row.qos = cells.text("QOS");
  row.name = cells.text("Name");
  row.partitions = list_in(cells["Partition"]);
  row.comment = Comment::read(cells["Comment"]);
  row.admin_comment = AdminComment::read(cells["admin_comment"]);
  row.is_in_reservation = !cells.text("Reservation").empty();
  row.dependency = cells.text("Dependency");
  row.licenses = cells.text("Licenses");
}

/// Throws BadInput.
void read_terms(const Cells& cells, Release release, SqueueRow& row) {
  row.restarts = static_cast<int>(cells.number("RestartCnt"));
  row.is_batch = cells.number("BatchFlag") > 0;
  row.may_requeue = row.is_batch && cells.number("Requeue") > 0;
  row.het_job = cells.number("HetJobID");
  row.het_offset = static_cast<int>(cells.number("HetJobOffset"));
  row.nice = static_cast<int>(cells.number("Nice"));
  row.nodes = expand_nodes(cells["NodeList"]);
  read_exit(cells, row);
  row.time_limit = parse_time_span(cells["TimeLimit"]);
  row.time_min = parse_time_span(cells["MinTime"]);
  if (row.time_min == Duration{}) row.time_min.reset();
  Wants& wants = row.wants = read_wants(cells, release);
  wants.all_memory = row.admin_comment.hooks_note("memory") == "all";
  wants.node_cap = leading_number(row.admin_comment.hooks_note("most-nodes"));
  if (wants.segment == 0) wants.segment = leading_number(row.admin_comment.hooks_note("segment")).value_or(0);
  // A job that runs on whole nodes has their GPUs in its total, whether or not it asked for them.
  row.has_gpus = !wants.gpu_share().empty() ||
                 std::ranges::any_of(
                     std::array{&wants.total.gres, &wants.per_job, &wants.per_node, &wants.per_socket, &wants.per_task},
                     [](const Gres* gres) { return !gres->gpus.empty(); });
  if (!stage_of(row.state)) throw BadInput{fmt::format("squeue gave {} as its State", in_quotes(row.state))};
}

}  // namespace

std::string Wants::gpu_share() const {
  for (const char* name : {"shard", "mps"}) {
    if (others_per_job.of(name) > 0 || others_per_node.of(name) > 0) return name;
  }
  return "";
}

Words SqueueRow::ids() const {
  if (tasks.empty()) return {std::to_string(number)};
  Words ids;
  ids.reserve(tasks.size());
  for (const int task : tasks) ids.push_back(fmt::format("{}_{}", array, task));
  return ids;
}

std::string SqueueRow::address() const {
  if (het_job > 0 && components.empty()) return fmt::format("{}+{}", het_job, het_offset);
  return tasks.size() > 1 ? fmt::format("{}_[{}]", array, task_ranges) : ids().front();
}

bool SqueueRow::is_delayed_by_requeue() const {
  return restarts > 0 && eligible.value_or(submitted) < submitted + std::chrono::minutes{3};
}

bool SqueueRow::has_failed_to_launch() const {
  // "launch failed", "launch failure limit exceeded" or "user env retrieval failed", and then this.
  return stage == Stage::pending && is_held && (reason.ends_with(" requeued held") || reason == "JobHoldMaxRequeue");
}

std::span<const SqueueRow> SqueueRow::pieces() const {
  return components.empty() ? std::span{this, 1} : std::span{components};
}

int SqueueRow::exit_code() const {
  if (state == "COMPLETED") return 0;
  // Slurm's own error numbers show as higher signals.
  constexpr int highest_signal = 31;
  if (exit_signal > 0 && exit_signal <= highest_signal) return 128 + exit_signal;
  return exit_status > 0 ? exit_status : 1;
}

std::vector<std::string_view> row_fields(Release release) {
  std::vector<std::string_view> names{fields.begin(), fields.end()};
  if (release >= first_with_exclusive) names[Field{"OverSubscribe"}.place] = "Exclusive";
  if (release < first_with_segment_size) names.pop_back();
  return names;
}

SqueueRow read_row(std::span<const std::string_view> texts, Release release) {
  const Cells cells{texts};
  SqueueRow row{.number = leading_number(cells["JobID"]).value_or(0)};
  if (row.number == 0) throw Failure{fmt::format("squeue gave {} as a job's id", in_quotes(cells["JobID"]))};
  row.array = leading_number(cells["ArrayJobID"]).value_or(row.number);
  if (!is_absent(cells["ArrayTaskID"])) read_tasks(cells["ArrayTaskID"], row);
  read_progress(cells, row);
  try {
    read_terms(cells, release, row);
  } catch (const BadInput& mistake) {
    row.problem = fmt::format("allot cannot read it: {}", mistake.what());
    row.has_gpus = true;  // So that its owner is told.
  }
  if (const std::optional<Pin>& pin = row.admin_comment.pin) {
    row.wants.nodes = pin->asked_nodes;
    row.wants.most_nodes = pin->most_nodes;
  }
  return row;
}

SqueueRow joined(std::vector<SqueueRow> components) {
  std::ranges::sort(components, {}, &SqueueRow::het_offset);
  const auto with_gpus = std::ranges::find_if(components, &SqueueRow::has_gpus);
  // The hook marks a person's hold only on those with GPUs.
  SqueueRow whole = with_gpus == components.end() ? components.front() : *with_gpus;
  const SqueueRow& leader = components.front();
  whole.number = whole.array = whole.het_job;
  whole.name = leader.name;
  whole.dependency = leader.dependency;
  whole.nodes.clear();
  if (!leader.comment.owners.empty()) whole.comment.owners = leader.comment.owners;
  // It runs while any of them does, and ends as the first, which has the script.
  constexpr std::array by_weight{Stage::running, Stage::completing, Stage::pending, Stage::ended};
  const SqueueRow& telling = *std::ranges::min_element(
      components, {}, [&](const SqueueRow& row) { return std::ranges::find(by_weight, row.stage); });
  whole.stage = telling.stage;
  whole.state = telling.state;
  whole.exit_status = telling.exit_status;
  whole.exit_signal = telling.exit_signal;
  for (const SqueueRow& component : components) {
    whole.nodes.insert(whole.nodes.end(), component.nodes.begin(), component.nodes.end());
    whole.is_held |= component.is_held;
    whole.may_requeue &= component.may_requeue;
    if (whole.reason == "None") whole.reason = component.reason;
    if (whole.problem.empty()) whole.problem = component.problem;
  }
  whole.components = std::move(components);
  return whole;
}

}  // namespace allot::slurm
