// The part of what every back end must do that shows in its listing alone. It holds where nothing is really run, as
// long as the script `exit N` ends with that status and any other goes on.
#pragma once

#include "backends/backend_suite.hpp"

namespace allot {

class AnyListing : public AnyBackend {
 protected:
  /// As the server would make it.
  Launch prepared(const std::string& text, Gpus gpus = 1_gpus);
  /// Repeats the order until the run is listed, as the server does.
  RunId start_and_list(const Launch& launch);
};

}  // namespace allot
