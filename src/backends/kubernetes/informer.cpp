#include "backends/kubernetes/informer.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "backends/kubernetes/api_calls.hpp"
#include "os/clocks.hpp"

namespace allot::kubernetes {
namespace {

using namespace std::chrono_literals;

/// A watch that resumes after a failure is first told what it has missed, and nothing marks the end of that.
constexpr Duration catching_up = 500ms;
constexpr Duration longest_silence = 15s;
constexpr int gone = 410;

}  // namespace

Informer::Informer(Api& api, Collection collection, Put put, Remove remove)
    : api_{api}, collection_{collection}, put_{std::move(put)}, remove_{std::move(remove)} {}

void Informer::tend() {
  const Duration now = os::uptime();
  if (news_due_ && now > *news_due_ && current_from_) start_over();
  if (ticket_ == Api::no_ticket) {
    if (now >= next_attempt_) version_.empty() ? list("") : watch();
  } else if (!version_.empty() && !current_from_ && api_.is_streaming(ticket_)) {
    current_from_ = trouble_.empty() ? now : now + catching_up;
    is_denied_ = false;
    trouble_.clear();
  }
}

void Informer::expect_news() {
  if (!news_due_) news_due_ = os::uptime() + longest_silence;
}

bool Informer::is_current() const { return current_from_ && os::uptime() >= *current_from_; }

void Informer::list(const std::string& continuation) {
  if (continuation.empty()) unlisted_ = known_;
  ticket_ = api_.send(list_request(collection_.path, collection_.right, continuation),
                      [this](const Reply& reply) { on_page(reply); });
}

void Informer::on_page(const Reply& reply) {
  ticket_ = Api::no_ticket;
  const JsonView metadata = reply.body["metadata"];
  if (reply.status == gone) return;  // The first page is too old by now.
  if (!reply.ok() || metadata["resourceVersion"].view().empty()) {
    fail(reply);
    return;
  }
  for (const JsonView& object : reply.body["items"].items()) {
    const std::string& key = *known_.insert(key_of(object)).first;
    unlisted_.erase(key);
    put_(key, object);
  }
  if (!metadata["continue"].view().empty()) {
    list(metadata["continue"].text());
    return;
  }

  for (const std::string& key : std::exchange(unlisted_, {})) {
    known_.erase(key);
    remove_(key);
  }
  version_ = metadata["resourceVersion"].text();
  was_listed_ = true;
}

void Informer::watch() {
  watch_began_ = os::uptime();
  ticket_ = api_.send(
      watch_request(collection_.path, collection_.right, version_), [this](const Reply& reply) { on_watch_end(reply); },
      [this](std::string_view line) { on_event(line); });
}

void Informer::on_event(std::string_view line) {
  const JsonView event = reader_.read(line);
  const std::string_view type = event["type"].view();
  const JsonView object = event["object"];
  const std::string_view version = object["metadata"]["resourceVersion"].view();
  // An error, such as a 410, arrives inside a good answer.
  if (type == "ERROR" || version.empty()) {
    start_over();
    return;
  }
  version_ = version;
  news_due_.reset();
  if (type == "BOOKMARK") return;

  const std::string key = key_of(object);
  put_(key, object);
  if (type == "DELETED") {
    known_.erase(key);
    remove_(key);
  } else {
    known_.insert(key);
  }
}

void Informer::on_watch_end(const Reply& reply) {
  if (version_.empty() || reply.status == gone) {
    start_over();
    return;
  }
  const bool was_open = std::exchange(current_from_, std::nullopt).has_value();
  ticket_ = Api::no_ticket;
  news_due_.reset();
  if (!was_open && !reply.ok()) {
    fail(reply);
    return;
  }
  // The API server closes a watch that falls behind, so that is no trouble. But it must not make a busy loop.
  next_attempt_ = watch_began_ + 250ms;
  back_off_ = {};
}

void Informer::start_over() {
  api_.cancel(std::exchange(ticket_, Api::no_ticket));
  version_.clear();
  current_from_.reset();
  news_due_.reset();
  next_attempt_ = watch_began_ + 1s;
}

void Informer::fail(const Reply& reply) {
  if (reply.status == 403) is_denied_ = true;
  trouble_ = reply.ok() ? fmt::format("the answer to {} is no list of objects", collection_.path) : reply.trouble;
  back_off_ = std::clamp<Duration>(2 * back_off_, 250ms, is_denied_ ? 1min : 4s);
  next_attempt_ = os::uptime() + std::max(back_off_, reply.status == 429 ? reply.retry_after : Duration{});
}

std::string Informer::key_of(JsonView object) const {
  const JsonView metadata = object["metadata"];
  if (collection_.by_uid) return metadata["uid"].text();
  const std::string_view space = metadata["namespace"].view();
  return space.empty() ? metadata["name"].text() : fmt::format("{}/{}", space, metadata["name"].view());
}

}  // namespace allot::kubernetes
