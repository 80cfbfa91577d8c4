#include "store/cluster_history.hpp"

#include "store/encoding.hpp"

namespace allot::store {
namespace {

void append(Database& database, const std::string& subject, Time time, const std::string& value) {
  database.execute(
      "INSERT OR REPLACE INTO annals SELECT ?1, ?2, ?3"
      " WHERE ?3 IS NOT (SELECT value FROM annals WHERE subject = ?1 ORDER BY time DESC LIMIT 1)",
      {subject, value_of(time), value});
}

template <typename T>
auto eras_of(const Database& database, const std::string& subject, const Span& span) {
  std::vector<typename Eras<T>::Era> eras;
  database.for_each(
      "SELECT time, value FROM annals WHERE subject = ?1"
      " AND time >= (SELECT coalesce(max(time), ?2) FROM annals WHERE subject = ?1 AND time <= ?2)"
      " AND time <= (SELECT max(min(time), ?3) FROM annals WHERE subject = ?1) ORDER BY time",
      {subject, value_of(span.from), value_of(span.until)},
      [&](const Row& row) { eras.emplace_back(row.time(0), decode<T>(row.text(1))); });
  return eras;
}

}  // namespace

void ClusterHistory::note(Time time, const std::vector<Node>& nodes) {
  append(database_, "nodes", time, encode(nodes));
}
void ClusterHistory::note(Time time, const Orders& orders) { append(database_, "orders", time, encode(orders)); }

std::vector<Eras<std::vector<Node>>::Era> ClusterHistory::nodes(const Span& span) const {
  return eras_of<std::vector<Node>>(database_, "nodes", span);
}

std::vector<Eras<Orders>::Era> ClusterHistory::orders(const Span& span) const {
  return eras_of<Orders>(database_, "orders", span);
}

}  // namespace allot::store
