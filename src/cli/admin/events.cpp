#include <algorithm>
#include <cstdio>

#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "os/descriptor.hpp"

namespace allot::cli {
namespace {

constexpr std::int64_t recent_events = 20;

void print(const Json& event, const Zone& zone, bool as_json) {
  if (as_json) {
    fmt::print("{}\n", event.dump(-1, ' ', true, Json::error_handler_t::replace));
  } else {
    fmt::print("{}  {:13}  {}\n", clock_time_of(event.at("time"), zone), text_of(event.at("kind")),
               text_of(event.at("message")));
  }
}

int events(const Arguments& arguments) {
  Client client;
  const auto last = client.get("/status").at("last_event").get<std::int64_t>();
  std::int64_t after = arguments.integer("after", 0, last).value_or(std::max<std::int64_t>(last - recent_events, 0));
  const bool follow = arguments.has("follow");
  if (follow) client.outlast_restarts();
  do {
    const Json found =
        client.get_all("/events", "events", {{"after", std::to_string(after)}, {"wait", follow ? "30" : "0"}});
    if (!follow && print_json(arguments, found)) break;
    for (const Json& event : found) print(event, client.zone(), arguments.has("json"));
    if (std::fflush(stdout) != 0) os::throw_errno("write the output");
    if (!found.empty()) after = found.back().at("id");
  } while (follow);
  return 0;
}

}  // namespace

Command events_command() {
  return {.name = "events",
          .summary = "Print what has happened to jobs, budgets and GPUs",
          .options = {{"after", "ID", fmt::format("Begin after this event, not with the last {}", recent_events)}},
          .flags = {{"follow", "Go on as they happen; with --json, one event a line", 'f'}, json_flag()},
          .run = events};
}

}  // namespace allot::cli
