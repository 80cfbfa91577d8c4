#include "slurm_output/sinfo.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "formats/values.hpp"
#include "slurm_output/json.hpp"

namespace allot::slurm {
namespace {

/// sinfo marks the default partition with '*', and the least value of unlike nodes with '+'.
std::string_view unmarked(std::string_view text) { return text.substr(0, text.find_last_not_of("*+") + 1); }

std::int64_t parse_cpu_count(std::string_view text) {
  return is_absent(text) ? 0 : parse_integer(ungrouped(unmarked(text)), 0, max_gpus);
}

Bytes parse_size(std::string_view text) { return parse_memory(ungrouped(unmarked(text))); }

/// sinfo prints every count, and cuts a list to its field without a mark.
Gres parse_listed_gres(std::string_view text) {
  for (const std::string_view item : split(text, ",")) {
    const std::string_view plain = item.substr(0, item.find('('));
    const std::string_view count = plain.substr(plain.rfind(':') + 1);
    if (plain.starts_with("gpu:") && (count.empty() || !std::ranges::all_of(count, absl::ascii_isdigit))) {
      refuse_value(text, fmt::format("has no count, so it may be cut short; export it with -o '{}'", sinfo_columns));
    }
  }
  return parse_gres(text);
}

}  // namespace

std::vector<SinfoNode> read_sinfo(const Source& source) {
  const std::string command = fmt::format("sinfo -aN -o '{}'", sinfo_columns);
  const Source table = is_json(source) ? nodes_as_listing(source) : source;
  Listing listing{table, {"nodelist", "hostnames"}, command};
  if (!listing.has({"gres"})) {
    refuse_at(listing.place(),
              fmt::format("it has no column GRES, so it shows no GPUs; export it with\n  {}", command));
  }
  std::vector<SinfoNode> hosts;
  std::map<std::string, std::size_t> places;
  listing.for_each([&](const Listing::Row& row) {
    SinfoNode alike;
    alike.gres = row.get({"gres"}, parse_listed_gres);
    alike.cpus = row.get({"cpus"}, parse_cpu_count);
    alike.memory = row.get({"memory"}, parse_size);
    for (std::string& name : row.get({"nodelist", "hostnames"}, [](auto text) { return expand_nodes(text); })) {
      const auto [place, is_new] = places.try_emplace(name, hosts.size());
      if (is_new) hosts.emplace_back(alike).name = std::move(name);
      if (std::ssize(hosts) > max_nodes) throw BadInput{fmt::format("there are more than {} nodes", max_nodes)};
      for (const std::string_view partition : split(row.text({"partition"}), ",")) {
        if (!is_absent(partition)) hosts[place->second].partitions.insert(parse_name(unmarked(partition)));
      }
    }
  });
  if (hosts.empty()) refuse_at({source.name}, fmt::format("it has no node; export it with\n  {}", command));
  return hosts;
}

}  // namespace allot::slurm
