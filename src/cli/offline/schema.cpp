#include "cli/offline/schema.hpp"

#include <fmt/core.h>

#include "cli/framework/command.hpp"

namespace allot::cli {

std::string_view policy_schema() {
  return {
#include "policy_schema.inc"
  };
}

Command schema_command() {
  return {.name = "schema",
          .summary = "Print the policy's JSON Schema, with which editors complete it",
          .details = fmt::format("Save it beside the policy, and begin the policy with the second line:\n"
                                 "  allot schema > {0}\n"
                                 "  # yaml-language-server: $schema={0}",
                                 policy_schema_file),
          .run = [](const Arguments&) {
            fmt::print("{}", policy_schema());
            return 0;
          }};
}

}  // namespace allot::cli
