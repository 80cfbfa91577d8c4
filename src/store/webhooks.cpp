#include "store/webhooks.hpp"

#include <limits>
#include <sstream>

namespace allot::store {
namespace {

std::string as_text(const std::set<EventKind>& kinds) {
  std::string text = " ";
  for (const EventKind kind : kinds) text.append(name_of(kind)) += ' ';
  return text;
}

std::set<EventKind> kinds_in(const std::string& text) {
  std::set<EventKind> kinds;
  std::istringstream words{text};
  for (std::string word; words >> word;) kinds.insert(stored_as<EventKind>(word));
  return kinds;
}

}  // namespace

std::int64_t Webhooks::add(const Webhook& hook) {
  return database_.insert(
      "INSERT INTO webhooks (url, secret, kinds, created, created_by, cursor) VALUES (?, ?, ?, ?, ?, ?)",
      {hook.url, hook.secret, as_text(hook.kinds), value_of(hook.created), hook.created_by, hook.cursor});
}

void Webhooks::update(const Webhook& hook) {
  database_.execute(
      "UPDATE webhooks SET cursor = ?, dropped = ?, failing = ?, failed_at = ?, failure = ?, test = ?, test_error = ?"
      " WHERE id = ?",
      {hook.cursor, hook.dropped, value_of(hook.failing ? 1 : 0), value_of(hook.failed_at), hook.failure,
       value_of(hook.test), hook.test_error, hook.id});
}

void Webhooks::remove(std::int64_t id) { database_.execute("DELETE FROM webhooks WHERE id = ?", {id}); }

std::vector<Webhook> Webhooks::all() const {
  return database_.select(
      "SELECT id, url, secret, kinds, created, created_by, cursor, dropped, failing, failed_at, failure, test,"
      " test_error FROM webhooks ORDER BY id",
      {}, [](const Row& row) {
        return Webhook{.id = row.integer(0),
                       .url = row.text(1),
                       .secret = row.text(2),
                       .kinds = kinds_in(row.text(3)),
                       .created = row.time(4),
                       .created_by = row.text(5),
                       .cursor = row.integer(6),
                       .dropped = row.integer(7),
                       .failing = row.integer(8) != 0,
                       .failed_at = row.time_or_null(9),
                       .failure = row.text(10),
                       .test = row.choice<TestState>(11),
                       .test_error = row.text(12)};
      });
}

std::int64_t Webhooks::backlog(const Webhook& hook) const {
  return count_due(hook, std::numeric_limits<std::int64_t>::max());
}

void Webhooks::give_up(Webhook& hook, Time before) const {
  const std::int64_t last =
      database_.integer("SELECT id FROM events WHERE time < ? ORDER BY time DESC, id DESC LIMIT 1", {value_of(before)});
  if (last <= hook.cursor) return;
  hook.dropped += count_due(hook, last);
  hook.cursor = last;
}

std::int64_t Webhooks::count_due(const Webhook& hook, std::int64_t through) const {
  return database_.integer("SELECT count(*) FROM events WHERE id > ? AND id <= ? AND instr(?, ' ' || kind || ' ')",
                           {hook.cursor, through, as_text(hook.kinds)});
}

}  // namespace allot::store
