#include "slurm_output/sinfo.hpp"

#include <map>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/values.hpp"
#include "slurm_output/json.hpp"

namespace allot::slurm {
namespace {

/// sinfo marks the default partition with '*', and the least value of unlike nodes with '+'.
std::string_view unmarked(std::string_view text) { return text.substr(0, text.find_last_not_of("*+") + 1); }

std::int64_t parse_cpu_count(std::string_view text) {
  return is_absent(text) ? 0 : parse_integer(unmarked(text), 0, max_gpus);
}

Bytes parse_size(std::string_view text) { return parse_memory(unmarked(text)); }

/// sinfo parts its columns with spaces unless it is told otherwise. None of those that are read here holds one.
Source with_separators(const Source& source) {
  if (source.text.find_first_of("|;\t") != std::string::npos) return source;
  Source table{source.name, ""};
  for (const std::string_view line : split(source.text, "\n")) {
    std::vector<std::string_view> cells = split(line, " ");
    std::erase(cells, "");
    if (table.text.empty() && cells.size() < 2) return source;
    table.text += fmt::format("{}\n", fmt::join(cells, "|"));
  }
  return table;
}

}  // namespace

std::vector<SinfoNode> read_sinfo(const Source& source) {
  const std::string command = fmt::format("sinfo -aN -o '{}'", sinfo_columns);
  const Source table = is_json(source) ? nodes_as_listing(source) : with_separators(source);
  Listing listing{table, {"nodelist", "hostnames"}, command};
  if (!listing.has({"gres"})) {
    refuse_at(listing.place(),
              fmt::format("it has no column GRES, so it shows no GPUs; export it with\n  {}", command));
  }
  std::vector<SinfoNode> hosts;
  std::map<std::string, std::size_t> places;
  listing.for_each([&](const Listing::Row& row) {
    SinfoNode alike;
    alike.gres = row.get({"gres"}, parse_gres);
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
