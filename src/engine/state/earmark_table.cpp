#include "engine/state/earmark_table.hpp"

#include <limits>

namespace allot::engine {

const LiveEarmark* EarmarkTable::find(JobId job) const {
  const Place place = place_of(job);
  return place == all_.size() ? nullptr : &all_[place];
}

Gpus EarmarkTable::firm_under(AccountIndex account) const {
  Gpus total;
  for (const LiveEarmark& one : under(account))
    total += one.ground == LiveEarmark::Ground::starvation ? Gpus{} : one.gpus;
  return total;
}

void EarmarkTable::put(LiveEarmark earmark, const AccountPath& path) {
  const Place place = place_of(earmark.job);
  if (place == all_.size()) {
    jobs_.push_back(earmark.job);
    all_.emplace_back();
    for (const AccountIndex account : path)
      by_account_.emplace(std::ranges::lower_bound(by_account_, std::pair{account, place}), account, place);
  }
  for (const NodeIndex node : all_[place].nodes)
    by_node_.erase(std::ranges::lower_bound(by_node_, std::pair{node, place}));
  for (const NodeIndex node : earmark.nodes)
    by_node_.emplace(std::ranges::lower_bound(by_node_, std::pair{node, place}), node, place);
  all_[place] = std::move(earmark);
  note_change();
}

void EarmarkTable::drop(JobId job) {
  const Place place = place_of(job);
  const auto take_out_of = [place](auto& index) {
    std::erase_if(index, [place](const auto& one) { return one.second == place; });
    for (auto& [key, other] : index) other -= other > place ? 1 : 0;
  };
  take_out_of(by_node_);
  take_out_of(by_account_);
  jobs_.erase(jobs_.begin() + place);
  all_.erase(all_.begin() + place);
  note_change();
}

void EarmarkTable::note_change() {
  ++changes_;
  against_starvation_.clear();
  for (Place place = 0; place < all_.size(); ++place) {
    if (all_[place].ground != LiveEarmark::Ground::starvation) continue;
    const std::size_t before = against_starvation_.size();
    all_[place].bit = before < std::numeric_limits<EarmarkMask>::digits ? EarmarkMask{1} << before : 0;
    against_starvation_.push_back(place);
  }
}

void EarmarkTable::confirm(JobId job) {
  LiveEarmark& earmark = all_[place_of(job)];
  earmark.freed.clear();
  earmark.is_stirred = false;
}

void EarmarkTable::note_freed(NodeIndex node) {
  for (LiveEarmark& earmark : all_) {
    if (earmark.ground != LiveEarmark::Ground::move && !is_left_alone(earmark)) earmark.freed.push_back(node);
  }
}

void EarmarkTable::stir(NodeIndex node) {
  for (const auto& [there, place] : places_at(by_node_, node)) all_[place].is_stirred = true;
}

void EarmarkTable::note_miss(JobId job) {
  LiveEarmark& earmark = all_[place_of(job)];
  earmark.is_stirred |= !std::exchange(earmark.was_missed, true);
}

void EarmarkTable::stir_all() {
  for (LiveEarmark& earmark : all_) earmark.is_stirred = true;
}

}  // namespace allot::engine
