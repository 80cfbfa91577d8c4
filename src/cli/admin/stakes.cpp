#include "cli/admin/stakes.hpp"

#include <utility>

#include <fmt/core.h>

#include "formats/table.hpp"

namespace allot::cli {

std::vector<Flag> order_flags(std::string force_help) {
  return {{"dry-run", "Say what it would do, and which runs would lose work, and change nothing"},
          {"force", std::move(force_help)},
          json_flag()};
}

Json with_consent(Json body, const Arguments& arguments) {
  if (arguments.has("dry-run")) body["dry_run"] = true;
  if (arguments.has("force")) body["force"] = true;
  return body;
}

void report_stakes(const Json& answer, const Arguments& arguments, const Zone& zone, std::string_view to_force) {
  const bool dry_run = arguments.has("dry-run");
  Table table{{"job", "team", "user", "gpus", "due", "unsaved by then", "fate"}};
  bool waits = false;
  for (const Json& run : answer.at("at_stake")) {
    waits = waits || run.at("waits") == true;
    const char* fate = run.at("protected") == true ? "stopped by force" : "stopped, within its max_loss";
    table.add({text_of(run.at("label")), text_of(run.at("team")), text_of(run.at("user")), text_of(run.at("gpus")),
               moment_of(run.at("due"), zone),
               roughly(std::chrono::ceil<std::chrono::seconds>(duration_of(run.at("loss")))),
               run.at("waits") == true ? "protected: it goes on" : fate});
  }
  if (!answer.at("at_stake").empty()) fmt::print("\nThese runs would lose work:\n{}", table.render());
  if (waits) {
    fmt::print("\nThe order {} for the protected runs to save or end. To destroy their work instead, {}.\n",
               dry_run ? "would wait" : "waits", dry_run ? "add --force" : to_force);
  }
}

}  // namespace allot::cli
