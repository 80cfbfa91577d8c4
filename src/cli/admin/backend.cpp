#include <algorithm>

#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "formats/table.hpp"
#include "os/process.hpp"

namespace allot::cli {
namespace {

void print_would_do(const Json& actions) {
  Table table{{"id", "known as", "team", "gpus", "for", "allot would"}};
  for (const Json& action : actions) {
    const Duration age = std::max(os::now() - time_of(action.at("since")), Duration{});
    table.add({text_of(action.at("job")), text_of(action.at("outside")), text_of(action.at("team")),
               text_of(action.at("gpus")), roughly(std::chrono::round<std::chrono::seconds>(age)),
               text_of(action.at("text"))});
  }
  fmt::print("\n{}", actions.empty() ? "allot would start nothing and stop nothing now.\n" : table.render());
}

void print_refusals(const Json& refused) {
  Table table{{"refused", "user", "why"}};
  for (const Json& job : refused) {
    table.add({text_of(job.at("outside")), text_of(job.at("user")),
               text_of(job.at("why")) + (job.at("running") == true ? " (it runs, and no team is charged)" : "")});
  }
  if (!refused.empty()) fmt::print("\n{}", table.render());
}

int show_backend(const Arguments& arguments) {
  const Json backend = Client{}.get("/backend");
  if (print_json(arguments, backend)) return 0;
  const bool observes = backend.at("observes") == true;
  fmt::print("The back end is {}. allot {}.\n", text_of(backend.at("name")),
             observes ? "observes, and changes nothing" : "decides");
  if (!backend.at("trouble").is_null()) fmt::print("Nothing is decided for now: {}.\n", text_of(backend.at("trouble")));
  for (const Json& gap : backend.at("not_enforced")) fmt::print("Note: {}.\n", text_of(gap));
  if (observes) print_would_do(backend.at("would"));
  print_refusals(backend.at("refused"));
  return 0;
}

}  // namespace

Command backend_command() {
  return {.name = "backend",
          .summary = "Show how the back end is, the jobs that it has refused, and what an observer would do",
          .flags = {json_flag()},
          .run = show_backend};
}

}  // namespace allot::cli
