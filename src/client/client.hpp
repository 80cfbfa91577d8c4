#pragma once

#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "client/discovery.hpp"
#include "model/calendar.hpp"

namespace allot::client {

using Json = nlohmann::ordered_json;
using Query = std::map<std::string, std::string>;

/// There was no answer, so the request may or may not have taken effect.
class Unreachable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Reply {
  std::map<std::string, std::string> headers;  ///< By their names in lower case.
  std::string body;
};

/// Talks to a server, from one thread. Paths are those below /api/v1. What the server refuses is thrown as BadInput.
class Client {
 public:
  explicit Client(Endpoint endpoint = find_server());

  Json get(const std::string& path, const Query& query = {});
  Json send(const char* method, const std::string& path, const Json& body);
  Json post(const std::string& path);
  Reply get_bytes(const std::string& path, const Query& query);
  Json post_bytes(const std::string& path, const std::string& bytes);

  /// Once the server has answered, a `get` waits for it through a restart.
  void outlast_restarts() { outlasts_restarts_ = true; }
  /// A server that was found by its announcement may have come back at another address.
  void look_again();

  [[nodiscard]] const Endpoint& endpoint() const { return endpoint_; }
  /// The policy's, as of the last answer.
  [[nodiscard]] Zone zone() const;

 private:
  struct Close {
    void operator()(void* handle) const;
  };

  Reply exchange(const char* method, const std::string& target, const std::string& body, const char* content_type);

  Endpoint endpoint_;
  std::unique_ptr<void, Close> curl_;
  std::string zone_;  ///< Empty until the server has answered.
  bool outlasts_restarts_ = false;
  bool is_gone_ = false;  ///< Its announcement has lapsed.
};

/// Text as one segment of a path, or one value of a query.
std::string escaped(std::string_view text);

}  // namespace allot::client
