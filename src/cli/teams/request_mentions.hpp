// The lines about exceptions that `show`, `why` and `teams` add.
#pragma once

#include <string>

#include "cli/framework/answers.hpp"

namespace allot::cli {

/// The requests that bear on a job or a team, a sentence each. Nothing if there are none.
inline std::string mentions_in_words(const Json& mentions) {
  std::string lines;
  for (const Json& mention : mentions) lines += "Exception " + text_of(mention.at("text")) + ".\n";
  return lines;
}

}  // namespace allot::cli
