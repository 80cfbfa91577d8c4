// The routes by which a browser logs in and out.
#pragma once

#include "server/api/routes.hpp"

namespace allot::server {

/// `GET /api/v1/session`. It refuses nobody, since a browser reports each refusal as an error.
http::Response session_status(Scheduler& scheduler, const AccessRules& rules, const http::Request& request);

Answer post_session(const Call& call);
Answer delete_session(const Call& call);
Answer post_login_link(const Call& call);

}  // namespace allot::server
