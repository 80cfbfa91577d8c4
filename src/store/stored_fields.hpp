// The name under which each member of a stored value is kept. A name is never changed, or given another meaning.
#pragma once

#include <concepts>
#include <type_traits>

#include "model/job_command.hpp"
#include "store/records.hpp"

namespace allot::store {

/// `Self` is a `T`, const or not: one list of members serves for writing and for reading.
template <typename Self, typename T>
concept Is = std::same_as<std::remove_const_t<Self>, T>;

void members(Is<Resources> auto& self, auto visit) {
  visit("gpus", self.gpus);
  visit("millicpus", self.cpus);
  visit("memory", self.memory);
  visit("pods", self.pods);
  visit("named", self.named);
}

void members(Is<LabelTest> auto& self, auto visit) {
  visit("label", self.label);
  visit("comparison", self.comparison);
  visit("values", self.values);
}

void members(Is<NodeRule> auto& self, auto visit) {
  visit("source", self.source);
  visit("alternatives", self.alternatives);
}

void members(Is<Toleration> auto& self, auto visit) {
  visit("key", self.key);
  visit("value", self.value);
  visit("effect", self.effect);
}

void members(Is<NodeChoice> auto& self, auto visit) {
  visit("rules", self.rules);
  visit("tolerations", self.tolerations);
}

void members(Is<Members> auto& self, auto visit) {
  visit("count", self.count);
  visit("each", self.each);
  visit("choice", self.choice);
}

void members(Is<ArrayMember> auto& self, auto visit) {
  visit("array", self.array);
  visit("index", self.index);
  visit("max_running", self.max_running);
}

void members(Is<JobRequest> auto& self, auto visit) {
  visit("name", self.name);
  visit("team", self.team);
  visit("user", self.user);
  visit("project", self.project);
  visit("resources", self.resources);
  visit("nodes", self.nodes);
  visit("class", self.job_class);
  visit("tier", self.tier);
  visit("priority", self.priority);
  visit("min_runtime", self.min_runtime);
  visit("time_limit", self.time_limit);
  visit("grace", self.grace);
  visit("deadline", self.deadline);
  visit("resumable", self.resumable);
  visit("preemptible", self.preemptible);
  visit("declares_checkpoints", self.checkpoints);  // "checkpoints" was true of every job that did not deny it.
  visit("checkpoint_every", self.checkpoint_every);
  visit("max_loss", self.max_loss);
  visit("pools", self.pools);
  visit("gpu_models", self.gpu_models);
  visit("gpu_memory", self.gpu_memory);
  visit("data", self.data);
  visit("after", self.after);
  visit("array", self.array);
  visit("service", self.service);
  visit("choice", self.choice);
  visit("members", self.members);
  visit("limit_per_run", self.limit_per_run);
  visit("stateless", self.stateless);
  visit("within", self.within);
  visit("within_for", self.within_for);
  visit("segment", self.segment);
}

void members(Is<Terms> auto& self, auto visit) {
  visit("min_runtime", self.min_runtime);
  visit("grace", self.grace);
  visit("time_limit", self.time_limit);
  visit("idle_timeout", self.idle_timeout);
  visit("resumable", self.resumable);
  visit("preemptible", self.preemptible);
  visit("checkpoints", self.checkpoints);
  visit("max_loss", self.max_loss);
}

void members(Is<Job> auto& self, auto visit) {
  visit("id", self.id);
  visit("submitted", self.submitted);
  visit("request", self.request);
  visit("terms", self.terms);
  visit("on_hold", self.on_hold);
  visit("waits_for", self.waits_for);
  visit("ready_since", self.ready_since);
}

void members(Is<JobRecord> auto& self, auto visit) {
  visit("job", self.job);
  visit("command", self.command);
  visit("retries", self.retries);
  visit("retries_used", self.retries_used);
  visit("state", self.state);
  visit("ended", self.ended);
  visit("exit_code", self.exit_code);
  visit("message", self.message);
  visit("account", self.account);
  visit("mail", self.mail);
  visit("held_by", self.held_by);
  visit("outside", self.outside);
}

void members(Is<JobCommand> auto& self, auto visit) {
  visit("arguments", self.arguments);
  visit("directory", self.directory);
  visit("environment", self.environment);
  visit("input", self.input);
  visit("rows", self.terminal.rows);
  visit("columns", self.terminal.columns);
  visit("image", self.image);
  visit("checkpoint_dir", self.checkpoint_dir);
  visit("umask", self.umask);
  visit("output", self.output);
  visit("logs_terminal", self.logs_terminal);
}

void members(Is<Part> auto& self, auto visit) {
  visit("node", self.node);
  visit("resources", self.resources);
  visit("members", self.members);
  visit("gpu", self.gpu);
}

void members(Is<GaveWay> auto& self, auto visit) {
  visit("to", self.to);
  visit("rule", self.rule);
}

void members(Is<Debts> auto& self, auto visit) {
  visit("since", self.since);
  visit("held_by_user", self.held_by_user);
  visit("backfills", self.backfills);
}

void members(Is<Save> auto& self, auto visit) {
  visit("time", self.time);
  visit("reported", self.reported);
  visit("interval", self.interval);
}

void members(Is<Run> auto& self, auto visit) {
  visit("id", self.id);
  visit("job", self.job);
  visit("attempt", self.attempt);
  visit("team", self.team);
  visit("user", self.user);
  visit("pool", self.pool);
  visit("parts", self.parts);
  visit("tier", self.tier);
  visit("express", self.express);
  visit("min_runtime", self.min_runtime);
  visit("debts", self.debts);
  visit("start", self.start);
  visit("stop", self.stop);
  visit("end", self.end);
  visit("best_effort_since", self.best_effort_since);
  visit("outcome", self.outcome);
  visit("gave_way", self.gave_way);
  visit("last_save", self.last_save);
  visit("lost", self.lost);
  visit("forced_from", self.forced_from);
  visit("spared_until", self.spared_until);
  visit("idle_warned", self.idle_warned);
  visit("needs_reservation", self.needs_reservation);
}

void members(Is<Claim> auto& self, auto visit) {
  visit("run", self.run);
  visit("victims", self.victims);
  visit("due", self.due);
}

void members(Is<Earmark::Awaited> auto& self, auto visit) {
  visit("run", self.run);
  visit("part", self.part);
}

void members(Is<Earmark> auto& self, auto visit) {
  visit("job", self.job);
  visit("pool", self.pool);
  visit("until", self.until);
  visit("by_guarantee", self.by_guarantee);
  visit("for_a_move", self.for_a_move);
  visit("is_late", self.is_late);
  visit("made", self.made);
  visit("victims", self.victims);
  visit("unsaved", self.unsaved);
  visit("awaited", self.awaited);
  visit("kept_free", self.kept_free);
  visit("nodes", self.nodes);
  visit("freed", self.freed);
}

void members(Is<Outage> auto& self, auto visit) {
  visit("nodes", self.nodes);
  visit("kind", self.kind);
  visit("from", self.from);
  visit("until", self.until);
}

void members(Is<Window> auto& self, auto visit) {
  visit("from", self.from);
  visit("until", self.until);
  visit("days", self.days);
  visit("opens_minute", self.opens);
  visit("closes_minute", self.closes);
}

void members(Is<Reservation> auto& self, auto visit) {
  visit("name", self.name);
  visit("team", self.team);
  visit("nodes", self.nodes);
  visit("gpus", self.gpus);
  visit("pool", self.pool);
  visit("when", self.when);
  visit("lend", self.lend);
}

void members(Is<TopUp> auto& self, auto visit) {
  visit("team", self.team);
  visit("amount", self.amount);
  visit("at", self.at);
}

void members(Is<Exception> auto& self, auto visit) {
  visit("request", self.request);
  visit("kind", self.kind);
  visit("team", self.team);
  visit("given_by", self.from);
  visit("pool", self.pool);
  visit("gpus", self.gpus);
  visit("gpu_time", self.gpu_time);
  visit("tier", self.tier);
  visit("nodes", self.nodes);
  visit("from", self.when.from);
  visit("until", self.when.until);
}

/// What reports need of it.
void members(Is<Node> auto& self, auto visit) {
  visit("name", self.name);
  visit("capacity", self.capacity);
  visit("pool", self.pool);
  visit("model", self.model);
  visit("rack", self.rack);
  visit("domains", self.domains);
  visit("gpu_memory", self.gpu_memory);
  visit("data", self.data);
}

void members(Is<Orders> auto& self, auto visit) {
  visit("outages", self.outages);
  visit("reservations", self.reservations);
  visit("top_ups", self.top_ups);
  visit("exceptions", self.exceptions);
}

}  // namespace allot::store
