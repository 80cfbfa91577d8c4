// The parts of a webhook's address that may be shown. Credentials and the query never are.
#pragma once

#include <string>
#include <string_view>

#include "store/webhooks.hpp"

namespace allot::server {

struct WebhookUrl {
  std::string origin;  ///< "https://hooks.example.org:8443".
  std::string path;    ///< Some services put a secret here too, so it is for administrators, and stays out of logs.
};

/// Throws BadInput, which does not repeat the text.
WebhookUrl parse_webhook_url(std::string_view text);

/// For the log and the audit: "webhook 2 to https://hooks.example.org".
std::string name_for_the_record(const Webhook& hook);

}  // namespace allot::server
