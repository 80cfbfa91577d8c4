#include "server/jobs/account_defaults.hpp"

#include <filesystem>

#include <unistd.h>

#include "os/accounts.hpp"
#include "os/process.hpp"

namespace allot::server {

Environment plain_environment(const std::string& user) {
  Environment environment;
  for (const char* name : {"PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LC_ALL", "TZ", "TMPDIR"}) {
    if (const std::optional<std::string> value = os::variable(name)) environment[name] = *value;
  }
  const std::optional<os::Account> account = os::account_named(user);
  if (!account || account->id == ::geteuid()) return environment;
  environment.erase("TMPDIR");
  environment["PATH"] = "/usr/local/bin:/usr/bin:/bin";
  environment["HOME"] = account->home;
  environment["USER"] = environment["LOGNAME"] = account->name;
  environment["SHELL"] = account->shell;
  return environment;
}

std::string home_directory(const std::string& user) {
  const std::filesystem::path home = plain_environment(user)["HOME"];
  std::error_code ignored;
  return home.is_absolute() && is_directory(home, ignored) ? home.string() : "/";
}

}  // namespace allot::server
