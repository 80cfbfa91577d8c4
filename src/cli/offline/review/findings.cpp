#include "cli/offline/review/findings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/offline/review/comparison.hpp"
#include "formats/gpus_json.hpp"
#include "formats/plural.hpp"
#include "formats/policy/policy_diff.hpp"
#include "formats/policy/policy_file.hpp"
#include "formats/table.hpp"
#include "formats/text.hpp"

namespace allot::cli {
namespace {

using review::Attempt;
using review::Evidence;

std::vector<std::string> net_changes(const ReviewFindings& findings, const Subject& subject) {
  return describe_changes(parse_policy(subject.policy.text, ""), parse_policy(findings.proposal.text, ""));
}

std::string evidence_as_text(const ReviewFindings& findings, bool names_pools) {
  Table table{{"team", "guarantee", "used", "need", "borrowing", "mean delay", "fair share (GPU-hours)", "delivered",
               "lost work", "late guarantees"}};
  for (const Evidence& team : findings.evidence) {
    const review::Fate fate = findings.baseline.of(team.team);
    table.add({names_pools ? fmt::format("{} in {}", team.team, team.pool) : team.team,
               std::to_string(team.guarantee.count()),
               team.guaranteed > GpuTime{} ? fmt::format("{:.0f}%", 100 * team.part_used()) : "-", to_string(team.need),
               fmt::format("{:.0f}%", 100 * team.borrowing), delays_in_words(findings.baseline.fates(team.team)),
               hours_in_words(fate.fair_share), hours_in_words(fate.delivered), hours_in_words(fate.lost),
               std::to_string(fate.late_guarantees())});
  }
  return table.render() +
         "\nNeed is the most GPUs wanted for 95% of the time. Borrowing is the time spent above the guarantee.\n";
}

std::string attempts_as_text(const review::Proposal& proposal) {
  std::string kept;
  std::string dropped;
  int count = 0;
  for (const Attempt& attempt : proposal.attempts) {
    const std::string changes = printable(fmt::format("{}", fmt::join(attempt.changes, "; ")));
    if (!attempt.is_kept) {
      dropped += fmt::format("  {}\n    {}\n", changes, printable(attempt.result));
      continue;
    }
    kept += fmt::format("  {}. {}\n", ++count, changes);
    for (const std::string& fact : attempt.evidence) kept += fmt::format("     {}\n", printable(fact));
    kept += fmt::format("     in a replay, {}\n", printable(attempt.result));
  }
  std::string text = kept.empty() ? "\nNo change is proposed: " : "\nProposed changes\n" + kept;
  if (kept.empty()) text += dropped.empty() ? "the evidence suggests none.\n" : "none of those tried held up.\n";
  if (!dropped.empty()) text += "\nTried, and dropped\n" + dropped;
  if (proposal.untried > 0) {
    text += fmt::format("\n{} had no replay left; --replays allows more.\n", counted(proposal.untried, "suggestion"));
  }
  return text;
}

std::string held_out_as_text(const ReviewFindings& findings, const Subject& subject) {
  const auto& [present, proposed] = *findings.held_out;
  if (has_nothing(present)) return "\nNo job waited or ran in the time that was held out.\n";
  return fmt::format("\nHeld out: {} {}, which the review did not see\n{}", counted(present.all.jobs, "job"),
                     period_in_words(present.span, subject.inputs.policy.zone),
                     findings.proposal.changes_anything()
                         ? comparison_as_text(present, proposed, subject.margin, "proposed")
                         : fmt::format("The proposal is the present policy, which has a mean delay of {} there.\n",
                                       delays_in_words(present.fates())));
}

std::string purchases_as_text(const ReviewFindings& findings, const review::Margin& margin) {
  if (findings.purchases.empty()) return "";
  Table table{{"more GPUs", "jobs finished", "mean delay", "p99 delay", "late guarantees", "lost work", ""}};
  const auto row = [&](Gpus gpus, const review::Trial& trial, std::string tally) {
    const review::Fates all = trial.fates();
    const auto count = [](std::int64_t number) { return std::to_string(number); };
    table.add({count(gpus.count()), review::range_of(all, &review::Fate::finished).in_words(count),
               delays_in_words(all), delays_in_words(all, &Distribution::p99),
               review::range_of(all, &review::Fate::late_guarantees).in_words(count),
               review::range_of(all, &review::Fate::lost).in_words(hours_in_words), std::move(tally)});
  };
  row(Gpus{}, findings.baseline, "");
  for (const Purchase& purchase : findings.purchases) {
    row(purchase.gpus, purchase.trial, tally_in_words(findings.baseline, purchase.trial, margin));
  }
  const Node& like = findings.purchases.front().like;
  return fmt::format("\nWhat more GPUs would buy under the present policy, in pool {} on nodes like {}\n{}",
                     printable(like.pool), printable(like.name), table.render());
}

Json evidence_as_json(const Evidence& team) {
  return {{"team", team.team},
          {"pool", team.pool},
          {"guarantee", team.guarantee.count()},
          {"need", team.need},
          {"burst", team.burst},
          {"borrowing", team.borrowing},
          {"guaranteed_gpu_hours", in_hours(team.guaranteed)},
          {"used_gpu_hours", in_hours(team.used)},
          {"borrowed_gpu_hours", in_hours(team.borrowed)},
          {"waited_gpu_hours", in_hours(team.waited)}};
}

}  // namespace

std::string findings_as_text(const ReviewFindings& findings, const Subject& subject) {
  const review::Trial& baseline = findings.baseline;
  if (has_nothing(baseline)) return "No job waited or ran in the period, so there is nothing to review.\n";
  std::string text = fmt::format(
      "The evidence: {} {}, replayed under the present policy\n{}{}", counted(baseline.all.jobs, "job"),
      period_in_words(baseline.span, subject.inputs.policy.zone),
      evidence_as_text(findings, subject.inputs.cluster.pools().size() > 1), attempts_as_text(findings.proposal));
  if (findings.proposal.changes_anything()) {
    text += "\nAll the proposed changes, on the jobs that they were chosen for\n" +
            comparison_as_text(baseline, findings.proposal.trial, subject.margin, "proposed");
  }
  if (findings.held_out) text += held_out_as_text(findings, subject);
  return text + purchases_as_text(findings, subject.margin) + fidelity_as_text(findings.fidelity, baseline, subject);
}

Json findings_as_json(const ReviewFindings& findings, const Subject& subject) {
  const review::Proposal& proposal = findings.proposal;
  Json json = comparison_as_json(findings.baseline, proposal.trial, subject.margin);
  json["changes"] = net_changes(findings, subject);
  json["policy"] = proposal.text;
  for (const char* list : {"evidence", "attempts", "more_gpus"}) json[list] = Json::array();
  for (const Evidence& team : findings.evidence) json["evidence"].push_back(evidence_as_json(team));
  for (const Attempt& attempt : proposal.attempts) {
    json["attempts"].push_back({{"team", attempt.team},
                                {"changes", attempt.changes},
                                {"evidence", attempt.evidence},
                                {"kept", attempt.is_kept},
                                {"result", attempt.result}});
  }
  for (const Purchase& purchase : findings.purchases) {
    Json& item = json["more_gpus"].emplace_back(
        Json{{"gpus", purchase.gpus.count()}, {"pool", purchase.like.pool}, {"like", purchase.like.name}});
    item.update(comparison_as_json(findings.baseline, purchase.trial, subject.margin));
  }
  json["replays"] = proposal.replays;
  json["untried"] = proposal.untried;
  const std::optional<HeldOut>& held_out = findings.held_out;
  json["held_out"] = held_out ? comparison_as_json(held_out->present, held_out->proposed, subject.margin) : Json{};
  json.update(fidelity_as_json(findings.fidelity, subject));
  return json;
}

}  // namespace allot::cli
