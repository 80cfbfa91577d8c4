#include "server/history/pruning_mark.hpp"

#include <algorithm>
#include <chrono>
#include <optional>

#include <fmt/core.h>

namespace allot::server {
namespace {

const std::string pruning_mark_document = "pruned_before";

Time pruning_mark(const Store& store) {
  const std::optional<std::string> mark = store.document(pruning_mark_document);
  return mark ? Time{Duration{std::stoll(*mark)}} : Time::min();
}

}  // namespace

void mark_as_pruned(Store& store, Time before) {
  const Time mark = std::max(before, pruning_mark(store));
  store.put_document(pruning_mark_document, std::to_string(mark.time_since_epoch().count()));
}

std::vector<std::string> notes_on_pruning(const Store& store, const History& history) {
  const Time mark = pruning_mark(store);
  if (mark <= history.span.from) return {};
  return {
      fmt::format("jobs that ended before {} have been pruned, and are missing here; 'allot usage' has their totals",
                  history.policies.last().zone.format(std::chrono::ceil<std::chrono::seconds>(mark)))};
}

}  // namespace allot::server
