#include "server/notifications/loss_words.hpp"

#include <fmt/core.h>

#include "model/unsaved_work.hpp"
#include "server/maintenance/recovery.hpp"

namespace allot::server {
namespace {

std::string work_at_risk(const Job& job, const Run* run, Time now) {
  const bool saves = saving_of(job) == Saving::periodically || (run != nullptr && run->last_save);
  const std::string so_far =
      run == nullptr ? "" : fmt::format(" ({} now)", work_in_words(unsaved_work(job, *run, now)));
  if (saves) return fmt::format("cost it the work since its last save{}", so_far);
  if (!job.terms.resumable) return fmt::format("end the job, and lose all its work{}", so_far);
  return fmt::format("cost the job all the work that it has not reported as saved{}", so_far);
}

std::string protection_of(const Job& job) {
  const Duration most = job.terms.max_loss;
  if (!job.terms.preemptible) return "it is not preemptible";
  if (most >= unlimited) return "nothing protects it, since its max_loss is unlimited";
  const bool asked_for_less = job.request.max_loss.value_or(most) < most;
  return fmt::format("it is protected once that is over {}{}", to_string(most),
                     asked_for_less ? ", the policy's max_loss, which --max-loss cannot lower" : "");
}

}  // namespace

std::string work_in_words(Duration work) { return roughly(std::chrono::ceil<std::chrono::seconds>(work)); }

std::string cost_of_a_stop(const Job& job, const Run* run, Time now) {
  const Saving saving = saving_of(job);
  if (saving == Saving::not_needed) return "A stop would cost the job nothing: it serves, and has no work to save.";
  if (saving == Saving::when_stopped) {
    return fmt::format("A stop would cost the job nothing: it saves within {} of SIGTERM, and is resumed.",
                       to_string(job.terms.grace));
  }
  const bool is_unprotected = job.terms.max_loss >= unlimited;
  const bool asked_in_vain = is_unprotected && job.request.max_loss.value_or(unlimited) < unlimited;
  return fmt::format("A stop would {}; {}{}. If it saves on SIGTERM, {} lets it lose nothing{}.",
                     work_at_risk(job, run, now), protection_of(job),
                     asked_in_vain ? ", which --max-loss cannot lower" : "",
                     job.terms.resumable ? "--checkpoints" : "--checkpoints --resumable true",
                     is_unprotected ? "" : " and start in more gaps");
}

bool was_interrupted(const Run& run) {
  return run.outcome != Outcome::finished && run.outcome != Outcome::cancelled && run.outcome != Outcome::scaled &&
         run.outcome != Outcome::refused;
}

std::string why_ended(const Store& store, const Run& run, const Phrasing& phrasing) {
  const std::optional<std::string> recovery = recovery_that_ended(store, run.id);
  return recovery ? "lost when " + *recovery : why_stopped(run, phrasing);
}

std::string stop_in_words(const Job& job, const Run& ended, const std::string& why) {
  // A job that is ended at its time limit or for idleness keeps nothing to go on from, whatever the accounts call lost.
  const bool is_final = ended.outcome == Outcome::time_limit || ended.outcome == Outcome::idle;
  const Duration lost = is_final ? unsaved_work(job, ended, ended.stop.value_or(*ended.end)) : ended.lost;
  if (saving_of(job) == Saving::when_stopped && lost > Duration{} && ended.stop &&
      ended.outcome != Outcome::node_failed) {
    return fmt::format(
        "run {} was {}, and killed since it did not exit within its grace of {}; {} of work is lost unless it had "
        "saved",
        ended.attempt, why, to_string(job.terms.grace), work_in_words(lost));
  }
  return fmt::format("run {} was {}; {} {}", ended.attempt, why,
                     lost == Duration{} ? "no work" : work_in_words(lost) + " of work",
                     is_final ? "was unsaved" : "is lost");
}

std::string resume_in_words(const Job& job, const Run& before, const Run& run) {
  const bool kept_work = before.last_save || stops_without_loss(job);
  return fmt::format("run {} resumes the job after {}{}", run.attempt,
                     work_in_words(run.start - before.end.value_or(run.start)),
                     kept_work ? "" : fmt::format("; run {} reported no save", before.attempt));
}

}  // namespace allot::server
