// How commands reach a server: discovery.hpp finds it, and a Client talks to it, from one thread.
// Paths are those below /api/v1. What the server refuses is thrown as BadInput.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "client/discovery.hpp"
#include "http_client/session.hpp"
#include "model/calendar.hpp"

namespace allot::client {

using Json = nlohmann::ordered_json;
using Query = std::map<std::string, std::string>;

/// There was no answer, or none but "not now".
class Unreachable : public std::runtime_error {
 public:
  explicit Unreachable(const std::string& what, bool was_sent = false) : std::runtime_error{what}, in_doubt{was_sent} {}

  bool in_doubt;  ///< A change was sent.
};

using Reply = http_client::Response;

class Client {
 public:
  explicit Client(Endpoint endpoint = find_server());

  Json get(const std::string& path, const Query& query = {});
  Json send(const char* method, const std::string& path, const Json& body);
  Json post(const std::string& path);
  /// A POST that the server carries out once, however often it comes. If its answer is lost, it is sent again, for up
  /// to a minute. An empty key is made up.
  Json post_once(const std::string& path, const Json& body, std::string key);
  void for_each_page(const std::string& path, Query query, const std::function<void(Json&)>& take);
  /// All the pages of a list, whose items are under `name`.
  Json get_all(const std::string& path, const char* name, Query query = {});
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
  /// The request's URL is only what follows /api/v1.
  Reply exchange(const http_client::Request& request);
  Reply transfer(http_client::Request request);

  Endpoint endpoint_;
  std::optional<http_client::Session> session_;  ///< Only a URL needs one.
  std::string zone_;                             ///< Empty until the server has answered.
  bool outlasts_restarts_ = false;
  bool is_gone_ = false;  ///< Its announcement has lapsed.
};

}  // namespace allot::client
