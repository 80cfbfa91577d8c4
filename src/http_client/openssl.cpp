#include "http_client/openssl.hpp"

namespace allot::http_client {

const os::SharedLibrary& openssl() {
  static const os::SharedLibrary library{ALLOT_SSL_LIBRARY};
  return library;
}

}  // namespace allot::http_client
