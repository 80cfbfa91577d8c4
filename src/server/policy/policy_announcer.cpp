// Tells each team what a new policy means to it.
#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "formats/policy/policy_file.hpp"
#include "formats/policy/policy_news.hpp"
#include "server/core/periodic_task.hpp"
#include "server/policy/review_reminder.hpp"

namespace allot::server {
namespace {

using namespace std::chrono_literals;

/// The latest version that teams were told of.
const std::string version_told_document = "policy_announced";
/// The start of the latest interval whose end administrators were told of.
const std::string reminded_document = "review_announced";

/// Each announcement is stored together with the mark that it was made, so it is made once whenever the server stops.
class PolicyAnnouncer final : public PeriodicTask {
 public:
  explicit PolicyAnnouncer(Scheduler& scheduler) : scheduler_{scheduler} {}

  bool tend() override {
    if (scheduler_.store().policy_in_force().value().version != told_) announce_versions();
    if (scheduler_.now() >= next_look_) {
      next_look_ = scheduler_.now() + 1s;
      remind();
    }
    return false;
  }

 private:
  void announce_versions() {
    Store& store = scheduler_.store();
    const std::vector<PolicyVersion> versions = store.policies();
    const std::optional<std::string> mark = store.document(version_told_document);
    // Without a mark the database is new, or was kept by an allot that announced nothing: its past is no news.
    const auto is_past = [&](const PolicyVersion& version) { return version.applied < scheduler_.now() - 1min; };
    const int told = mark ? std::stoi(*mark) : static_cast<int>(std::ranges::count_if(versions, is_past));
    const int latest = versions.back().version;
    if (!mark || told != latest) {
      scheduler_.together([&] {
        for (int next = std::max(told, 1); next < latest; ++next) announce(versions.at(next - 1), versions.at(next));
        store.put_document(version_told_document, std::to_string(latest));
      });
    }
    told_ = latest;
  }

  void announce(const PolicyVersion& before, const PolicyVersion& after) {
    for (const auto& [team, changes] :
         news_for_teams(parse_policy(before.text, before.source), parse_policy(after.text, after.source))) {
      scheduler_.announce({.kind = EventKind::policy_changed,
                           .team = team,
                           .user = after.user,
                           .message = fmt::format("for team {}, in version {} of the policy, {}", team, after.version,
                                                  fmt::join(changes, "; ")),
                           .details = Json{{"version", after.version}, {"changes", changes}}.dump()});
    }
  }

  void remind() {
    if (!scheduler_.policy().review_every) return;
    const Time now = scheduler_.now();
    const Reminder reminder = review_reminder(scheduler_);
    const std::string interval = std::to_string(reminder.last.time_since_epoch().count());
    if (!reminder.is_due(now) || scheduler_.store().document(reminded_document) == interval) return;
    scheduler_.together([&] {
      scheduler_.announce({.kind = EventKind::review_due,
                           .message = fmt::format("the policy is due for review, {} after the last; run 'allot review'",
                                                  roughly(now - reminder.last)),
                           .details = reminder_view(reminder, now).dump()});
      scheduler_.store().put_document(reminded_document, interval);
    });
  }

  Scheduler& scheduler_;
  int told_ = 0;
  Time next_look_;
};

}  // namespace

std::unique_ptr<PeriodicTask> make_policy_announcer(Scheduler& scheduler) {
  return std::make_unique<PolicyAnnouncer>(scheduler);
}

}  // namespace allot::server
