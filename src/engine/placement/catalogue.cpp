#include "engine/placement/catalogue.hpp"

#include <algorithm>
#include <utility>

namespace allot::engine {
namespace {

/// The same requests come again and again, so the catalogue keeps some that no job has.
constexpr std::size_t kept_unused = 1024;

Resources without_cpus_and_memory(Resources resources) {
  resources.cpus = resources.memory = 0;
  return resources;
}

}  // namespace

const Choices::InPool* Choices::in(PoolIndex pool) const {
  const auto found = std::ranges::find(pools, pool, &InPool::pool);
  return found == pools.end() ? nullptr : &*found;
}

ChoicesIndex Catalogue::find(const Layout& layout, const JobRequest& request, Topology topology) {
  const Resources total = without_cpus_and_memory(request.resources);
  SparseVector<Members> members = request.members;
  // Those that are alike and lie one on each node are placed as equal parts of the job's total.
  if (members.size() == 1 && (members[0].count == 1 || request.nodes))
    members[0].each = without_cpus_and_memory(members[0].each);
  const SparseString within = topology == Topology::kept ? request.within : SparseString{};
  const std::optional<int> segment = within.empty() ? std::nullopt : request.segment;
  const auto key = std::tie(total, request.nodes, request.pools, request.gpu_models, request.gpu_memory, request.data,
                            request.choice, std::as_const(members), within, segment);
  if (const auto found = known_.find(key); found != known_.end()) return found->second;

  if (vacant_.empty()) vacant_.push_back(rows_.add({}));
  const ChoicesIndex index = vacant_.back();
  vacant_.pop_back();
  rows_[index].choices = choices_for(layout, known_.emplace(key, index).first->first);
  return index;
}

std::shared_ptr<const Choices> Catalogue::choices_for(const Layout& layout, const Key& key) {
  JobRequest request;
  std::tie(request.resources, request.nodes, request.pools, request.gpu_models, request.gpu_memory, request.data,
           request.choice, request.members, request.within, request.segment) = key;
  Choices choices{shapes_for(layout, request)};
  for (const Shape& shape : choices.shapes) {
    auto known = std::ranges::find(choices.pools, shape.pool, &Choices::InPool::pool);
    if (known == choices.pools.end()) known = choices.pools.insert(known, {shape.pool, shape.smallest_part});
    known->smallest_part = std::min(known->smallest_part, shape.smallest_part);
    known->kinds |= shape.allowed->kinds();
    known->is_gang |= shape.spread == Spread::gang;
    known->most_nodes = std::max(known->most_nodes, shape.most_nodes);
  }
  return std::make_shared<const Choices>(std::move(choices));
}

void Catalogue::tidy() {
  if (known_.size() >= (2 * in_use_) + kept_unused) forget_unused();
}

void Catalogue::forget_unused() {
  for (auto known = known_.begin(); known != known_.end();) {
    Row& row = rows_[known->second];
    if (row.jobs == 0) {
      row.choices.reset();
      vacant_.push_back(known->second);
    }
    known = row.jobs == 0 ? known_.erase(known) : std::next(known);
  }
  in_use_ = known_.size();
}

std::optional<Catalogue> Catalogue::on(const Layout& layout) const {
  Catalogue other = *this;
  other.forget_unused();
  for (const auto& [key, index] : other.known_) {
    other.rows_[index].choices = choices_for(layout, key);
    constexpr auto pool = &Choices::InPool::pool;
    if (!std::ranges::equal(other[index].pools, (*this)[index].pools, {}, pool, pool)) return std::nullopt;
  }
  return other;
}

}  // namespace allot::engine
