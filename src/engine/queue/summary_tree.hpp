// An ordered map in which each subtree has a summary of its values, so that a search can skip what is of no use to it.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace allot::engine {

/// A treap. `Value::merge` makes a value the summary of itself and another.
template <typename Key, typename Value>
class SummaryTree {
 public:
  struct Item {
    Key key;
    Value value;
  };

  [[nodiscard]] bool empty() const { return root_ == none; }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// These two are not for an empty tree.
  [[nodiscard]] const Value& summary() const { return nodes_[root_].summary; }
  [[nodiscard]] const Item& front() const {
    Link link = root_;
    while (nodes_[link].left != none) link = nodes_[link].left;
    return nodes_[link].item;
  }

  /// Null if there is none.
  [[nodiscard]] const Item* after(const Key& key) const {
    const Item* found = nullptr;
    for (Link link = root_; link != none;) {
      const Node& node = nodes_[link];
      if (key < node.item.key) found = &node.item;
      link = key < node.item.key ? node.left : node.right;
    }
    return found;
  }
  [[nodiscard]] const Item* before(const Key& key) const {
    const Item* found = nullptr;
    for (Link link = root_; link != none;) {
      const Node& node = nodes_[link];
      if (node.item.key < key) found = &node.item;
      link = node.item.key < key ? node.right : node.left;
    }
    return found;
  }

  /// The key must be new.
  void insert(const Key& key, const Value& value) {
    if (vacant_ == none) {
      if (nodes_.size() == nodes_.capacity()) nodes_.reserve(nodes_.size() + (nodes_.size() / 4) + 1);
      vacant_ = static_cast<Link>(nodes_.size());
      nodes_.emplace_back();
    }
    const Link link = std::exchange(vacant_, nodes_[vacant_].left);
    nodes_[link] = {{key, value}, value};
    root_ = insert(root_, link);
    ++size_;
  }

  /// The key must be there.
  void erase(const Key& key) {
    root_ = erase(root_, key);
    --size_;
  }

  /// In order, until `visit` says true, the items after `from` whose values pass. It skips a subtree whose summary does
  /// not pass, so a summary must pass whenever one of its values does.
  template <typename Passes, typename Visit>
  [[nodiscard]] bool any_of(const std::optional<Key>& from, const Passes& passes, const Visit& visit) const {
    return any_of(root_, from, passes, visit);
  }

 private:
  using Link = std::uint32_t;
  static constexpr Link none = std::numeric_limits<Link>::max();

  struct Node {
    Item item;
    Value summary;
    Link left = none;  ///< Of a vacant node: the next.
    Link right = none;
  };

  /// Any mixing of its place will do, since the tree's shape changes no answer.
  static std::uint64_t height(Link link) {
    const std::uint64_t mixed = (link + std::uint64_t{1}) * 0x9e3779b97f4a7c15U;
    return (mixed ^ (mixed >> 32U)) * 0xbf58476d1ce4e5b9U;
  }

  Link sum_up(Link link) {
    Node& node = nodes_[link];
    node.summary = node.item.value;
    if (node.left != none) node.summary.merge(nodes_[node.left].summary);
    if (node.right != none) node.summary.merge(nodes_[node.right].summary);
    return link;
  }

  /// Into what comes before the key, and what comes after.
  std::pair<Link, Link> split(Link link, const Key& key) {
    if (link == none) return {none, none};
    Node& node = nodes_[link];
    if (node.item.key < key) {
      const auto [low, high] = split(node.right, key);
      node.right = low;
      return {sum_up(link), high};
    }
    const auto [low, high] = split(node.left, key);
    node.left = high;
    return {low, sum_up(link)};
  }

  Link join(Link low, Link high) {
    if (low == none || high == none) return low == none ? high : low;
    if (height(low) > height(high)) {
      nodes_[low].right = join(nodes_[low].right, high);
      return sum_up(low);
    }
    nodes_[high].left = join(low, nodes_[high].left);
    return sum_up(high);
  }

  Link insert(Link link, Link added) {
    Node& fresh = nodes_[added];
    if (link == none || height(added) > height(link)) {
      std::tie(fresh.left, fresh.right) = split(link, fresh.item.key);
      return sum_up(added);
    }
    Node& node = nodes_[link];
    node.summary.merge(fresh.item.value);
    Link& side = fresh.item.key < node.item.key ? node.left : node.right;
    side = insert(side, added);
    return link;
  }

  Link erase(Link link, const Key& key) {
    Node& node = nodes_.at(link);
    const auto order = key <=> node.item.key;
    if (order == 0) {
      const Link rest = join(node.left, node.right);
      node.left = std::exchange(vacant_, link);
      return rest;
    }
    Link& side = order < 0 ? node.left : node.right;
    side = erase(side, key);
    return sum_up(link);
  }

  template <typename Passes, typename Visit>
  [[nodiscard]] bool any_of(Link link, const std::optional<Key>& from, const Passes& passes, const Visit& visit) const {
    if (link == none) return false;
    const Node& node = nodes_[link];
    if (from && !(*from < node.item.key)) return any_of(node.right, from, passes, visit);
    if ((node.left != none || node.right != none) && !passes(node.summary)) return false;
    return any_of(node.left, from, passes, visit) || (passes(node.item.value) && visit(node.item)) ||
           any_of(node.right, std::nullopt, passes, visit);
  }

  std::vector<Node> nodes_;
  Link root_ = none;
  Link vacant_ = none;
  std::size_t size_ = 0;
};

}  // namespace allot::engine
