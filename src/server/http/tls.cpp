#include "server/http/tls.hpp"

#include <system_error>

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "formats/text.hpp"
#include "http_client/openssl.hpp"
#include "model/errors.hpp"

namespace allot::server {
namespace {

/// The first in OpenSSL's queue, which is the cause of the others.
std::string last_failure() {
  const unsigned long error = OPENSSL(ERR_get_error)();
  OPENSSL(ERR_clear_error)();
  if (ERR_SYSTEM_ERROR(error)) return std::generic_category().message(ERR_GET_REASON(error));
  const char* reason = OPENSSL(ERR_reason_error_string)(error);
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

}  // namespace

Tls::Tls(const std::string& certificate, const std::string& key)
    : context_{OPENSSL(SSL_CTX_new)(OPENSSL(TLS_server_method)()), OPENSSL(SSL_CTX_free)} {
  if (!context_) throw std::runtime_error{"cannot set up TLS: " + last_failure()};
  OPENSSL(SSL_CTX_ctrl)(context_.get(), SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  OPENSSL(SSL_CTX_set_options)(context_.get(), SSL_OP_NO_RENEGOTIATION);
  // A service has no terminal at which to ask for a passphrase.
  OPENSSL(SSL_CTX_set_default_passwd_cb)(context_.get(), [](char*, int, int, void*) { return 0; });
  if (OPENSSL(SSL_CTX_use_certificate_chain_file)(context_.get(), certificate.c_str()) != 1) {
    throw BadInput{fmt::format("--tls-cert: cannot use {} ({}); it must be a certificate in PEM form",
                               printable(certificate), last_failure())};
  }
  if (OPENSSL(SSL_CTX_use_PrivateKey_file)(context_.get(), key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      OPENSSL(SSL_CTX_check_private_key)(context_.get()) != 1) {
    throw BadInput{fmt::format(
        "--tls-key: cannot use {} ({}); it must be that certificate's key, in PEM form and without a passphrase",
        printable(key), last_failure())};
  }
}

Tls::Session Tls::session_on(int socket) const {
  Session session{OPENSSL(SSL_new)(context_.get()), OPENSSL(SSL_free)};
  if (!session || OPENSSL(SSL_set_fd)(session.get(), socket) != 1)
    throw std::runtime_error{"cannot set up TLS: " + last_failure()};
  return session;
}

}  // namespace allot::server
