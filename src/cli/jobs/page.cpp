#include <cstdio>

#include <fmt/core.h>

#include "cli/framework/answers.hpp"
#include "formats/text.hpp"
#include "http_client/url.hpp"

namespace allot::cli {
namespace {

int print_login_link(const Arguments& arguments) {
  std::optional<std::string> origin = arguments.find("at");
  if (origin && !http_client::has_http_scheme(*origin)) {
    Arguments::refuse("at",
                      fmt::format("{} is not a URL; write one such as http://localhost:7468", in_quotes(*origin)));
  }
  Client client;
  const Json link = client.post("/login-links");
  if (!origin) origin = client.endpoint().socket.empty() ? client.endpoint().url : text_of(link.at("origin"));
  const std::string url = origin->substr(0, origin->find_last_not_of('/') + 1) + text_of(link.at("path"));
  if (print_json(arguments, {{"url", url}, {"expires", link.at("expires")}})) return 0;
  fmt::print("{}\n", printable(url));
  fmt::print(stderr, "Whoever opens this link is logged in as you. It works once, until {}.\n",
             moment_of(link.at("expires"), client.zone()));
  return 0;
}

}  // namespace

Command dashboard_command() {
  return {.name = "page",
          .summary = "Print a link that logs you in to the dashboard",
          .options = {{"at", "URL", "Where your browser finds the server, if that is through a tunnel or a proxy"}},
          .flags = {json_flag()},
          .details = "From another machine, forward the server's port first: ssh -L 7468:127.0.0.1:7468 HOST",
          .run = print_login_link};
}

}  // namespace allot::cli
