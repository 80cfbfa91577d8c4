// OpenSSL, for TLS, hashes and random numbers. It is loaded at its first use, since most commands have none for it.
#pragma once

#include "os/shared_library.hpp"

namespace allot::http_client {

/// libssl, through which libcrypto's functions are found too.
const os::SharedLibrary& openssl();

}  // namespace allot::http_client

/// `OPENSSL(SSL_new)` is that function.
#define OPENSSL(function) ALLOT_FUNCTION_IN(::allot::http_client::openssl(), function)
