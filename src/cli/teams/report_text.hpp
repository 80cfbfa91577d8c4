// What `allot report` prints.
#pragma once

#include <string>

#include "client/client.hpp"

namespace allot::cli {

/// A report, as the API gives it, for a terminal. Columns and tables with nothing to say are left out.
std::string report_as_text(const client::Json& report);

}  // namespace allot::cli
