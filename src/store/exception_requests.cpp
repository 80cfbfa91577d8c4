#include "store/exception_requests.hpp"

#include <utility>

#include "store/encoding.hpp"

namespace allot::store {

void ExceptionRequests::put(ExceptionRequest& request) {
  Exception& exception = request.exception;
  if (request.id() == 0) {
    exception.request =
        database_.insert("INSERT INTO requests (team, asked_by, reason, exception) VALUES (?, ?, ?, '')",
                         {exception.team, request.asked_by(), request.reason});
  }
  const bool open = is_open(request.state());
  const Time due = request.state() == RequestState::approved ? exception.when.from : exception.when.until;
  database_.execute("UPDATE requests SET exception = ?, due = ?, closed = ? WHERE id = ?",
                    {encode(exception), open ? value_of(due) : nullptr,
                     open ? nullptr : value_of(request.steps.back().time), request.id()});
  for (int number = 0; const RequestStep& step : request.steps) {
    database_.execute(
        "INSERT OR REPLACE INTO request_steps VALUES (?, ?, ?, ?, ?, ?)",
        {request.id(), value_of(++number), value_of(step.time), value_of(step.state), step.by, step.note});
  }
}

std::optional<ExceptionRequest> ExceptionRequests::with_id(std::int64_t id) const {
  std::vector<ExceptionRequest> found = matching({.after = id - 1, .limit = 1});
  if (found.empty() || found.front().id() != id) return std::nullopt;
  return std::move(found.front());
}

std::vector<ExceptionRequest> ExceptionRequests::matching(const RequestFilter& filter) const {
  std::vector<ExceptionRequest> found;
  database_.for_each(
      "SELECT exception, reason FROM requests WHERE id > ?1 AND (?2 = '' OR instr(team || '/', ?2 || '/') = 1)"
      " AND (?3 = '' OR asked_by = ?3) AND (?4 IS NULL OR closed IS NULL OR closed >= ?4) ORDER BY id LIMIT ?5",
      {filter.after, filter.team, filter.user, value_of(filter.open_since), value_of(filter.limit)},
      [&](const Row& row) { found.push_back({.exception = decode<Exception>(row.text(0)), .reason = row.text(1)}); });
  for (ExceptionRequest& request : found) {
    request.steps = database_.select(
        "SELECT time, state, taken_by, note FROM request_steps WHERE request = ? ORDER BY number", {request.id()},
        [](const Row& row) { return RequestStep{row.time(0), row.choice<RequestState>(1), row.text(2), row.text(3)}; });
  }
  return found;
}

Time ExceptionRequests::next_due() const {
  return Time{Duration{
      database_.integer("SELECT coalesce(min(due), ?) FROM requests WHERE due IS NOT NULL", {value_of(never)})}};
}

}  // namespace allot::store
