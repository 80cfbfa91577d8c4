#include "engine/placement/gang.hpp"

#include <algorithm>
#include <span>
#include <tuple>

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
        seats_(shape.groups.size()) {
    for (std::size_t node = 0; node < nodes.size(); ++node) count_seats(node, 1);
  }

  /// False if they cannot all be seated, whatever the search would try.
  [[nodiscard]] bool is_worth_a_search() const {
    Resources missing = shape_.total;
    for (const NodeIndex node : nodes_) {
      if (!space_[node].is_overfull()) missing = missing.beyond(space_[node].free);
    }
    return missing == Resources{} && has_seats_from(0);
  }

  /// Seats all the members of this kind and of those after it, or none.
  bool seat_from(std::size_t group) {
    if (group == shape_.groups.size()) return true;
    return seat_on(fullest_first(group), group, shape_.groups[group].count, seats_[group]);
  }

  /// Seats whom it can without looking ahead, and returns the kinds of the others.
  std::vector<const MemberGroup*> seat_some() {
    std::vector<const MemberGroup*> unseated;
    for (std::size_t group = 0; group < shape_.groups.size(); ++group) {
      int left = shape_.groups[group].count;
      for (const std::size_t node : fullest_first(group)) {
        const int count = std::min(left, seats(group, node));
        if (count > 0) sit({group, node, count});
        left -= count;
      }
      if (left > 0) unseated.push_back(&shape_.groups[group]);
    }
    return unseated;
  }

  [[nodiscard]] const Resources& used(std::size_t node) const { return used_[node]; }
  [[nodiscard]] bool is_shut(std::size_t node) const { return shape_.one_on_each_node && members_[node] > 0; }

  [[nodiscard]] Placement placement() const {
    std::vector<Seated> by_node = seated_;
    std::ranges::sort(by_node, {}, &Seated::node);
    Placement placement;
    for (const auto& [group, node, count] : by_node) {
      if (placement.empty() || placement.back().node != nodes_[node]) {
        placement.push_back({nodes_[node], used_[node], std::vector<int>(shape_.groups.size())});
      }
      placement.back().members[shape_.groups[group].place] = count;
    }
    return placement;
  }

 private:
  /// The members of one kind on one node.
  struct Seated {
    std::size_t group = 0;
    std::size_t node = 0;
    int count = 0;
  };

  [[nodiscard]] Resources free(std::size_t node) const { return space_[nodes_[node]].free - used_[node]; }

  [[nodiscard]] int seats(std::size_t group, std::size_t node) const {
    return is_shut(node) ? 0 : seats_for(shape_, shape_.groups[group], nodes_[node], free(node));
  }

  [[nodiscard]] bool has_seats_from(std::size_t first) const {
    for (std::size_t group = first; group < shape_.groups.size(); ++group) {
      if (seats_[group] < shape_.groups[group].count) return false;
    }
    return true;
  }

  /// The nodes with a seat for the kind. Among equally full ones, those that the gang already has come first.
  [[nodiscard]] std::vector<std::size_t> fullest_first(std::size_t group) const {
    std::vector<std::size_t> order;
    for (std::size_t node = 0; node < nodes_.size(); ++node) {
      if (seats(group, node) > 0) order.push_back(node);
    }
    std::ranges::sort(order, {},
                      [this](std::size_t node) { return std::tuple{free(node).gpus, members_[node] == 0, node}; });
    return order;
  }

  /// `ahead` is the number of seats for the kind on the nodes of `order`.
  bool seat_on(std::span<const std::size_t> order, std::size_t group, int left, std::int64_t ahead) {
    if (left == 0) return seat_from(group + 1);
    for (; ahead >= left; order = order.subspan(1)) {
      const int here = seats(group, order.front());
      ahead -= here;
      for (int count = std::min(here, left); count > 0 && count + ahead >= left; --count) {
        sit({group, order.front(), count});
        const bool leaves_room = has_seats_from(group + 1);
        if (leaves_room && seat_on(order.subspan(1), group, left - count, ahead)) return true;
        rise();
        if (leaves_room && ++wrong_turns_ > most_wrong_turns) return false;
      }
    }
    return false;
  }

  void sit(const Seated& seated) {
    seated_.push_back(seated);
    book(seated.group, seated.node, seated.count);
  }

  void rise() {
    book(seated_.back().group, seated_.back().node, -seated_.back().count);
    seated_.pop_back();
  }

  void book(std::size_t group, std::size_t node, int count) {
    count_seats(node, -1);
    used_[node].add(count, shape_.groups[group].each);
    members_[node] += count;
    count_seats(node, 1);
  }

  void count_seats(std::size_t node, std::int64_t sign) {
    for (std::size_t group = 0; group < seats_.size(); ++group) seats_[group] += sign * seats(group, node);
  }

  const Shape& shape_;
  Nodes nodes_;
  const Space& space_;
  std::vector<Seated> seated_;
  // By node.
  std::vector<Resources> used_;
  std::vector<int> members_;
  std::vector<std::int64_t> seats_;  ///< That are left for each kind, if it had them to itself.
  int wrong_turns_ = 0;
};

}  // namespace

int seats_for(const Shape& shape, const MemberGroup& group, NodeIndex node, const Resources& free) {
  if (!group.allowed->contains(node) || !group.each.fits_in(free)) return 0;
  std::int64_t seats = shape.one_on_each_node ? 1 : group.count;
  const auto bound_by = [&](std::int64_t there, std::int64_t each) {
    if (each > 0 && seats > 1) seats = std::min(seats, there / each);
  };
  bound_by(free.gpus.count(), group.each.gpus.count());
  bound_by(free.cpus, group.each.cpus);
  bound_by(free.memory, group.each.memory);
  bound_by(free.pods, group.each.pods);
  for (const auto& [name, each] : group.each.named.all()) bound_by(free.named.of(name), each);
  return static_cast<int>(seats);
}

std::optional<Placement> seat_gang(const Shape& shape, Nodes nodes, const Space& space) {
  Seating seating{shape, nodes, space};
  return seating.is_worth_a_search() && seating.seat_from(0) ? std::optional{seating.placement()} : std::nullopt;
}

bool gang_fits(const Shape& shape, Nodes nodes, const Space& space) {
  Seating seating{shape, nodes, space};
  return seating.is_worth_a_search() && (shape.groups.size() == 1 || seating.seat_from(0));
}

std::vector<NodeNeed> gang_needs(const Layout& layout, const Shape& shape, Nodes nodes, const Space& space) {
  Seating seating{shape, nodes, space};
  std::vector<NodeNeed> needs;
  for (const MemberGroup* group : seating.seat_some()) {
    for (std::size_t place = 0; place < nodes.size(); ++place) {
      const NodeIndex node = nodes[place];
      if (!group->allowed->contains(node) || seating.is_shut(place)) continue;
      const Resources need = seating.used(place) + group->each;
      if (need.fits_in(layout[node].capacity)) needs.push_back({node, need});
    }
  }
  return needs;
}

}  // namespace allot::engine
