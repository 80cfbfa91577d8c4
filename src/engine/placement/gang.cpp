#include "engine/placement/gang.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

namespace allot::engine {
namespace {

constexpr int most_wrong_turns = 2000;

/// A gang's members on some nodes, while they are seated and taken away again. Kinds and nodes go by their places in
/// the shape and in `nodes`.
class Seating {
 public:
  Seating(const Shape& shape, Nodes nodes, const Space& space)
      : shape_{shape},
        nodes_{nodes},
        space_{space},
        used_(nodes.size()),
        members_(nodes.size()),
        seats_(shape.kinds.size()) {
    for (std::size_t node = 0; node < nodes.size(); ++node) count_seats(node, 1);
  }

  /// False if they cannot all be seated, whatever the search would try.
  [[nodiscard]] bool is_worth_a_search() const {
    Resources missing = shape_.total;
    for (const NodeIndex node : nodes_) {
      if (Resources{}.fits_in(space_[node])) missing = missing.beyond(space_[node]);
    }
    return missing == Resources{} && has_seats_from(0);
  }

  /// Seats all the members of this kind and of those after it, or none.
  bool seat_from(std::size_t kind) {
    if (kind == shape_.kinds.size()) return true;
    return seat_on(fullest_first(kind), kind, shape_.kinds[kind].count, seats_[kind]);
  }

  /// Seats whom it can without looking ahead, and returns the kinds of the others.
  std::vector<const MemberGroup*> seat_some() {
    std::vector<const MemberGroup*> unseated;
    for (std::size_t kind = 0; kind < shape_.kinds.size(); ++kind) {
      int left = shape_.kinds[kind].count;
      for (const std::size_t node : fullest_first(kind)) {
        const int count = std::min(left, seats(kind, node));
        if (count > 0) sit({kind, node, count});
        left -= count;
      }
      if (left > 0) unseated.push_back(&shape_.kinds[kind]);
    }
    return unseated;
  }

  [[nodiscard]] const Resources& used(std::size_t node) const { return used_[node]; }
  [[nodiscard]] bool is_shut(std::size_t node) const { return shape_.one_on_each_node && members_[node] > 0; }

  [[nodiscard]] Placement placement() const {
    std::vector<Group> by_node = groups_;
    std::ranges::sort(by_node, {}, &Group::node);
    Placement placement;
    for (const auto& [kind, node, count] : by_node) {
      if (placement.empty() || placement.back().node != nodes_[node]) {
        placement.push_back({nodes_[node], used_[node], std::vector<int>(shape_.kinds.size())});
      }
      placement.back().members[shape_.kinds[kind].place] = count;
    }
    return placement;
  }

 private:
  /// The members of one kind on one node.
  struct Group {
    std::size_t kind = 0;
    std::size_t node = 0;
    int count = 0;
  };

  [[nodiscard]] Resources free(std::size_t node) const { return space_[nodes_[node]] - used_[node]; }

  [[nodiscard]] int seats(std::size_t kind, std::size_t node) const {
    return is_shut(node) ? 0 : seats_for(shape_, shape_.kinds[kind], nodes_[node], free(node));
  }

  [[nodiscard]] bool has_seats_from(std::size_t first) const {
    for (std::size_t kind = first; kind < shape_.kinds.size(); ++kind) {
      if (seats_[kind] < shape_.kinds[kind].count) return false;
    }
    return true;
  }

  /// The nodes with a seat for the kind. Among equally full ones, those that the gang already has come first.
  [[nodiscard]] std::vector<std::size_t> fullest_first(std::size_t kind) const {
    std::vector<std::size_t> order;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (seats(kind, node) > 0) order.push_back(node);
    }
    std::ranges::sort(
        order, {}, [this](std::size_t node) { return std::tuple{free(node).gpus, members_[node] == 0, nodes_[node]}; });
    return order;
  }

  /// `ahead` is the number of seats for the kind on the nodes of `order`.
  bool seat_on(std::span<const std::size_t> order, std::size_t kind, int left, std::int64_t ahead) {
    if (left == 0) return seat_from(kind + 1);
    for (; ahead >= left; order = order.subspan(1)) {
      const int here = seats(kind, order.front());
      ahead -= here;
      for (int count = std::min(here, left); count > 0 && count + ahead >= left; --count) {
        sit({kind, order.front(), count});
        const bool leaves_room = has_seats_from(kind + 1);
        if (leaves_room && seat_on(order.subspan(1), kind, left - count, ahead)) return true;
        rise();
        if (leaves_room && ++wrong_turns_ > most_wrong_turns) return false;
      }
    }
    return false;
  }

  void sit(const Group& group) {
    groups_.push_back(group);
    book(group.kind, group.node, group.count);
  }

  void rise() {
    book(groups_.back().kind, groups_.back().node, -groups_.back().count);
    groups_.pop_back();
  }

  void book(std::size_t kind, std::size_t node, int count) {
    count_seats(node, -1);
    used_[node] += times(count, shape_.kinds[kind].each);
    members_[node] += count;
    count_seats(node, 1);
  }

  void count_seats(std::size_t node, std::int64_t sign) {
    for (std::size_t kind = 0; kind < seats_.size(); ++kind) seats_[kind] += sign * seats(kind, node);
  }

  const Shape& shape_;
  Nodes nodes_;
  const Space& space_;
  std::vector<Group> groups_;
  // By node.
  std::vector<Resources> used_;
  std::vector<int> members_;
  std::vector<std::int64_t> seats_;  ///< That are left for each kind, if it had them to itself.
  int wrong_turns_ = 0;
};

}  // namespace

int seats_for(const Shape& shape, const MemberGroup& kind, NodeIndex node, const Resources& free) {
  if (kind.allowed[node] == 0 || !kind.each.fits_in(free)) return 0;
  std::int64_t seats = shape.one_on_each_node ? 1 : kind.count;
  const auto bound_by = [&](std::int64_t there, std::int64_t each) {
    if (each > 0 && seats > 1) seats = std::min(seats, there / each);
  };
  bound_by(free.gpus.count(), kind.each.gpus.count());
  bound_by(free.cpus, kind.each.cpus);
  bound_by(free.memory, kind.each.memory);
  bound_by(free.pods, kind.each.pods);
  return static_cast<int>(seats);
}

std::optional<Placement> seat_gang(const Shape& shape, Nodes nodes, const Space& space) {
  Seating seating{shape, nodes, space};
  return seating.is_worth_a_search() && seating.seat_from(0) ? std::optional{seating.placement()} : std::nullopt;
}

bool gang_fits(const Shape& shape, Nodes nodes, const Space& space) {
  Seating seating{shape, nodes, space};
  return seating.is_worth_a_search() && (shape.kinds.size() == 1 || seating.seat_from(0));
}

std::vector<NodeNeed> gang_needs(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space) {
  Seating seating{shape, nodes, space};
  std::vector<NodeNeed> needs;
  for (const MemberGroup* kind : seating.seat_some()) {
    for (std::size_t place = 0; place < nodes.size(); ++place) {
      const NodeIndex node = nodes[place];
      if (kind->allowed[node] == 0 || seating.is_shut(place)) continue;
      const Resources need = seating.used(place) + kind->each;
      if (need.fits_in(layout[node].capacity)) needs.push_back({node, need});
    }
  }
  return needs;
}

}  // namespace allot::engine
