#include "slurm_output/accounts.hpp"

#include <limits>
#include <map>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/core.h>

#include "formats/text.hpp"
#include "formats/values.hpp"

namespace allot::slurm {
namespace {

using Row = Listing::Row;

/// A policy may be 64 levels deep, and each team takes two.
constexpr std::size_t max_depth = 24;

std::string parse_account(std::string_view text) { return text.empty() ? "" : absl::AsciiStrToLower(parse_name(text)); }

std::optional<std::int64_t> parse_share(std::string_view text) {
  if (text.empty()) return 1;
  if (absl::AsciiStrToLower(std::string{text}) == "parent") return std::nullopt;
  const std::int64_t share = parse_integer(ungrouped(text), 0, std::numeric_limits<std::uint32_t>::max());
  // The number that stands for "parent" in the database.
  return share == std::numeric_limits<std::int32_t>::max() ? std::nullopt : std::optional{share};
}

std::optional<Gpus> parse_limit(std::string_view tres) {
  constexpr std::string_view key = "gres/gpu=";
  for (const std::string_view item : split(tres, ",")) {
    if (item.starts_with(key)) return parse_gpus(item.substr(key.size()));
  }
  return std::nullopt;
}

class Tree {
 public:
  void add(const Row& row) {
    const std::string name = row.get({"account"}, parse_account);
    if (name.empty()) throw BadInput{"this row has no account"};
    const std::optional<std::int64_t> share = row.get({"share", "rawshares", "shares", "fairshare"}, parse_share);
    Entry& entry = entries_[name];
    entry.account.name = name;
    if (const std::string_view user = row.text({"user"}); !user.empty()) {
      entry.users[std::string{user}] = share.value_or(1);  // A user may have a row for each partition.
      return;
    }
    entry.account.share = share;
    entry.account.limit = row.get({"grptres"}, parse_limit);
    const std::string above = parent_by_indent(name, row.raw("account").find_first_not_of(' '));
    const std::string named = row.get({"parentname", "parname"}, parse_account);
    entry.parent = named.empty() ? above : named;
  }

  Account finish() && {
    const std::string root{root_account};
    entries_[root].account.name = root;
    for (const auto& [name, entry] : entries_) {
      if (name != root) children_[entries_.contains(entry.parent) ? entry.parent : root].push_back(name);
    }
    Account tree = take(root, 0);
    if (!entries_.empty()) {
      throw BadInput{
          fmt::format("the parents of the account {} go round in a circle", in_quotes(entries_.begin()->first))};
    }
    return tree;
  }

 private:
  struct Entry {
    Account account;
    std::string parent;
    std::map<std::string, std::int64_t> users;
  };

  /// sshare names no parents, and shows the tree by indenting.
  std::string parent_by_indent(const std::string& name, std::size_t indent) {
    while (!lineage_.empty() && lineage_.back().first >= indent) lineage_.pop_back();
    std::string parent = lineage_.empty() ? "" : lineage_.back().second;
    lineage_.emplace_back(indent, name);
    return parent;
  }

  Account take(const std::string& name, std::size_t depth) {
    if (depth > max_depth) throw BadInput{fmt::format("its accounts are more than {} levels deep", max_depth)};
    Entry entry = std::move(entries_.extract(name).mapped());
    for (const auto& [user, share] : entry.users) entry.account.shares_of_users += share;
    for (const std::string& child : children_[name]) entry.account.children.push_back(take(child, depth + 1));
    return std::move(entry.account);
  }

  std::map<std::string, Entry> entries_;
  std::map<std::string, std::vector<std::string>> children_;
  std::vector<std::pair<std::size_t, std::string>> lineage_;
};

}  // namespace

Account read_accounts(const Source& source, std::string_view cluster) {
  const std::string command = fmt::format("sacctmgr -P show associations {}", sacctmgr_columns);
  Listing listing{source, {"account"}, command};
  if (!listing.has({"share", "rawshares", "shares", "fairshare"})) {
    refuse_at(listing.place(), fmt::format("it has no column Share or RawShares; export it with\n  {}", command));
  }
  Tree tree;
  std::string chosen{cluster};
  bool has_rows = false;
  listing.for_each([&](const Row& row) {
    const std::string own{row.text({"cluster"})};
    if (chosen.empty()) chosen = own;
    if (own.empty() || absl::EqualsIgnoreCase(own, chosen)) {
      tree.add(row);
      has_rows = true;
    } else if (cluster.empty()) {
      throw BadInput{fmt::format("this is a second cluster, {}; export one, by adding cluster=NAME", in_quotes(own))};
    }
  });
  if (!has_rows) {
    refuse_at({source.name},
              cluster.empty() ? "it has no account" : "it has no account of the cluster " + in_quotes(cluster));
  }
  try {
    return std::move(tree).finish();
  } catch (const BadInput& mistake) {
    refuse_at({source.name}, mistake.what());
  }
}

}  // namespace allot::slurm
