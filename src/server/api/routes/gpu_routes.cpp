#include <algorithm>

#include <fmt/core.h>

#include "formats/text.hpp"
#include "model/errors.hpp"
#include "server/api/routes.hpp"
#include "server/api/views.hpp"
#include "server/policy/orders.hpp"

namespace allot::server {
namespace {

GpuStatus named_gpu(const Call& call) {
  const std::vector<GpuStatus> gpus = call.scheduler.backend().gpus();
  const auto found = std::ranges::find(gpus, call.subject, &GpuStatus::id);
  if (found == gpus.end()) {
    throw http::Refused{http::Status::not_found,
                        fmt::format("there is no GPU {}; 'allot nodes' lists them", in_quotes(call.subject))};
  }
  return *found;
}

Answer post_gpu_resume(const Call& call) {
  const GpuStatus gpu = named_gpu(call);
  if (gpu.state == GpuState::foreign) {
    throw BadInput{fmt::format("GPU {} has not failed: it is {}, and comes back when that ends", gpu.id, gpu.cause)};
  }
  if (gpu.state == GpuState::failed) {
    call.audit("gpu.resume", fmt::format("put back GPU {} of {}, after {}", gpu.id, gpu.node, gpu.cause));
    call.scheduler.backend().put_back(gpu.id);
  }
  return reply(node_view(call.scheduler, node_status(call.scheduler, gpu.node)));
}

}  // namespace

std::vector<Route> gpu_routes() { return {{"POST", "/api/v1/gpus/{id}/resume", Role::administrator, post_gpu_resume}}; }

}  // namespace allot::server
