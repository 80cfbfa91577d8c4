// What the caller could approve requests out of, as things stand.
#pragma once

#include <string>
#include <vector>

#include "model/exceptions/amended_policy.hpp"
#include "server/api/routes.hpp"

namespace allot::server {

/// One way to approve a request.
struct Offer {
  Exception exception;  ///< As it would be granted now: with its source, its start and its nodes.
  Obstacle obstacle;
};

class Offers {
 public:
  explicit Offers(const Call& call);

  /// The teams above, nearest first, then the cluster, and then the teams that could give it up.
  [[nodiscard]] std::vector<Offer> all_for(const Exception& asked) const;
  /// Out of that source or, if it is empty, the first that can spare it. Throws if the caller cannot give it.
  [[nodiscard]] Exception choose(const Exception& asked, const std::string& source) const;

 private:
  [[nodiscard]] Offer out_of(Exception exception, const std::string& source) const;

  const Call& call_;
  AmendedPolicy amended_;
  std::vector<TeamStatus> teams_;
};

}  // namespace allot::server
