// The API's own description.
#pragma once

#include "server/api/fields.hpp"

namespace allot::server {

/// docs/openapi.yaml, which is built into the program.
const Json& openapi_document();

}  // namespace allot::server
