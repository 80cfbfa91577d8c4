// Makes and compares tokens.
#pragma once

#include <string>
#include <string_view>

namespace allot::server {

/// 256 random bits, in hexadecimal.
std::string new_token();

/// SHA-256, in hexadecimal. A token is too long to guess, so it needs no salt and no slow hash.
std::string digest_of(std::string_view text);

/// In a time that does not tell how much of them agrees.
bool is_same_secret(std::string_view left, std::string_view right);

}  // namespace allot::server
