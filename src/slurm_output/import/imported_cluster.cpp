#include "slurm_output/import/imported_cluster.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <absl/strings/match.h>
#include <fmt/format.h>

#include "formats/values.hpp"

namespace allot::slurm {
namespace {

/// The most GPUs that were in use at once.
class Peak {
 public:
  void add(Span span, std::int64_t gpus) {
    changes_.emplace_back(span.from, gpus);
    changes_.emplace_back(span.until, -gpus);
    largest_ = std::max(largest_, gpus);
  }

  [[nodiscard]] Gpus gpus() {
    std::ranges::sort(changes_);  // At one instant, runs end before others start.
    std::int64_t in_use = 0;
    for (const auto& [time, change] : changes_) largest_ = std::max(largest_, in_use += change);
    return Gpus{largest_};
  }

 private:
  std::vector<std::pair<Time, std::int64_t>> changes_;
  std::int64_t largest_ = 0;
};

/// What jobs show of a host.
struct Sightings {
  std::set<std::string> partitions;
  std::map<std::string, std::vector<std::pair<Span, std::int64_t>>> by_type;

  [[nodiscard]] Gres gres() const {
    // GPUs without a type count for the first type that was seen.
    const auto typed = by_type.upper_bound("");
    std::map<std::string, Peak> peaks;
    for (const auto& [type, uses] : by_type) {
      Peak& peak = peaks[type.empty() && typed != by_type.end() ? typed->first : type];
      for (const auto& [span, gpus] : uses) peak.add(span, gpus);
    }
    Gres found;
    for (auto& [type, peak] : peaks) found.gpus.push_back({type, peak.gpus(), {}});
    std::erase_if(found.gpus, [](const GpusOfType& gpus) { return gpus.count == Gpus{}; });
    return found;
  }
};

std::int64_t divided_up(std::int64_t amount, std::int64_t parts) { return (amount + parts - 1) / parts; }

std::string first_partition(const SacctRecord& record) {
  return record.partition.substr(0, record.partition.find(','));
}

/// Stands for a node of the record's partition, where sacct names none.
std::string made_up_name(const SacctRecord& record, std::int64_t number) {
  const std::string partition = first_partition(record);
  const std::string type = record.tres.gres.type();
  std::string name =
      fmt::format("{:.100}{}{:.100}-{}", partition.empty() ? "node" : partition, type.empty() ? "" : "-", type, number);
  std::ranges::replace(name, ' ', '-');
  return name;
}

/// The GPUs that a job had on a host, as far as is known.
const GpusOfType* gpus_used(const SinfoNode& host, const SacctRecord& record) {
  const std::vector<GpusOfType>& all = host.gres.gpus;
  if (all.size() == 1) return &all.front();
  const std::string type = record.tres.gres.type();
  const auto found =
      std::ranges::find_if(all, [&](const auto& some) { return absl::EqualsIgnoreCase(some.type, type); });
  return found == all.end() ? nullptr : &*found;
}

/// Empty unless it is the same on all of them.
std::string model_used(std::span<const SinfoNode* const> hosts, const SacctRecord& record) {
  std::set<std::string> models;
  for (const SinfoNode* host : hosts) {
    const GpusOfType* used = gpus_used(*host, record);
    models.insert(used == nullptr ? "" : used->type);
  }
  return models.size() == 1 ? *models.begin() : "";
}

/// The most that a job can have of CPUs or memory, if each of its GPUs has the same.
std::int64_t within(std::int64_t asked, std::int64_t of_host, Gpus job, Gpus on_host) {
  if (of_host == 0 || on_host == Gpus{}) return asked;
  const auto most =
      static_cast<double>(of_host) * static_cast<double>(job.count()) / static_cast<double>(on_host.count());
  return most < static_cast<double>(asked) ? static_cast<std::int64_t>(most) : asked;
}

}  // namespace

ImportedCluster::ImportedCluster(std::vector<SinfoNode> listed, std::span<const ImportedJob> jobs, Remarks& remarks) {
  std::set<std::string_view> used;
  for (const ImportedJob& job : jobs) {
    if (job.record->tres.gres.gpus.empty()) used.insert(job.record->nodes.begin(), job.record->nodes.end());
  }
  for (SinfoNode& host : listed) {
    if (!host.gres.gpus.empty() || used.contains(host.name)) add(std::move(host));
  }
  const bool has_sinfo = !hosts_.empty();
  if (has_sinfo) {
    note_unused(jobs, remarks);
  } else {
    remarks.notes.push_back(fmt::format(
        "{}, so each node has the most GPUs that jobs had on it at once, and any number of CPUs. --sinfo gives the "
        "real ones.",
        listed.empty() ? "There is no sinfo" : "sinfo shows no GPUs"));
  }
  const std::size_t known = hosts_.size();
  add_unlisted(jobs);
  if (has_sinfo && hosts_.size() > known) {
    std::vector<std::string> names;
    for (const SinfoNode& host : std::span{hosts_}.subspan(known)) names.push_back(host.name);
    remarks.notes.push_back(
        fmt::format("Jobs had GPUs on {:.200}, where sinfo shows none. They are there for the whole replay, which "
                    "flatters it if other nodes took their place.",
                    compress_nodes(names)));
  }
  if (!has_sinfo) add_unnamed(jobs, remarks);
  find_pools();
}

void ImportedCluster::add(SinfoNode host) {
  if (places_.try_emplace(host.name, hosts_.size()).second) hosts_.push_back(std::move(host));
}

void ImportedCluster::add_unlisted(std::span<const ImportedJob> jobs) {
  std::map<std::pair<std::size_t, std::string>, Sightings> seen;  // Short names first, so that n9 comes before n10.
  for (const ImportedJob& job : jobs) {
    for (const ImportedRun& run : job.runs) {
      const std::vector<std::string>& nodes = run.record->nodes;
      for (std::int64_t at = 0; at < std::ssize(nodes); ++at) {
        if (places_.contains(nodes[at])) continue;
        Sightings& host = seen[{nodes[at].size(), nodes[at]}];
        if (!run.record->partition.empty()) host.partitions.insert(first_partition(*run.record));
        // A job of several types on several nodes does not show which had which.
        const Gres& gres = run.record->tres.gres;
        const GpusOfType all{gres.type(), gres.total(), {}};
        for (const GpusOfType& gpus : nodes.size() == 1 ? std::span{gres.gpus} : std::span{&all, 1}) {
          host.by_type[gpus.type].emplace_back(run.span, divided_up(gpus.count.count() - at, std::ssize(nodes)));
        }
      }
    }
  }
  for (auto& [key, sightings] : seen) {
    SinfoNode host;
    host.name = key.second;
    host.gres = sightings.gres();
    host.partitions = std::move(sightings.partitions);
    add(std::move(host));
  }
}

void ImportedCluster::add_unnamed(std::span<const ImportedJob> jobs, Remarks& remarks) {
  struct Group {
    const SacctRecord* example = nullptr;
    Peak peak;
    std::int64_t node_size = 0;
    std::int64_t widest = 1;
  };
  std::map<std::string, Group> groups;
  for (const ImportedJob& job : jobs) {
    if (!job.record->nodes.empty()) continue;
    const Tres& tres = job.record->tres;
    Group& group = groups[made_up_name(*job.record, 1)];
    group.example = job.record;
    group.node_size = std::max(group.node_size, divided_up(tres.gres.total().count(), tres.nodes));
    group.widest = std::max(group.widest, tres.nodes);
    for (const ImportedRun& run : job.runs) group.peak.add(run.span, tres.gres.total().count());
  }
  for (auto& [name, group] : groups) {
    SinfoNode host;
    if (!group.example->partition.empty()) host.partitions = {first_partition(*group.example)};
    if (group.node_size > 0) host.gres.gpus.push_back({group.example->tres.gres.type(), Gpus{group.node_size}, {}});
    const std::int64_t count =
        std::max(group.widest, divided_up(group.peak.gpus().count(), std::max<std::int64_t>(group.node_size, 1)));
    if (std::ssize(hosts_) + count > max_nodes)
      throw BadInput{fmt::format("the jobs need more than {} nodes", max_nodes)};
    for (std::int64_t number = 1; number <= count; ++number) {
      host.name = made_up_name(*group.example, number);
      add(host);
    }
  }
  if (!groups.empty()) {
    remarks.notes.emplace_back(
        "Jobs have no NodeList, so nodes are made up: the fewest that hold all that ran at once.");
  }
}

void ImportedCluster::note_unused(std::span<const ImportedJob> jobs, Remarks& remarks) const {
  std::set<std::string_view> used;
  for (const ImportedJob& job : jobs) {
    for (const ImportedRun& run : job.runs) used.insert(run.record->nodes.begin(), run.record->nodes.end());
  }
  std::vector<std::string> unused;
  for (const SinfoNode& host : hosts_) {
    if (!used.contains(host.name)) unused.push_back(host.name);
  }
  if (used.empty() || unused.empty()) return;
  remarks.notes.push_back(fmt::format(
      "No job ran on {:.200}. Take a node that was down, reserved or not yet bought out of the cluster's file, or it "
      "flatters the replay.",
      compress_nodes(unused)));
}

/// A node has one pool, so partitions that share a node make one. It has the name of the largest.
void ImportedCluster::find_pools() {
  std::map<std::string, std::int64_t> sizes;
  for (const SinfoNode& host : hosts_) {
    for (const std::string& partition : host.partitions) {
      pools_[partition] = partition;
      ++sizes[partition];
    }
  }
  for (const SinfoNode& host : hosts_) {
    for (const std::string& partition : host.partitions) {
      std::string kept = pool_of(host);
      std::string merged = pools_[partition];
      if (kept == merged) continue;
      if (sizes[merged] > sizes[kept]) std::swap(kept, merged);
      for (auto& [other, pool] : pools_) {
        if (pool == merged) pool = kept;
      }
    }
  }
}

std::string ImportedCluster::pool_of(const SinfoNode& host) const {
  return host.partitions.empty() ? std::string{default_pool} : pools_.at(*host.partitions.begin());
}

std::vector<const SinfoNode*> ImportedCluster::hosts_of(const SacctRecord& record) const {
  std::vector<const SinfoNode*> hosts;
  hosts.reserve(record.nodes.size());
  for (const std::string& name : record.nodes) hosts.push_back(&hosts_[places_.at(name)]);
  return hosts;
}

Cluster ImportedCluster::cluster() const {
  Cluster cluster;
  for (const SinfoNode& host : hosts_) {
    Node node;
    node.name = host.name;
    node.pool = pool_of(host);
    if (host.cpus > 0) node.capacity.cpus = host.cpus * one;
    if (host.memory > 0) node.capacity.memory = host.memory;
    if (host.gres.gpus.empty()) cluster.nodes.push_back(node);
    for (const GpusOfType& gpus : host.gres.gpus) {
      node.model = gpus.type;
      node.capacity.gpus = gpus.count;
      if (host.gres.gpus.size() > 1) node.name = fmt::format("{}:{}", host.name, gpus.type.empty() ? "gpu" : gpus.type);
      cluster.nodes.push_back(node);
    }
  }
  return cluster;
}

JobRequest ImportedCluster::request_of(const ImportedJob& job, Remarks& remarks) const {
  const SacctRecord& record = *job.record;
  const std::vector<const SinfoNode*> hosts = hosts_of(record);
  const Gpus gpus = record.tres.gres.total();
  JobRequest request;
  request.resources = {gpus, record.tres.cpus * one, record.tres.memory};

  std::set<std::string> pools;
  for (const SinfoNode* host : hosts) pools.insert(pool_of(*host));
  if (const auto own = pools_.find(first_partition(record)); hosts.empty() && own != pools_.end())
    pools = {own->second};
  request.pools.edit().assign(pools.begin(), pools.end());

  std::string model = model_used(hosts, record);
  if (hosts.empty()) {
    const auto has_type = [&](const SinfoNode& host) { return host.gres.type() == record.tres.gres.type(); };
    if (std::ranges::any_of(hosts_, has_type)) model = record.tres.gres.type();
  }
  if (!model.empty()) request.gpu_models = {model};

  const Gpus part{gpus.count() / record.tres.nodes};
  const bool is_even = gpus.count() % record.tres.nodes == 0 &&
                       std::ranges::all_of(hosts, [&](const SinfoNode* host) { return part <= host->gres.total(); });
  if (record.tres.nodes > 1 && is_even) request.nodes = static_cast<int>(record.tres.nodes);
  if (record.tres.nodes > 1 && !is_even)
    remarks.adapted.add("had unequal parts on their nodes: packed onto the fewest", job.id);

  const Resources asked = request.resources;
  for (const SinfoNode* host : hosts) {
    const Gpus on_host = is_even ? part : std::min(gpus, host->gres.total());
    request.resources.cpus = within(request.resources.cpus, host->cpus * one, gpus, on_host);
    request.resources.memory = within(request.resources.memory, host->memory, gpus, on_host);
  }
  if (request.resources != asked)
    remarks.adapted.add("had more CPUs or memory than their nodes have now: cut to fit", job.id);
  return request;
}

}  // namespace allot::slurm
