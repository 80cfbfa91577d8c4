#include "server/policy/policy_watch.hpp"

#include <utility>

#include <fmt/core.h>

#include "formats/files.hpp"
#include "formats/policy/policy_file.hpp"
#include "model/errors.hpp"
#include "server/core/log.hpp"
#include "server/policy/policy_change.hpp"
#include "server/services/replicas.hpp"

namespace allot::server {

PolicyWatch::PolicyWatch(Scheduler& scheduler, std::filesystem::path file, TextEncoding encoding, AccessRules rules)
    : scheduler_{scheduler}, file_{std::move(file)}, encoding_{std::move(encoding)}, rules_{std::move(rules)} {}

void PolicyWatch::tend() {
  if (file_.empty() || scheduler_.now() < next_look_) return;
  next_look_ = scheduler_.now() + std::chrono::seconds{1};
  try {
    const std::string text = read_text(file_, encoding_);
    // Half of a file that is being written may be a valid policy, so it must look the same twice.
    if (std::exchange(last_seen_, text) != text) return;
    if (text != scheduler_.store().startup_policy()) apply(text);
    complaint_.clear();
  } catch (const BadInput& mistake) {
    // It is tried again, since jobs that are in its way may end, and nodes may come.
    if (std::exchange(complaint_, mistake.what()) == mistake.what()) return;
    log_error(fmt::format("the policy in force stays: {}", mistake.what()));
  }
}

void PolicyWatch::apply(const std::string& text) {
  const PolicyFile file{.name = file_name(file_), .text = text};
  const Policy policy = parse_policy(file.text, file.name);
  require_runnable(policy, file.name, rules_, backend_name(scheduler_.backend()));
  const PolicyReview review = review_policy(scheduler_, file, policy);
  Store& store = scheduler_.store();
  std::string done;
  scheduler_.together([&] {
    store.put_startup_policy(text);
    if (review.same_text) return;
    apply_policy(scheduler_, file, rules_.own_user);
    done = applied_in_words(file, store.policy_in_force().value().version, review.changes);
    scheduler_.audit({.user = rules_.own_user, .via = "file", .action = "policy.apply", .text = done});
  });
  if (!done.empty()) log_info(done);
  for (const std::string& warning : review.warnings) log_info(warning);
}

}  // namespace allot::server
