// Signs webhooks as the Standard Webhooks specification says, so that its libraries can check what allot sends.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace allot::server {

/// "whsec_", and 256 random bits in base64.
std::string new_webhook_secret();

/// "v1,", and the HMAC-SHA256 of the three in base64.
std::string webhook_signature(const std::string& secret, std::string_view id, std::int64_t timestamp,
                              std::string_view body);

}  // namespace allot::server
