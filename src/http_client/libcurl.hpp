// libcurl, loaded at its first use. It brings thirty other libraries, which take longer to load than a command to run.
#pragma once

#include <curl/curl.h>

#include "os/shared_library.hpp"

namespace allot::http_client {

inline const os::SharedLibrary& libcurl() {
  static const os::SharedLibrary library{ALLOT_CURL_LIBRARY};
  return library;
}

}  // namespace allot::http_client

/// `LIBCURL(easy_init)` is the function `curl_easy_init`.
#define LIBCURL(function) ALLOT_FUNCTION_IN(libcurl(), curl_##function)
