#include "server/core/bulk_change.hpp"

#include <algorithm>

#include "model/errors.hpp"
#include "server/api/fields.hpp"

namespace allot::server {
namespace {

const std::string backlog_document = "backlog";

template <typename T>
std::vector<T> take_first(std::vector<T>& all) {
  const auto end = all.begin() + std::min(all.size(), BulkChange::slice_size);
  std::vector<T> first{all.begin(), end};
  all.erase(all.begin(), end);
  return first;
}

}  // namespace

BulkChange BulkChange::take_slice() { return {kind, take_first(jobs), words, priority, array, take_first(indexes)}; }

bool Backlog::exists() const {
  return store_.database().integer("SELECT 1 FROM documents WHERE name = ?", {backlog_document}) != 0;
}

void Backlog::put(const BulkChange& rest) {
  ensure(!exists(), "a bulk change waits for the one before it");
  store_.put_document(backlog_document, json_text({{"kind", rest.kind},
                                                   {"jobs", rest.jobs},
                                                   {"words", rest.words},
                                                   {"priority", rest.priority},
                                                   {"array", rest.array},
                                                   {"indexes", rest.indexes}}));
}

std::optional<BulkChange> Backlog::take() {
  const std::optional<std::string> stored = store_.document(backlog_document);
  if (!stored) return std::nullopt;
  store_.database().execute("DELETE FROM documents WHERE name = ?", {backlog_document});
  const Json json = Json::parse(*stored);
  return BulkChange{json.at("kind"),     json.at("jobs"),  json.at("words"),
                    json.at("priority"), json.at("array"), json.at("indexes")};
}

}  // namespace allot::server
