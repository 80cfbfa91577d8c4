#include "store/needs.hpp"

#include <sstream>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allot::store {

std::int64_t Needs::add(const Need& need) {
  return database_.insert("INSERT INTO needs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                          {need.project, need.team, fmt::to_string(fmt::join(need.gpu_models, "|")),
                           need.gpu_time.count(), need.concurrency ? Value{need.concurrency->count()} : nullptr,
                           need.gpu_memory, need.data, value_of(need.from), value_of(need.deadline), need.stated_by});
}

void Needs::remove(std::int64_t id) { database_.execute("DELETE FROM needs WHERE id = ?", {id}); }

std::vector<Need> Needs::all() const {
  std::vector<Need> found;
  database_.for_each(
      "SELECT id, project, team, gpu_models, gpu_time, concurrency, gpu_memory, data, start, deadline, stated_by"
      " FROM needs ORDER BY id",
      {}, [&](const Row& row) {
        Need need{.id = row.integer(0),
                  .project = row.text(1),
                  .team = row.text(2),
                  .gpu_time = GpuTime{row.integer(4)},
                  .gpu_memory = row.integer(6),
                  .data = row.text(7),
                  .from = row.time_or_null(8),
                  .deadline = row.time(9),
                  .stated_by = row.text(10)};
        std::istringstream models{row.text(3)};
        for (std::string model; std::getline(models, model, '|');) need.gpu_models.push_back(model);
        if (const auto gpus = row.integer_or_null(5)) need.concurrency = Gpus{*gpus};
        found.push_back(std::move(need));
      });
  return found;
}

}  // namespace allot::store
