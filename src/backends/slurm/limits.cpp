#include "backends/slurm/limits.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "backends/slurm/records.hpp"

namespace allot::slurm {
namespace {

/// What a limit is held against.
enum class Measure : std::uint8_t {
  running,      ///< What all the jobs under it hold.
  per_user,     ///< Likewise, of each user.
  per_account,  ///< Likewise, of each account.
  per_job,
  per_node,
  minutes_left,  ///< Until it is used up.
  minutes,       ///< Of the job's whole time, beside what is used.
};

struct LimitKind {
  std::string_view name;
  std::string_view counts;  ///< Empty for a list of resources.
  Measure measure;
  std::string_view overrides = name;  ///< A QOS's limit replaces this one of an association.
};

constexpr std::string_view jobs = "jobs";
constexpr std::string_view wall = "wall";

constexpr auto limit_kinds = std::to_array<LimitKind>({
    {"GrpJobs", jobs, Measure::running},
    {"GrpTRES", "", Measure::running},
    {"MaxJobs", jobs, Measure::running},
    {"MaxJobsPU", jobs, Measure::per_user, "MaxJobs"},
    {"MaxJobsPA", jobs, Measure::per_account},
    {"MaxTRESPU", "", Measure::per_user},
    {"MaxTRESPA", "", Measure::per_account},
    {"MaxTRESPJ", "", Measure::per_job},
    {"MaxTRESPN", "", Measure::per_node},
    {"MaxWallPJ", wall, Measure::per_job},
    {"GrpWall", wall, Measure::minutes_left},
    {"GrpTRESMins", "", Measure::minutes_left},
    {"GrpTRESRunMins", "", Measure::minutes},
    {"MaxTRESMinsPJ", "", Measure::minutes},
});

/// "8", "8(3)" with what is used, or "N(3)" for no limit.
void add_bound(Limits::Bounds& bounds, const LimitKind& kind, std::string_view counts, std::string_view value) {
  const std::optional<std::int64_t> most = leading_number(value);
  if (!most && !value.empty() && !value.starts_with('N')) {
    throw Failure{fmt::format("scontrol gave '{}' as the limit {}", value, kind.name)};
  }
  if (!most) return;
  Limits::Bound& bound = bounds[{std::string{kind.name}, std::string{counts}}] = {.most = *most};
  const bool is_of_minutes = kind.measure == Measure::minutes_left || kind.measure == Measure::minutes;
  if (const std::size_t open = value.find('('); is_of_minutes && open != std::string_view::npos) {
    bound.used = leading_number(value.substr(open + 1)).value_or(0);
  }
}

/// A QOS repeats its limits for each user and account that has used it, and the first will do.
Limits::Bounds bounds_in(const Record& record) {
  Limits::Bounds bounds;
  for (const LimitKind& kind : limit_kinds) {
    if (!kind.counts.empty()) add_bound(bounds, kind, kind.counts, record[kind.name]);
    for (const std::string& item : kind.counts.empty() ? record.list(kind.name) : Words{}) {
      add_bound(bounds, kind, item.substr(0, item.find('=')), item.substr(item.find('=') + 1));
    }
  }
  return bounds;
}

/// "ada(1000)".
std::string without_number(std::string_view text) { return std::string{text.substr(0, text.find('('))}; }

std::int64_t minutes_of(const Consumer& consumer) {
  return std::chrono::ceil<std::chrono::minutes>(consumer.time.value_or(Duration{})).count();
}

std::int64_t amount_of(const Consumer& consumer, const std::string& counts) {
  if (counts == jobs) return 1;
  if (counts == wall) return minutes_of(consumer);
  const auto found = consumer.tres.find(counts);
  return found == consumer.tres.end() ? 0 : found->second;
}

/// For the measures that other jobs do not change by starting.
bool is_exceeded(const LimitKind& kind, const Limits::Bound& bound, std::int64_t amount, const Consumer& consumer) {
  switch (kind.measure) {
    case Measure::per_node:
      return amount > bound.most * std::max<std::int64_t>(amount_of(consumer, "node"), 1);
    case Measure::minutes_left:
      return bound.used >= bound.most;
    case Measure::minutes:
      return bound.used + (amount * minutes_of(consumer)) > bound.most;
    default:
      return amount > bound.most;
  }
}

void apply_bound(const LimitKind& kind, const std::string& counts, const Limits::Bound& bound,
                 const std::string& holder, const Consumer& consumer, Clearance& clearance) {
  const std::int64_t amount = amount_of(consumer, counts);
  if (amount == 0 && counts != wall) return;
  std::string limit = fmt::format("Slurm's limit {}={}{} of {}", kind.name, kind.counts.empty() ? counts + "=" : "",
                                  bound.most, holder);
  if (kind.measure == Measure::per_user) limit += " for user " + consumer.user;
  if (kind.measure == Measure::per_account) limit += " for account " + consumer.account;
  if (is_exceeded(kind, bound, amount, consumer)) {
    const bool is_spent = bound.used > 0 && kind.measure >= Measure::minutes_left;
    if (clearance.waits_for.empty()) {
      clearance.waits_for =
          is_spent ? "room under " + limit : fmt::format("a change of {}, which it exceeds by itself", limit);
    }
  } else if (kind.measure <= Measure::per_account && counts != "node") {  // Jobs that share a node count it once.
    clearance.draws.push_back({std::move(limit), amount, bound.most});
  }
}

}  // namespace

void Limits::read_associations(std::string_view output, bool are_enforced) {
  for (const Record& record : records_in(output, "UserName")) {
    default_accounts_[without_number(record["UserName"])] = record["DefAccount"];
  }
  for (const Record& record : records_in(output, "ClusterName")) {
    const std::string account{record["Account"]};
    const std::string user = without_number(record["UserName"]);
    associations_[{account, user, std::string{record["Partition"]}}] = are_enforced ? bounds_in(record) : Bounds{};
    if (user.empty()) parents_[account] = without_number(record["ParentAccount"]);
  }
  for (const Record& record : records_in(output, "QOS")) {
    qoses_[without_number(record["QOS"])] = are_enforced ? bounds_in(record) : Bounds{};
  }
}

void Limits::read_licenses(std::string_view output) {
  for (const Record& record : records_in(output, "LicenseName")) {
    licenses_[std::string{record["LicenseName"]}] += record.number("Total").value_or(0);
  }
}

QosTerms QosTerms::ask(const Commands& slurm, const std::string& cluster) {
  const auto rows = [&](const Words& what) {
    Words arguments{"sacctmgr", "--noheader", "--parsable", "show"};
    arguments.insert(arguments.end(), what.begin(), what.end());
    std::vector<Words> all;
    for (const std::string& line : list_in(slurm.ask(arguments), '\n')) all.push_back(absl::StrSplit(line, '|'));
    return all;
  };
  QosTerms terms;
  for (const Words& row : rows({"qos", "format=Name,Flags"})) {
    if (row.size() > 1) terms.flags[row[0]] = row[1];
  }
  for (const Words& row : rows({"association", "cluster=" + cluster, "format=Account,User,DefaultQOS,QOS"})) {
    if (row.size() < 4) continue;
    const Words allowed = list_in(row[3]);
    const std::string usual = allowed.size() == 1 ? allowed.front() : "normal";
    terms.defaults[{row[0], row[1]}] = row[2].empty() ? usual : row[2];
  }
  return terms;
}

bool Limits::may_have_flag(const std::string& qos, std::string_view flag) const {
  if (!qos_terms_ || !qos_terms_->flags.contains(qos)) return !qos.empty();
  return qos_terms_->flags.at(qos).find(flag) != std::string::npos;
}

Words Limits::lineage_of(const std::string& account) const {
  Words lineage;
  for (auto one = parents_.find(account); one != parents_.end() && lineage.size() < parents_.size();
       one = parents_.find(one->second)) {
    lineage.push_back(one->first);
  }
  return lineage;
}

Consumer Limits::consumer_for(const std::string& user, const std::string& account) const {
  Consumer consumer{.user = user, .account = account};
  const auto first = associations_.lower_bound({account, user, ""});
  const bool has_it = first != associations_.end() && get<0>(first->first) == account && get<1>(first->first) == user;
  if (!has_it && default_accounts_.contains(user)) consumer.account = default_accounts_.at(user);
  const std::pair key{consumer.account, user};
  if (qos_terms_ && qos_terms_->defaults.contains(key)) consumer.qos = qos_terms_->defaults.at(key);
  return consumer;
}

/// In the order in which their limits override each other.
std::vector<Limits::Holder> Limits::holders_of(const Consumer& consumer) const {
  std::vector<Holder> holders;
  std::array qoses{consumer.partitions_qos, consumer.qos};
  if (may_have_flag(consumer.qos, "OverPartQOS")) std::ranges::reverse(qoses);
  for (const std::string& qos : qoses) {
    const auto found = qoses_.find(qos);
    if (found != qoses_.end()) holders.push_back({.bounds = &found->second, .name = "QOS " + qos, .is_qos = true});
  }
  auto own = associations_.find({consumer.account, consumer.user, consumer.partition});
  std::string name = fmt::format("user {} in account {}", consumer.user, consumer.account);
  if (own == associations_.end()) {
    own = associations_.find({consumer.account, consumer.user, ""});
  } else if (!consumer.partition.empty()) {
    name += " and partition " + consumer.partition;
  }
  if (own != associations_.end()) holders.push_back({.bounds = &own->second, .name = name});
  for (const std::string& account : lineage_of(consumer.account)) {
    const auto found = associations_.find({account, "", ""});
    if (found == associations_.end()) continue;
    holders.push_back({.bounds = &found->second, .name = "account " + account, .is_ancestor = true});
  }
  return holders;
}

std::optional<Duration> Limits::longest_time(const Consumer& consumer) const {
  for (const Holder& holder : holders_of(consumer)) {
    const auto found = holder.bounds->find({"MaxWallPJ", std::string{wall}});
    if (found != holder.bounds->end() && !holder.is_ancestor) return std::chrono::minutes{found->second.most};
  }
  return std::nullopt;
}

void Limits::apply(const Consumer& consumer, Clearance& clearance) const {
  for (const auto& [name, total] : licenses_) {
    if (const std::int64_t amount = amount_of(consumer, "license/" + name)) {
      clearance.draws.push_back({fmt::format("Slurm's {} licenses of {}", total, name), amount, total});
    }
  }
  std::set<Key> overridden;
  for (const Holder& holder : holders_of(consumer)) {
    for (const auto& [key, bound] : *holder.bounds) {
      const auto& [kind_name, counts] = key;
      const LimitKind& kind = *std::ranges::find(limit_kinds, kind_name, &LimitKind::name);
      const Key rank{kind.overrides, counts};
      if (overridden.contains(rank) || (holder.is_ancestor && !kind.name.starts_with("Grp"))) continue;
      if (holder.is_qos) overridden.insert(rank);
      apply_bound(kind, counts, bound, holder.name, consumer, clearance);
    }
  }
}

}  // namespace allot::slurm
