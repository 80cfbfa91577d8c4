#include "engine/state/job_table.hpp"

#include <algorithm>
#include <stdexcept>

#include "model/errors.hpp"

namespace allot::engine {

JobTable::Page::Page(const Page& other) {
  for (std::size_t place = 0; place < page_size; ++place) {
    if (other.entries[place]) entries[place] = std::make_unique<Entry>(*other.entries[place]);
  }
}

Entry& JobTable::add(JobId job) {
  std::unique_ptr<Entry>& entry = pages_[page_of(job)]->entries[place_of(job)];
  ensure(!entry, "each job has an id of its own");
  entry = std::make_unique<Entry>();
  ++size_;
  return *entry;
}

void JobTable::erase(JobId job) {
  auto& entries = pages_.at(page_of(job))->entries;
  entries[place_of(job)].reset();
  --size_;
  if (std::ranges::all_of(entries, [](const auto& entry) { return !entry; })) pages_.erase(page_of(job));
}

const Entry& JobTable::at(JobId job) const {
  const Entry* entry = find(job);
  if (entry == nullptr) throw std::out_of_range{"the engine has no such job"};
  return *entry;
}

std::vector<const Job*> JobTable::jobs() const {
  std::vector<std::uint64_t> in_order;
  in_order.reserve(pages_.size());
  for (const auto& [key, page] : pages_) in_order.push_back(key);
  std::ranges::sort(in_order);
  std::vector<const Job*> all;
  all.reserve(size_);
  for (const std::uint64_t key : in_order) {
    for (const std::unique_ptr<Entry>& entry : pages_.at(key)->entries) {
      if (entry) all.push_back(entry->job.get());
    }
  }
  return all;
}

}  // namespace allot::engine
