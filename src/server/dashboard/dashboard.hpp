// This folder serves the dashboard, whose source is in web/. These routes give it each of its views in one answer.
#pragma once

#include "server/api/fields.hpp"
#include "server/api/routes.hpp"

namespace allot::server {

Answer get_cluster_map(const Call& call);
Answer get_queue(const Call& call);
Answer get_job_rows(const Call& call);
Answer get_plans(const Call& call);
Answer get_policy_words(const Call& call);

/// What every list says of a job, and then `more`.
Json job_in_brief(const Job& job, const Json& more);

}  // namespace allot::server
