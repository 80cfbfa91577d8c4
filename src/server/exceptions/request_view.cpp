#include "server/exceptions/request_view.hpp"

#include "model/exceptions/transfer.hpp"
#include "server/api/views.hpp"
#include "server/exceptions/request_rights.hpp"
#include "server/exceptions/request_words.hpp"

namespace allot::server {
namespace {

Json mention_of(const ExceptionRequest& request, Scheduler& scheduler) {
  return {{"request", request.id()},
          {"state", name_of(request.state())},
          {"text", request_in_words(request, scheduler.policy().zone, scheduler.now())}};
}

Json step_view(const RequestStep& step) {
  return {{"time", view(step.time)}, {"state", name_of(step.state)}, {"by", view(step.by)}, {"note", view(step.note)}};
}

Json view_without_sources(const Call& call, const ExceptionRequest& request) {
  const Exception& exception = request.exception;
  const RequestState state = request.state();
  const bool is_pending = state == RequestState::pending;
  const bool is_budget = exception.kind == Extra::budget;
  const std::optional<std::string> why_not = is_pending ? why_not_decide(call, request) : std::nullopt;
  const bool may_decide = is_pending && !why_not;
  return {{"id", request.id()},
          {"state", name_of(state)},
          {"kind", name_of(exception.kind)},
          {"team", exception.team},
          {"text", extra_in_words(exception)},
          {"gpus", is_budget ? Json{} : view(exception.gpus)},
          {"gpu_hours", is_budget ? Json(in_hours(exception.gpu_time)) : Json{}},
          {"tier", view(exception.tier)},
          {"pool", view(exception.pool)},
          {"nodes", exception.nodes},
          {"from", view(exception.when.from)},
          {"until", view(exception.when.until)},
          {"reason", request.reason},
          {"out_of", view(exception.from)},
          {"trouble", state == RequestState::suspended ? view(request.steps.back().note) : Json{}},
          {"asked_by", request.asked_by()},
          {"steps", list_view(request.steps, step_view)},
          {"deciders", deciders_of(request, call.policy())},
          {"may_decide", may_decide},
          {"why_not", view(why_not)},
          {"may_withdraw", is_pending && !why_not_withdraw(call, request)},
          {"may_end", is_granted(state) && !why_not_end(call, request)},
          {"sources", Json::array()}};
}

}  // namespace

RequestViews::RequestViews(const Call& call, const std::vector<ExceptionRequest>& requests) {
  for (const ExceptionRequest& request : requests) {
    views_.push_back(view_without_sources(call, request));
    if (views_.back().at("may_decide")) to_decide_[views_.size() - 1] = as_of_now(request.exception, call.scheduler);
  }
  if (!to_decide_.empty()) offers_.emplace(call);
}

Json RequestViews::all() const {
  Json views = views_;
  for (const auto& [place, asked] : to_decide_) {
    for (const Offer& offer : offers_->all_for(asked)) {
      views[place]["sources"].push_back({{"team", offer.exception.from},
                                         {"gives_up", is_given_up(offer.exception)},
                                         {"enough", !offer.obstacle},
                                         {"text", offers_->describe(offer)}});
    }
  }
  return views;
}

Json mentions_of_team(Scheduler& scheduler, const std::vector<ExceptionRequest>& requests, const TeamStatus& team) {
  Json mentions = Json::array();
  for (const ExceptionRequest& request : requests) {
    const Exception& exception = request.exception;
    if (!exception.pool.empty() && exception.pool != team.pool) continue;
    if (exception.from.empty() ? exception.team == team.team : effect_on(team.team, exception) != 0) {
      mentions.push_back(mention_of(request, scheduler));
    }
  }
  return mentions;
}

Json mentions_of_job(Scheduler& scheduler, const JobRecord& record) {
  const std::string& team = record.job.request.team;
  Json mentions = Json::array();
  const store::ExceptionRequests requests{scheduler.database()};
  for (const ExceptionRequest& request : requests.matching({.open_since = record.job.submitted})) {
    const Exception& exception = request.exception;
    const bool gives = !exception.from.empty() && is_given_up(exception) && is_under(team, exception.from);
    if ((gives || is_under(team, exception.team)) && request.steps.front().time <= record.ended.value_or(never)) {
      mentions.push_back(mention_of(request, scheduler));
    }
  }
  return mentions;
}

}  // namespace allot::server
