// A job's output, input and terminal.
#include <cstdint>

#include <fmt/core.h>

#include "server/api/routes.hpp"
#include "server/api/submission_body.hpp"
#include "server/auth/permissions.hpp"
#include "server/jobs/job_names.hpp"
#include "store/pruning.hpp"

namespace allot::server {
namespace {

constexpr std::size_t log_piece_bytes = std::size_t{1} << 20;

Answer get_logs(const Call& call) {
  constexpr std::int64_t farthest = std::int64_t{1} << 50;
  const std::int64_t offset = call.fields.integer("offset", -farthest, farthest).value_or(0);
  const JobRecord record = find_job(call.scheduler, call.subject);
  const JobCommand command = call.scheduler.store().command(record.command);
  require_output(call.caller, record.job, command);
  const Run* run = call.scheduler.engine().run_of(record.job.id);
  if (run != nullptr && command.input != Input::none && offset >= 0 && call.caller.user() == record.job.request.user) {
    call.scheduler.backend().note_reader(run->id, offset);
  }
  if (store::Pruning{call.scheduler.database()}.has_lost_log(record.job.id)) {
    throw NotFound{fmt::format("the log of job {} was pruned; the server's --keep-logs says when", label(record.job))};
  }
  LogPiece piece = call.scheduler.backend().read_log(record.job.id, offset, log_piece_bytes);
  if (piece.bytes.empty() && !has_ended(record.state) && call.may_wait()) return std::nullopt;
  return http::Response{.content_type = "application/octet-stream",
                        .headers = {{"Allot-Next-Offset", std::to_string(piece.next_offset)},
                                    {"Allot-Job-State", std::string{name_of(record.state)}}},
                        .body = std::move(piece.bytes)};
}

/// The run that takes the job's input, if it has one at the moment.
std::optional<RunId> reading_run(const Call& call) {
  const JobRecord record = find_job(call.scheduler, call.subject);
  require_keyboard(call.caller, call.rules, record.job);
  if (call.scheduler.store().command(record.command).input == Input::none) {
    throw BadInput{fmt::format("job {} takes no input, since 'allot run' did not start it", label(record.job))};
  }
  const Run* run = call.scheduler.engine().run_of(record.job.id);
  if (run == nullptr) return std::nullopt;
  return run->id;
}

Answer post_input(const Call& call) {
  const std::optional<RunId> run = reading_run(call);
  return reply({{"accepted", run ? call.scheduler.backend().send_input(*run, call.request.body) : 0}});
}

Answer delete_input(const Call& call) {
  if (const std::optional<RunId> run = reading_run(call)) call.scheduler.backend().end_input(*run);
  return reply(Json::object());
}

Answer put_terminal(const Call& call) {
  const TerminalSize size = read_terminal_size(call.fields);
  if (const std::optional<RunId> run = reading_run(call)) call.scheduler.backend().resize_terminal(*run, size);
  return reply(Json::object());
}

}  // namespace

std::vector<Route> stream_routes() {
  using enum Role;
  return {{"GET", "/api/v1/jobs/{id}/logs", read_only, get_logs, {"offset", "wait"}},
          {"POST", "/api/v1/jobs/{id}/input", member, post_input, {}, Body::bytes},
          {"DELETE", "/api/v1/jobs/{id}/input", member, delete_input},
          {"PUT", "/api/v1/jobs/{id}/terminal", member, put_terminal, {"rows", "columns"}}};
}

}  // namespace allot::server
