#include "reports/inventory/supply.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <tuple>
#include <utility>

namespace allot {
namespace {

/// Only the next ten years count, which keeps GPUs times time within 64 bits.
constexpr Duration furthest = std::chrono::days{3653};

/// Smaller GPUs come first, so that a need which any will do for takes those.
auto likeness_of(const Node& node) { return std::tie(node.gpu_memory, node.model, node.data); }

/// `outages` are in order of their starts, and may overlap.
Duration uptime_in(Span span, const std::vector<Span>& outages) {
  Duration up{};
  for (const Span& outage : outages) {
    up += std::clamp(outage.from, span.from, span.until) - span.from;
    span.from = std::clamp(outage.until, span.from, span.until);
  }
  return up + (span.until - span.from);
}

}  // namespace

bool is_on_its_side(const Need& need, const Node& node) {
  return need.data.empty() ? node.data.empty() : std::ranges::count(node.data, need.data) > 0;
}

bool has_its_model(const Need& need, const Node& node) {
  return need.gpu_models.empty() || std::ranges::count(need.gpu_models, node.model) > 0;
}

bool suits(const Need& need, const Node& node) {
  return is_on_its_side(need, node) && has_its_model(need, node) && node.gpu_memory >= need.gpu_memory;
}

Supply::Supply(const Cluster& cluster, const std::vector<Need>& needs, Time now) {
  std::set<Time> dates;
  for (const Need& need : needs) {
    for (const Time date : {need.from.value_or(now), need.deadline}) dates.insert(std::min(date, now + furthest));
  }
  for (Time from = now; const Time date : dates) {
    if (date > now) stretches_.push_back({.span = {std::exchange(from, date), date}});
  }

  std::vector<Node> nodes = cluster.nodes;
  std::erase_if(nodes, [](const Node& node) { return node.capacity.gpus == Gpus{}; });
  std::ranges::stable_sort(nodes, {}, likeness_of);
  auto outages = outages_by_node(cluster.outages);
  for (const Node& node : nodes) {
    if (stocks_.empty() || likeness_of(stocks_.back().like) != likeness_of(node)) stocks_.push_back({.like = node});
    stocks_.back().gpus += node.capacity.gpus;
    const std::vector<Span>& down = outages[node.name];
    for (Stretch& stretch : stretches_) {
      stretch.lots.resize(stocks_.size());
      stretch.lots.back().time += node.capacity.gpus * uptime_in(stretch.span, down);
    }
  }
  for (Stretch& stretch : stretches_) {
    for (Lot& lot : stretch.lots) {
      lot.vertex = network_.add_vertex();
      lot.outlet = network_.add_edge(lot.vertex, FlowNetwork::sink, lot.time.count());
    }
  }
}

std::vector<std::size_t> Supply::stocks_for(const Need& need) const {
  std::vector<std::size_t> suitable;
  for (std::size_t stock = 0; stock < stocks_.size(); ++stock) {
    if (suits(need, stocks_[stock].like)) suitable.push_back(stock);
  }
  return suitable;
}

Gpus Supply::gpus_for(const Need& need) const {
  Gpus total;
  for (const std::size_t stock : stocks_for(need)) total += stocks_[stock].gpus;
  return total;
}

GpuTime Supply::time_for(const Need& need) const {
  GpuTime total{};
  for (const std::size_t stock : stocks_for(need)) {
    for (const Stretch& stretch : stretches_) total += stretch.serves(need) ? stretch.lots[stock].time : GpuTime{};
  }
  return total;
}

Supply::Draw Supply::draw(const Need& need, GpuTime wanted) {
  Draw draw{.source = network_.add_vertex()};
  const std::vector<std::size_t> suitable = stocks_for(need);
  for (const Stretch& stretch : stretches_) {
    if (!stretch.serves(need)) continue;
    const FlowNetwork::Vertex during = network_.add_vertex();
    GpuTime most{};
    for (const std::size_t stock : suitable) {
      network_.add_edge(during, stretch.lots[stock].vertex, never.time_since_epoch().count());
      most += stretch.lots[stock].time;
    }
    const GpuTime pace = need.concurrency ? *need.concurrency * (stretch.span.until - stretch.span.from) : wanted;
    network_.add_edge(draw.source, during, pace.count());
    draw.alone = std::min(draw.alone + std::min(pace, most), wanted);
  }
  draw.got = GpuTime{network_.send(draw.source, draw.alone.count())};
  return draw;
}

std::vector<std::vector<std::size_t>> Supply::rivals_among(const std::vector<Draw>& draws) const {
  std::vector<FlowNetwork::Vertex> crowded;
  for (const Draw& draw : draws) {
    if (draw.got < draw.alone) crowded.push_back(draw.source);
  }
  const std::vector<FlowNetwork::Vertex> first = network_.rivals_of(crowded);
  std::map<FlowNetwork::Vertex, std::vector<std::size_t>> groups;
  for (std::size_t place = 0; place < draws.size(); ++place) groups[first[draws[place].source]].push_back(place);
  groups.erase(FlowNetwork::sink);
  std::vector<std::vector<std::size_t>> rivals;
  rivals.reserve(groups.size());
  for (auto& [source, places] : groups) rivals.push_back(std::move(places));
  return rivals;
}

std::vector<GpuStock> Supply::stocks() const {
  std::vector<GpuStock> stocks = stocks_;
  for (const Stretch& stretch : stretches_) {
    for (std::size_t stock = 0; stock < stocks.size(); ++stock) {
      stocks[stock].time += stretch.lots[stock].time;
      stocks[stock].needed += GpuTime{network_.flow_on(stretch.lots[stock].outlet)};
    }
  }
  return stocks;
}

}  // namespace allot
