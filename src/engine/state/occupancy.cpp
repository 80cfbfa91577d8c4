#include "engine/state/occupancy.hpp"

#include <utility>

namespace allot::engine {

Occupancy::Occupancy(const Layout& layout)
    : layout_{&layout},
      taken_{layout.nodes().size()},
      taken_gpus_{layout.pools().size()},
      free_now_{layout.empty_rooms()},
      free_soon_{layout.empty_rooms()},
      free_nodes_{layout.pools().size()},
      free_in_domain_{layout.domains().size()},
      runs_on_{layout.nodes().size()},
      tenants_{layout.nodes().size()},
      unclaimed_{layout.empty_rooms()},
      is_stale_{layout.nodes().size()} {
  for (const PoolInfo& pool : layout.pools()) {
    for (const NodeIndex node : pool.nodes) {
      index(node, Side::in);
      set_taken(node, layout[node].node->taken);
    }
  }
}

void Occupancy::book(const LiveRun& run, Side side) {
  for (const Slice& slice : run.placement) {
    note_change(slice.node);
    if (run.phase != Phase::claimed) free_now_[slice.node].book(slice, side);
    if (run.phase != Phase::stopping) use_soon(slice, side);
    if (side == Side::in) runs_on_[slice.node].push_back(run.slot);
    if (side == Side::out) std::erase(runs_on_[slice.node], run.slot);
    book_tenant(run.owner, slice, side);
  }
}

void Occupancy::book_tenant(AccountIndex owner, const Slice& slice, Side side) {
  std::vector<Tenant>& tenants = tenants_[slice.node];
  auto tenant = std::ranges::find(tenants, owner, &Tenant::owner);
  if (tenant == tenants.end()) tenant = tenants.insert(tenant, {owner});
  tenant->runs += static_cast<int>(side);
  tenant->gpus += sign(side) * slice.resources.gpus;
  if (tenant->runs == 0) tenants.erase(tenant);
}

void Occupancy::set_taken(NodeIndex node, const Resources& taken) {
  const Slice more{node, taken - std::exchange(taken_[node], taken)};
  taken_gpus_[(*layout_)[node].pool] += more.resources.gpus;
  free_now_[node].book(more, Side::in);
  use_soon(more, Side::in);
  note_change(node);
}

void Occupancy::note_change(NodeIndex node) {
  if (std::exchange(is_stale_[node], 1) == 0) stale_.push_back(node);
}

void Occupancy::use_soon(const Slice& slice, Side side) {
  index(slice.node, Side::out);
  free_soon_[slice.node].book(slice, side);
  index(slice.node, Side::in);
}

void Occupancy::index(NodeIndex node, Side side) {
  const NodeInfo& info = (*layout_)[node];
  free_nodes_[info.pool].book(info.place, free_soon_[node], side);
  for (const DomainIndex domain : info.domains) free_in_domain_[domain] += sign(side) * free_soon_[node].free.gpus;
}

}  // namespace allot::engine
