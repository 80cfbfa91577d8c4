#include "slurm_output/import/starting_policy.hpp"

#include <algorithm>
#include <cmath>

#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include "formats/values.hpp"
#include "formats/yaml.hpp"

namespace allot::slurm {
namespace {

using Usage = std::map<std::string, GpuTime>;

constexpr double max_share = 1'000'000;

void remove_known(const Account& account, Usage& usage) {
  usage.erase(account.name);
  for (const Account& child : account.children) remove_known(child, usage);
}

/// In Slurm an account's own users compete with its subaccounts. A team with children has no jobs, so those users get a
/// team of their own. An account without a share of its own weighs what its members do.
void make_teams(Account& account, const Usage& usage) {
  for (Account& child : account.children) make_teams(child, usage);
  const bool is_root = account.name == root_account;
  const bool has_jobs = usage.contains(account.name) || (account.shares_of_users > 0 && !is_root);
  const std::int64_t own = std::max<std::int64_t>(account.shares_of_users, 1);
  if (has_jobs && (is_root || !account.children.empty()))
    account.children.push_back({.name = account.name, .share = own});
  if (account.share) return;
  std::int64_t sum = account.children.empty() ? own : 0;
  for (const Account& child : account.children) sum += child.share.value_or(0);
  account.share = sum;
}

class TeamWriter {
 public:
  TeamWriter(const Usage& usage, StartingPolicy& policy) : usage_{&usage}, policy_{&policy} {}

  void write(const std::vector<Account>& siblings, const std::string& parent, std::size_t indent) const {
    double scale = 1;
    for (const Account& account : siblings) scale = std::min(scale, max_share / std::max(weight(account), 1.0));
    for (const Account& account : siblings) {
      const std::string name = absl::StrReplaceAll(account.name, {{"/", "%2f"}});
      const auto line = [&](const std::string& text) {
        policy_->text += fmt::format("{:{}}{}\n", "", indent + 2, text);
      };
      policy_->text += fmt::format("{:{}}{}:{}\n", "", indent, yaml_text(name), remark(account));
      line("share: " + format_thousandths(std::llround(std::ceil(weight(account) * scale * one - 0.01))));
      if (account.limit) line(fmt::format("limit: {}", account.limit->count()));
      if (parent.empty()) line("per_user: {fair_share: true}");
      if (account.children.empty()) {
        line(fmt::format("accounts: [{}]", yaml_text(account.name)));
        policy_->teams[account.name] = parent + name;
      } else {
        line("teams:");
        write(account.children, parent + name + '/', indent + 4);
      }
    }
  }

 private:
  static double weight(const Account& account) { return static_cast<double>(account.share.value_or(1)); }

  [[nodiscard]] std::string remark(const Account& account) const {
    const auto used = usage_->find(account.name);
    if (used == usage_->end() || !account.children.empty()) return "";
    return fmt::format("  # It used {:.1f} GPU-hours.", in_hours(used->second));
  }

  const Usage* usage_;
  StartingPolicy* policy_;
};

/// It is the same whether or not the replay supposes checkpoints, since this policy goes on to govern real jobs.
constexpr std::string_view contract =
    R"(# No stop destroys more than max_loss of a run's work, so a job that does not save is left alone once
# it has run for that long. One with --comment="allot: checkpoints" takes turns after min_runtime. If all your jobs save
# on SIGTERM, say so for them with 'classes: {training: {checkpoints: true}}'.
contract: {min_runtime: 1h, max_loss: 15m}
)";

}  // namespace

StartingPolicy starting_policy(Account root, std::span<const ImportedJob> jobs, const Zone& zone) {
  Usage usage;
  for (const ImportedJob& job : jobs) usage[job.record->account] += job.record->tres.gres.total() * job.duration();
  Usage unknown = usage;
  remove_known(root, unknown);
  for (const auto& [name, used] : unknown) root.children.push_back({.name = name});
  make_teams(root, usage);

  StartingPolicy policy;
  policy.text = fmt::format(
      R"(# A starting policy, from Slurm's accounts. Each key is explained in allot's docs/reference/policy.md.
version: 1
timezone: {}

{}
# A job with a --time of 15 minutes or less goes ahead of the queue.
express: {{min_runtime: 15m, gpus_per_user: 8, gpu_hours_per_day: 8}}

# Slurm's accounts have no guarantees. To try one, give a team that owns nodes 'guarantee: GPUS', and replay again.
teams:
)",
      yaml_text(zone.name()), contract);
  TeamWriter{usage, policy}.write(root.children, "", 2);
  return policy;
}

}  // namespace allot::slurm
